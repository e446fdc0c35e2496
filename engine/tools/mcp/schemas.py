"""A tool's argument schema, in the form that every provider takes. One refused schema fails the whole model call.

The form is only ever looser than the server's own, which still checks each call.
"""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from engine.llm.types import Json

_COMBINERS = ("allOf", "anyOf", "oneOf")
# OpenAI refuses the first six at the top of a schema, and Anthropic the first three. The rest would hide arguments.
_NOT_AT_THE_TOP = (*_COMBINERS, "enum", "const", "not", "$ref", "if", "then", "else")
_ANTHROPIC_ARGUMENT = re.compile(r"[a-zA-Z0-9_.-]{1,64}")

_HOLD_A_SCHEMA = ("items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else")
_HOLD_A_LIST = (*_COMBINERS, "prefixItems")
_HOLD_A_MAP = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")


def for_providers(schema: Json) -> tuple[Json, Json]:
    """The schema to declare, and the rules that had to leave it, which a model can still be told in words."""
    declared, rules = json.loads(_converted(json.dumps(schema)))
    return declared, rules


@lru_cache(maxsize=1024)  # Tools are declared for each model call.
def _converted(text: str) -> str:
    whole = _rebuilt(json.loads(text), _valid_today)
    rules = {keyword: whole[keyword] for keyword in _NOT_AT_THE_TOP if keyword in whole}
    declared = {keyword: value for keyword, value in whole.items() if keyword not in rules} | {"type": "object"}
    arguments, required = _arguments(whole, whole, ())
    if odd := {name: kind for name, kind in arguments.items() if not _ANTHROPIC_ARGUMENT.fullmatch(name)}:
        rules |= {"properties": odd, "required": [name for name in required if name in odd]}
        declared["additionalProperties"] = True
    if arguments:
        declared["properties"] = {name: kind for name, kind in arguments.items() if name not in odd}
    if required:
        declared["required"] = [name for name in required if name not in odd]
    return json.dumps([_with_its_references(declared, whole), rules])


def _rebuilt(node: Any, change: Callable[[Json], Json]) -> Any:
    """With each schema in it changed, from the top down."""
    if not isinstance(node, dict):
        return node if isinstance(node, bool) else {}
    built = dict(change(node))
    for keyword, value in built.items():
        if keyword in _HOLD_A_SCHEMA:
            built[keyword] = _rebuilt(value, change)
        elif keyword in _HOLD_A_LIST:
            built[keyword] = [_rebuilt(part, change) for part in value]
        elif keyword in _HOLD_A_MAP:
            built[keyword] = {name: _rebuilt(part, change) for name, part in value.items()}
    return built


def _valid_today(node: Json) -> Json:
    """Providers check a schema against draft 2020-12, whichever draft it names."""
    node = dict(node)
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
    hollow = {keyword: _hollow(keyword, value) for keyword, value in node.items()}
    for keyword in {error.path[0] for error in _meta_schema().iter_errors(hollow)}:
        del node[keyword]
    if "array" in node.get("type", ()):
        node.setdefault("items", {})  # OpenAI refuses an array without.
    return node


def _hollow(keyword: str, value: Any) -> Any:
    """Without the schemas that it holds, which are checked in their turn."""
    if keyword in _HOLD_A_LIST and isinstance(value, list):
        return [True] if value else []
    if keyword in (*_HOLD_A_SCHEMA, *_HOLD_A_MAP) and isinstance(value, dict):
        return {}
    return value


@cache
def _meta_schema() -> Any:
    from jsonschema import Draft202012Validator, FormatChecker

    return Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=FormatChecker(["regex"]))


def _arguments(node: Any, whole: Json, followed: tuple[str, ...]) -> tuple[Json, list[str]]:
    """Every argument that some form of the call takes, and those that all its forms need."""
    if not isinstance(node, dict):
        return {}, []
    always = [(node.get("properties", {}), node.get("required", []))]
    always += [_arguments(part, whole, followed) for part in node.get("allOf", ())]
    if "$ref" in node and node["$ref"] not in followed:
        target = _rebuilt(_target(node["$ref"], whole), _valid_today)
        always.append(_arguments(target, whole, (*followed, node["$ref"])))
    choices = [node.get("anyOf"), node.get("oneOf"), "if" in node and [node.get("then"), node.get("else")]]
    always += [_either([_arguments(part, whole, followed) for part in parts]) for parts in choices if parts]
    arguments: Json = {}
    for name, kind in (argument for found, _ in always for argument in found.items()):
        if arguments.get(name) in (None, {}, True):
            arguments[name] = kind
    return arguments, list(dict.fromkeys(name for _, needed in always for name in needed))


def _either(forms: list[tuple[Json, list[str]]]) -> tuple[Json, list[str]]:
    kinds: dict[str, list[Any]] = {}
    for name, kind in (argument for found, _ in forms for argument in found.items()):
        if kind not in kinds.setdefault(name, []):
            kinds[name].append(kind)
    arguments = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in kinds.items()}
    return arguments, [name for name in forms[0][1] if all(name in needed for _, needed in forms)]


def _with_its_references(declared: Json, whole: Json) -> Json:
    """A reference to a part that has moved gets a copy of that part. One that leads nowhere is dropped."""
    moved: list[str] = []

    def repoint(node: Json) -> Json:
        if (reference := node.get("$ref")) is None:
            return node
        if (target := _target(reference, whole)) is None:
            return {keyword: value for keyword, value in node.items() if keyword != "$ref"}
        if reference == "#" or _target(reference, declared) == target:
            return node
        if reference not in moved:
            moved.append(reference)
        return node | {"$ref": f"#/$defs/moved-{moved.index(reference)}"}

    built: Json = _rebuilt(declared, repoint)
    for number, reference in enumerate(moved):  # It grows as the copies are read.
        copy = _rebuilt(_target(reference, whole), _valid_today)
        built.setdefault("$defs", {})[f"moved-{number}"] = _rebuilt(copy, repoint)
    return built


def _target(reference: str, whole: Json) -> Any:
    """The schema that it points to inside `whole`, or None."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        found = Registry().resolver_with_root(DRAFT202012.create_resource(whole)).lookup(reference).contents
    except (Unresolvable, AttributeError, TypeError, ValueError):
        return None
    return found if isinstance(found, dict | bool) else None
