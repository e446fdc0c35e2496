"""Asks for JSON in a prompt, and finds it in a reply."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeVar, overload

from pydantic import BaseModel, ValidationError

from engine.llm.errors import NeedsRepair
from engine.llm.replies.schemas import Node, rewrite, schema_text
from engine.llm.replies.validation import value_problems
from engine.llm.types import Json, Schema
from engine.text.clean import clean, clean_json

Model = TypeVar("Model", bound=BaseModel)

MAX_PROBLEMS = 8
MAX_CANDIDATES = 20
_decoder = json.JSONDecoder(strict=False)  # Models put real line breaks inside strings.
_OBJECT_START = re.compile(r"""\{\s*(?:["'“}]|//|/\*|\w+\s*:)""")
_ONLY_EMPTY = re.compile(r"[\s`]*(?:json)?\s*\{\s*\}[\s`]*")
_FENCED = re.compile(r"^```\w*[ \t\r]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_GAP = re.compile(r"\n[ \t]*(?:\r?\n|```)")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|(?<=[\s{\[,:])'(?:[^'\\\n]|\\.)*'|[{}]""", re.DOTALL)


def schema_instruction(schema: Schema) -> str:
    """The text to append to a prompt, since not every server holds a reply to `response_format`."""
    return _instruction(schema_text(schema), is_model=not isinstance(schema, dict))


@lru_cache(maxsize=256)
def _instruction(text: str, *, is_model: bool) -> str:
    def untitled(node: Node) -> Node:
        return {key: value for key, value in node.items() if key != "title"}

    schema = rewrite(json.loads(text), untitled) if is_model else json.loads(text)
    compact = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    kind = "object" if is_model or schema.get("type") == "object" else "value"
    return f"Reply with one JSON {kind} and nothing else. It must be valid under this JSON Schema:\n{compact}"


@overload
def parse_reply(text: str, schema: type[Model]) -> Model: ...
@overload
def parse_reply(text: str, schema: Json) -> Any: ...
def parse_reply(text: str, schema: Schema) -> Any:
    """The last JSON object in the text that fits the schema. Slips of syntax are mended; content is never invented."""
    return _parse_value(text, schema) if isinstance(schema, dict) else _parse_model(text, schema)


def _parse_model(text: str, schema: type[Model]) -> Model:
    closest: tuple[int, ValidationError] | None = None
    for found in _objects_from_last(text):
        wrapped = list(found.values()) if len(found) == 1 else []  # {"plan": {…}} in place of {…}
        for value in [found, *(inner for inner in wrapped if isinstance(inner, dict))]:
            known_keys = sum(name in value or field.alias in value for name, field in schema.model_fields.items())
            # A schema of defaults would accept any stray object, and so lose the real answer.
            is_stray = not known_keys and bool(schema.model_fields) and not _ONLY_EMPTY.fullmatch(text)
            try:
                parsed = schema.model_validate(value)
            except ValidationError as error:
                if closest is None or known_keys > closest[0]:
                    closest = (known_keys, error)
            else:
                if not is_stray and (closest is None or known_keys > closest[0]):
                    return parsed
    if closest is None:
        raise NeedsRepair(
            f"Your reply held no complete JSON object with the keys {', '.join(schema.model_fields)}. "
            "Reply with that object and nothing else."
        )
    errors = closest[1].errors()
    raise _misfit([f"{'.'.join(map(str, error['loc'])) or 'the object'}: {error['msg']}" for error in errors], "object")


def _parse_value(text: str, schema: Json) -> Any:
    """The whole text, if it is JSON. Else the last object with the most of the schema's keys, or the last fence."""
    names = schema.get("properties", {})
    values = _whole_value(text)
    if not values and schema.get("type", "object") == "object":
        objects = sorted(_objects_from_last(text), key=lambda found: -sum(name in found for name in names))
        # A schema with no required key would accept any stray object, and so lose the real answer.
        values = [found for found in objects[:1] if not names or names.keys() & found.keys()]
    if not values and (fenced := _FENCED.findall(text)):
        values = _whole_value(fenced[-1])
    if not values:
        raise NeedsRepair("Your reply held no complete JSON that fits the schema. Reply with that and nothing else.")
    if problems := value_problems(values[0], schema):
        raise _misfit(problems, "value")
    return values[0]


def _whole_value(text: str) -> list[Any]:
    try:
        return [clean_json(_decoder.decode(text.strip().removeprefix("\ufeff")))]
    except (ValueError, RecursionError):
        return []


def _misfit(problems: list[str], kind: str) -> NeedsRepair:
    lines = [f"- {problem}" for problem in problems[:MAX_PROBLEMS]]
    if len(problems) > MAX_PROBLEMS:
        lines.append(f"- and {len(problems) - MAX_PROBLEMS} more")
    lines = ["Your JSON does not fit the schema:", *lines, f"Reply with the whole corrected {kind} and nothing else."]
    return NeedsRepair(clean("\n".join(lines)))


def last_json_object(text: str) -> dict[str, Any] | None:
    """The last outermost JSON object in the text, fenced or not."""
    return next(_objects_from_last(text), None)


def _objects_from_last(text: str) -> Iterator[dict[str, Any]]:
    for candidate in reversed(_candidates(text)[-MAX_CANDIDATES:]):
        try:
            value = clean_json(_mend(candidate) if isinstance(candidate, str) else candidate)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, dict):
            yield value


def _candidates(text: str) -> list[Any]:
    """Each outermost object: parsed if it is valid JSON, else its source text."""
    found: list[Any] = []
    position = unclosed = 0
    while unclosed < MAX_CANDIDATES and (start := _OBJECT_START.search(text, position)):
        try:
            value, position = _decoder.raw_decode(text, start.start())
            found.append(value)
            continue
        except ValueError:
            pass
        except RecursionError:
            break
        if end := _closing_brace(text, start.start()):
            found.append(text[start.start() : end])
            position = end
            continue
        unclosed += 1
        if not start[0].endswith(('"', "'")):  # A brace in prose or code.
            position = start.end()
            continue
        # JSON that breaks off. Its own members are no candidates, but an object after a blank line or a fence is.
        gap = _GAP.search(text, start.start())
        position = gap.start() if gap else len(text)
        source = text[start.start() : position].rstrip()
        # Only the final brace may be supplied: anything more would pass off half a reply as whole.
        if _is_json(source + "}"):
            found.append(source + "}")
    return found


def _closing_brace(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return None


def _is_json(source: str) -> bool:
    try:
        _decoder.decode(source)
    except (ValueError, RecursionError):
        return False
    return True


def _mend(source: str) -> Any:
    import json_repair

    return json_repair.loads(source)
