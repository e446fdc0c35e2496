"""A pydantic model's JSON schema, in the forms that servers and the local grammar accept."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

Node = dict[str, Any]

_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems")
_PORTABLE = ("type", "properties", "required", "items", "enum", "const", "anyOf", "$ref", "$defs", "description")
_UNSAID = ("title", "default", "examples", "discriminator", "additionalProperties")
# How much a small model fits in a token: measured prose is near 4 characters, but its rambling is denser.
_TEXT_PER_TOKEN = 2.5
_SYNTAX_PER_TOKEN = 2.0
_LARGEST_NUMBER = 999_999
_DEEPEST = 12
_PLAIN_WORDS = r"^[A-Za-z][A-Za-z0-9 .,;:'()/_?!-]*$"


def rewrite(node: Node, change: Callable[[Node], Node]) -> Node:
    """Copy a schema, applying `change` to each subschema, children first. Property names are never touched."""
    node = dict(node)
    for key in ("properties", "$defs"):
        if key in node:
            node[key] = {name: rewrite(child, change) for name, child in node[key].items()}
    for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if key in node:
            node[key] = [rewrite(child, change) for child in node[key]]
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = rewrite(node[key], change)
    return change(node)


class _TooOpen(Exception):
    pass


@lru_cache(maxsize=256)
def wire_schema(schema: type[BaseModel], longest_bound: int) -> Node | None:
    """The subset that OpenAI's strict mode and Anthropic both accept, or None if the schema cannot be put in it.

    Objects are closed and every key is required. Length bounds up to `longest_bound` stay; every other constraint
    moves into the description, and is checked when the reply is validated.
    """

    def restrict(node: Node) -> Node:
        if "oneOf" in node:
            node["anyOf"] = node.pop("oneOf")
        is_map = node.get("type") == "object" and "properties" not in node
        if is_map or "prefixItems" in node or not node.keys() & {"type", "anyOf", "$ref", "enum", "const"}:
            raise _TooOpen
        if "$ref" in node:  # OpenAI allows nothing beside a reference.
            return {key: node[key] for key in ("$ref", "$defs") if key in node}
        kept = {
            key: value
            for key, value in node.items()
            if key in _PORTABLE or (key in _BOUNDS and 0 < value <= longest_bound)
        }
        if moved := [f"{key}: {value}" for key, value in node.items() if key not in kept and key not in _UNSAID]:
            kept["description"] = f"{node.get('description', '')} ({', '.join(moved)})".strip()
        if "properties" in kept:
            kept |= {"required": list(kept["properties"]), "additionalProperties": False}
        return kept

    try:
        return rewrite(schema.model_json_schema(), restrict)
    except _TooOpen:
        return None


@lru_cache(maxsize=256)
def local_grammar(schema: type[BaseModel], max_tokens: int, *, plain_words: bool = False) -> str:
    """The schema with the loosest bounds under which its longest reply still fits in `max_tokens`.

    `plain_words` is for a model so weak that it fills free strings with blanks and scraps of the schema.
    """
    source = schema.model_json_schema()
    if plain_words:
        source = rewrite(source, _in_plain_words)
    length = max(int(max_tokens * _TEXT_PER_TOKEN), 8)
    while True:
        # Lists shrink with strings, so that a few items of a sentence each win over many stubs.
        tight = _tighten(source, length, items=max(length // 30, 1))
        if length <= 8 or _most_tokens(tight, tight.get("$defs", {})) < max_tokens:
            # With free whitespace, a small model pads until the limit.
            return json.dumps(tight | {"x-guidance": {"whitespace_flexible": False}})
        length = int(length * 0.9)


def _in_plain_words(node: Node) -> Node:
    is_free = node.get("type") == "string" and not node.keys() & {"enum", "const", "format", "pattern"}
    return node | {"pattern": _PLAIN_WORDS} if is_free else node


def _tighten(source: Node, length: int, items: int) -> Node:
    def bound(node: Node) -> Node:
        kind = node.get("type")
        node.pop("discriminator", None)
        if "oneOf" in node:
            node["anyOf"] = node.pop("oneOf")
        if "enum" in node or "const" in node:
            return node
        if kind == "string" and "format" not in node:
            # A bound that is shorter than every match of a pattern would leave nothing to write.
            room = length if node.get("pattern", _PLAIN_WORDS) == _PLAIN_WORDS else max(length, 64)
            node["maxLength"] = max(node.get("minLength", 0), min(node.get("maxLength", room), room))
        elif kind == "array" and "prefixItems" not in node:
            node["maxItems"] = max(node.get("minItems", 0), min(node.get("maxItems", items), items))
        elif kind in ("integer", "number"):
            if kind == "number":
                node.setdefault("multipleOf", 0.01)  # Or the decimals never end.
            lows = [node[key] for key in ("minimum", "exclusiveMinimum") if key in node]
            highs = [node[key] for key in ("maximum", "exclusiveMaximum") if key in node]
            if not highs:
                node["maximum"] = max([0, *lows]) + _LARGEST_NUMBER
            if not lows:
                node["minimum"] = min([0, *highs]) - _LARGEST_NUMBER
        elif "properties" in node:
            node["additionalProperties"] = False
        elif kind == "object":
            node.setdefault("maxProperties", items)
        return node

    return rewrite(source, bound)


def _most_tokens(node: Node, definitions: Node, depth: int = 0) -> float:
    def of(child: Any) -> float:
        return _most_tokens(child, definitions, depth + 1) if isinstance(child, dict) and depth < _DEEPEST else 8

    if "$ref" in node:
        return of(definitions[node["$ref"].rpartition("/")[2]])
    if "anyOf" in node:
        return max(map(of, node["anyOf"]))
    if "enum" in node or "const" in node:
        return max(len(json.dumps(value)) for value in node.get("enum") or [node["const"]]) / _SYNTAX_PER_TOKEN
    if "properties" in node:
        return 2 + sum((len(name) + 4) / _SYNTAX_PER_TOKEN + of(child) for name, child in node["properties"].items())
    if "prefixItems" in node:
        return 2 + sum(of(child) + 1 for child in node["prefixItems"])
    match node.get("type"):
        case "string":
            return 2 + node.get("maxLength", 40) / _TEXT_PER_TOKEN
        case "array":
            return 2 + node["maxItems"] * (of(node.get("items")) + 1)
        case "object":
            return 2 + node["maxProperties"] * (of(node.get("additionalProperties")) + 8)
        case "boolean" | "null":
            return 2
    return 8
