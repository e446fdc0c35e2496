"""A reply's schema, in the forms that servers and the local grammar accept."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from engine.llm.types import Schema

Node = dict[str, Any]

_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems")
_PORTABLE = ("type", "properties", "required", "items", "enum", "const", "anyOf", "$ref", "$defs", "description")
_UNPORTABLE = {"prefixItems", "allOf", "if", "patternProperties", "definitions", "dependentSchemas"}
_UNSAID = ("$schema", "title", "default", "examples", "discriminator", "additionalProperties")
# How much a small model fits in a token: measured prose is near 4 characters, but its rambling is denser.
_TEXT_PER_TOKEN = 2.5
_SYNTAX_PER_TOKEN = 2.0
_LARGEST_NUMBER = 999_999
_DEEPEST = 12
_PLAIN_WORDS = r"^[A-Za-z][A-Za-z0-9 .,;:'()/_?!-]*$"


def rewrite(node: Node, change: Callable[[Node], Node]) -> Node:
    """Copy a schema, applying `change` to each subschema, children first. Property names are never touched."""

    def copy(child: Any) -> Any:
        return rewrite(child, change) if isinstance(child, dict) else child  # true and false are schemas too.

    node = dict(node)
    for key in ("properties", "$defs", "definitions"):
        if key in node:
            node[key] = {name: copy(child) for name, child in node[key].items()}
    for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if key in node:
            node[key] = [copy(child) for child in node[key]]
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = copy(node[key])
    return change(node)


def schema_text(schema: Schema) -> str:
    """The JSON Schema as text, which can be a cache's key."""
    return json.dumps(schema) if isinstance(schema, dict) else _model_text(schema)


@lru_cache(maxsize=256)
def _model_text(model: type[BaseModel]) -> str:
    return json.dumps(model.model_json_schema())


class _TooOpen(Exception):
    pass


@dataclass(frozen=True)
class WireSchema:
    schema: Node
    strict: bool  # Every key is required, as OpenAI's strict mode demands.


def wire_schema(schema: Schema, longest_bound: int) -> WireSchema | None:
    """The subset that OpenAI and Anthropic both accept, or None if the schema cannot be put in it.

    Objects are closed. Every key of a pydantic model is required; a person's optional key stays so, or the model would
    have to invent its value. Length bounds up to `longest_bound` stay; every other constraint moves into the
    description, and is checked when the reply is validated.
    """
    return _wire_schema(schema_text(schema), longest_bound, require_all=not isinstance(schema, dict))


@lru_cache(maxsize=256)
def _wire_schema(text: str, longest_bound: int, *, require_all: bool) -> WireSchema | None:
    optional: set[str] = set()

    def restrict(node: Node) -> Node:
        if "oneOf" in node:
            node["anyOf"] = node.pop("oneOf")
        is_map = "object" in node.get("type", ()) and "properties" not in node
        if is_map or node.keys() & _UNPORTABLE or not node.keys() & {"type", "anyOf", "$ref", "enum", "const"}:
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
            required = list(kept["properties"]) if require_all else node.get("required", [])
            if set(required) - set(kept["properties"]) or (node.get("additionalProperties") and not require_all):
                raise _TooOpen
            optional.update(set(kept["properties"]) - set(required))
            kept |= {"required": required, "additionalProperties": False}
        return kept

    source = json.loads(text)
    if not require_all and source.get("type") != "object":
        return None
    try:
        return WireSchema(rewrite(source, restrict), strict=not optional)
    except _TooOpen:
        return None


def local_grammar(schema: Schema, max_tokens: int, *, plain_words: bool = False) -> str:
    """The schema with the loosest bounds under which its longest reply still fits in `max_tokens`.

    `plain_words` is for a model so weak that it fills free strings with blanks and scraps of the schema.
    """
    return _local_grammar(schema_text(schema), max_tokens, plain_words)


@lru_cache(maxsize=256)
def _local_grammar(text: str, max_tokens: int, plain_words: bool) -> str:
    source = json.loads(text)
    if plain_words:
        source = rewrite(source, _in_plain_words)
    length = max(int(max_tokens * _TEXT_PER_TOKEN), 8)
    while True:
        # Lists shrink with strings, so that a few items of a sentence each win over many stubs.
        tight = _tighten(source, length, items=max(length // 30, 1))
        if length <= 8 or _most_tokens(tight, tight.get("$defs", {}), {}) < max_tokens:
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
        elif "properties" in node and set(node.get("required", ())) <= set(node["properties"]):
            node["additionalProperties"] = False
        elif kind == "object":
            node.setdefault("maxProperties", items)
        return node

    return rewrite(source, bound)


def _most_tokens(node: Node, definitions: Node, known: dict[tuple[int, int], float], depth: int = 0) -> float:
    def of(child: Any) -> float:
        if not isinstance(child, dict) or depth >= _DEEPEST:
            return 8
        if (id(child), depth) not in known:  # References can lead to one definition by very many paths.
            known[id(child), depth] = _most_tokens(child, definitions, known, depth + 1)
        return known[id(child), depth]

    if "$ref" in node:
        return of(definitions.get(node["$ref"].rpartition("/")[2]))
    if "anyOf" in node:
        return max(map(of, node["anyOf"]))
    if "enum" in node or "const" in node:
        return max(len(json.dumps(value)) for value in node.get("enum") or [node.get("const")]) / _SYNTAX_PER_TOKEN
    if "properties" in node:
        return 2 + sum((len(name) + 4) / _SYNTAX_PER_TOKEN + of(child) for name, child in node["properties"].items())
    if "prefixItems" in node:
        return 2 + sum(of(child) + 1 for child in node["prefixItems"])
    match node.get("type"):
        case "string":
            return 2 + node.get("maxLength", 40) / _TEXT_PER_TOKEN
        case "array":
            return 2 + node.get("maxItems", 1) * (of(node.get("items")) + 1)
        case "object":
            return 2 + node.get("maxProperties", 1) * (of(node.get("additionalProperties")) + 8)
        case "boolean" | "null":
            return 2
    return 8
