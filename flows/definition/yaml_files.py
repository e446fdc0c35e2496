"""Flows and roles as YAML."""

import re
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.resolver import BaseResolver

from engine.errors import BadInput
from engine.text.clean import clean_json
from flows.definition import word
from web.api.parsers import MAX_DEPTH, MAX_VALUES

MAX_BYTES = 2**20
_TOO_DEEP = f"The YAML is nested more than {MAX_DEPTH} levels deep."

# A line's indent, dash and key, where text copied from a web page has no-break spaces.
_LINE_START = re.compile(r"^[ \xa0-]*(?:\w+:[ \xa0]*)?", re.MULTILINE)

# Under these keys a value is JSON, so its type is part of what it says.
_JSON_KEYS = ("output", "equals")
_JSON_SCALARS = {
    "bool": re.compile("true|True|TRUE|false|False|FALSE"),
    "int": re.compile("-?(?:0|[1-9][0-9]{0,99})"),
    "float": re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+(?:[eE][-+][0-9]+)?"),
}


class _Loader(Composer, SafeConstructor, BaseResolver):
    """Plain values stay text, for the schema to read as numbers or flags. A role named `No` is then not `False`."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def __init__(self, text: str) -> None:
        for base in (Composer, SafeConstructor, BaseResolver):
            base.__init__(self)
        # libyaml reads several times faster, but its composer cannot be given limits.
        parser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text)
        self.check_event, self.peek_event, self.get_event = parser.check_event, parser.peek_event, parser.get_event
        self.depth = self.count = 0
        self.in_json = False

    def compose_node(self, parent: Any, index: Any) -> Any:
        # An alias costs all that it stands for: a few nested ones can expand to gigabytes.
        self.depth, self.count = self.depth + 1, self.count + 1
        if self.depth > MAX_DEPTH:
            raise BadInput(_TOO_DEEP)
        is_alias = self.check_event(yaml.AliasEvent)
        is_key, outside = isinstance(parent, yaml.MappingNode) and index is None, self.in_json
        self.in_json |= isinstance(index, yaml.ScalarNode) and word(index.value) in _JSON_KEYS
        node: Any = super().compose_node(parent, index)
        is_json, self.in_json, self.depth = self.in_json and not is_key, outside, self.depth - 1
        if not is_alias:
            node.weight = _weigh(node)
            if is_json and isinstance(node, yaml.ScalarNode) and not node.style:
                kinds = (kind for kind, pattern in _JSON_SCALARS.items() if pattern.fullmatch(node.value))
                node.tag = next((f"tag:yaml.org,2002:{kind}" for kind in kinds), node.tag)
        elif not hasattr(node, "weight"):
            raise BadInput("A YAML alias cannot be inside the value that it stands for.")
        if max(node.weight, self.count) > MAX_VALUES:
            raise BadInput(f"With its aliases expanded, the YAML is too large: over {MAX_VALUES:,} values or 10 MB.")
        return node


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(?:~|null|Null|NULL|)$"), ["~", "n", "N", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


def _weigh(node: Any) -> int:
    if node.tag.removeprefix("tag:yaml.org,2002:") not in ("str", "null", "merge", "seq", "map"):
        raise BadInput(f"Line {node.start_mark.line + 1} has the YAML tag {node.tag}. Use plain values.")
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value) // 100
    if isinstance(node, yaml.SequenceNode):
        return 1 + sum(item.weight for item in node.value)
    seen = set()
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode) or key.tag.endswith(":null"):
            raise BadInput(f"Line {key.start_mark.line + 1} of the YAML has a key that is not a name.")
        if key.value in seen:
            raise BadInput(f'Line {key.start_mark.line + 1} of the YAML gives "{key.value}" a second time.')
        seen.add(key.value)
    return 1 + sum(key.weight + value.weight for key, value in node.value)


def load_yaml(text: str) -> dict[str, Any]:
    text = _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), text)
    try:
        data = _Loader(text).get_single_data()
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can meet its own limit first.
            raise BadInput(_TOO_DEEP) from None
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = "".join(text.splitlines()[line - 1 : line]).lstrip(" ")[:1]
        advice = {"\t": " Indent with spaces, not tabs.", "`": " Remove the Markdown fence."}.get(start, "")
        raise BadInput(f"Line {line} is not valid YAML: {error.problem}.{advice}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise BadInput(f"This is not valid YAML: {str(error).splitlines()[0]}.") from None
    if not isinstance(data, dict):
        raise BadInput("The YAML must be a mapping that starts with a line such as `name: My flow`.")
    return clean_json(data)


def dump_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=100)
