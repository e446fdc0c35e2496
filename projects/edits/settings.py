"""The keys of a file of data or settings: JSON, YAML, TOML, XML, INI and their like."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

import yaml

from projects.code.definition import MAX_DEPTH
from projects.code.formats import format_held, format_of, json_value, kind_of
from projects.files.paths import name_of, suffix_of

Key = tuple[str, ...]  # From the top down. Each item of a list is an ITEM.
ITEM = "[]"

_LINE_FILES = re.compile(
    r"(?i)\.(ini|cfg|conf|cnf|properties|env|tf|tfvars|hcl|json5|service|editorconfig|npmrc)(\.\w+)?$"
)
_REQUIREMENTS = re.compile(r"(^|/)(requirements/.*|[^/]*(requirements|constraints)[^/]*)\.(txt|in)$")
_SETTING = re.compile(
    r'(?m)^\[+(?P<section>[^\]\n]{1,200})\]|"(?P<quoted>[^"\n]{1,200})"[ \t]*:'
    r"|^[ \t-]*+(?:export )?(?P<bare>\w[\w./-]*+)[ \t]*[:=]"
)
# What tells one XML element from its siblings.
_IDENTIFIERS = ("id", "key", "name", "Include", "android:name", "android:id", "x:Key")


def keys_of(path: str, text: str) -> list[Key] | None:
    """None if it is in no format that has a parser, or does not parse."""
    try:
        match kind_of(format_of(path) or format_held(path, text)):
            case "json":
                return list(_within(json_value(text), ()))
            case "toml":
                return list(_within(tomllib.loads(text), ()))
            case "yaml":
                return list(_yaml_keys(text))
            case "xml":
                return _xml_keys(text)
    except (ValueError, RecursionError, yaml.YAMLError, expat.ExpatError):
        pass
    return None


def keys_by_line(path: str, text: str) -> list[Key]:
    """For simpler formats, and for a template or a broken file of the others."""
    if _REQUIREMENTS.search(path):
        return [(name.lower().replace("_", "-"),) for name in re.findall(r"(?m)^\w[\w.-]*", text)]
    if not (format_of(path) or _LINE_FILES.search(name_of(path)) or format_held(path, text)):
        return []
    keys: list[Key] = []
    section: Key = ()
    for found in _SETTING.finditer(text):
        if found["section"] and suffix_of(path) != ".json":
            section = (found["section"],)
            keys.append(section)
        elif name := found["quoted"] or found["bare"]:
            keys.append((*section, name))
    return keys


def _within(value: Any, key: Key) -> Iterator[Key]:
    if isinstance(value, dict | list) and len(key) < MAX_DEPTH:
        for name, inner in value.items() if isinstance(value, dict) else ((ITEM, item) for item in value):
            yield (*key, name)
            yield from _within(inner, (*key, name))


def _yaml_keys(text: str) -> Iterator[Key]:
    """Reads events only, so no alias is expanded."""
    # For each open collection: its key, whether it is a mapping, and the key whose value comes next.
    opened: list[tuple[Key, bool, list[str]]] = []
    for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            opened.pop()
        elif isinstance(event, yaml.NodeEvent):
            key, is_mapping, waiting = opened[-1] if opened else ((), False, [])
            if is_mapping and not waiting:
                waiting.append(getattr(event, "value", "?"))
            elif opened:
                key = (*key, waiting.pop() if is_mapping else ITEM)
                yield key
            if len(opened) > MAX_DEPTH:
                raise RecursionError
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((key, isinstance(event, yaml.MappingStartEvent), []))


def _xml_keys(text: str) -> list[Key]:
    keys: list[Key] = []
    opened: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        opened.append(next((attributes[name] for name in _IDENTIFIERS if name in attributes), tag))
        if 1 < len(opened) <= MAX_DEPTH:
            keys.append(tuple(opened[1:]))

    parser = expat.ParserCreate("utf-8")
    parser.DefaultHandler = lambda data: None  # With one, no entity is expanded.
    parser.StartElementHandler, parser.EndElementHandler = start, lambda tag: opened.pop()
    parser.Parse(text.encode(), True)
    return keys
