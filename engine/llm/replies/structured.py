"""Asks for JSON in a prompt, and finds it in a reply."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar, overload

from pydantic import BaseModel, ValidationError

from engine.llm.errors import NeedsRepair
from engine.llm.replies.mending import flags_in, mend
from engine.llm.replies.schemas import Node, rewrite, schema_text
from engine.llm.replies.validation import value_problems
from engine.llm.types import Json, Schema
from engine.text.clean import clean, clean_json

Model = TypeVar("Model", bound=BaseModel)

MAX_PROBLEMS = 8
MAX_CANDIDATES = 20
_QUOTED = 40  # Characters on each side of a fault.
_decoder = json.JSONDecoder(strict=False)  # Models put real line breaks inside strings.
_OBJECT_START = re.compile(r"""\{\s*(?:["'“}]|//|/\*|\w+\s*:)""")
_ONLY_EMPTY = re.compile(r"[\s`]*(?:json)?\s*\{\s*\}[\s`]*")
_FENCED = re.compile(r"^```\w*[ \t\r]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_GAP = re.compile(r"\n[ \t]*(?:\r?\n|```)")
# More members, or the rest of a string: the brace before these did not end the object.
_NEXT_MEMBER = r""",\s*["'][^"'\n]*["']\s*:"""
_GOES_ON = re.compile(rf"""\s*{_NEXT_MEMBER}|[^{{]*?["']\s*(?:\}}|{_NEXT_MEMBER})""")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|(?<=[\s{\[,:])'(?:[^'\\\n]|\\.)*'|\\"|[{}]""", re.DOTALL)


@dataclass(frozen=True)
class _Unreadable:
    source: str
    problem: str
    is_closed: bool = False

    def repair(self) -> NeedsRepair:
        return NeedsRepair(
            f"Your reply held no complete JSON that can be read: {clean(self.problem)}. Write each number as a plain "
            "numeral, and text in double quotes, with its own quotes and backslashes escaped. "
            "Reply with the whole corrected JSON and nothing else."
        )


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
    """The last JSON object in the text that fits the schema. Punctuation is mended, and a value never is."""
    return _parse_value(text, schema) if isinstance(schema, dict) else _parse_model(text, schema)


def _parse_model(text: str, schema: type[Model]) -> Model:
    closest: tuple[int, ValidationError] | None = None
    names = [field.alias or name for name, field in schema.model_fields.items()]
    objects, unreadable = _readable_from_last(text, names)
    for found in objects:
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
    if unreadable and not (closest and closest[0]):
        raise unreadable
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
        objects, unreadable = _readable_from_last(text, names)
        objects.sort(key=lambda found: -sum(name in found for name in names))
        # A schema with no required key would accept any stray object, and so lose the real answer.
        values = [found for found in objects[:1] if not names or names.keys() & found.keys()]
        if unreadable and not values:
            raise unreadable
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
    cause = f"The model's reply did not have the fields that were asked for: {'; '.join(problems[:3])}."
    lines = ["Your JSON does not fit the schema:", *lines, f"Reply with the whole corrected {kind} and nothing else."]
    return NeedsRepair(clean("\n".join(lines)), cause)


def last_json_object(text: str) -> dict[str, Any] | None:
    """The last outermost JSON object in the text, fenced or not. Of a whole one that is past mending, its flags."""
    last = next(_objects_from_last(text), None)
    if isinstance(last, _Unreadable):
        return (flags_in(last.source) or None) if last.is_closed else None
    return last


def _readable_from_last(text: str, names: Collection[str]) -> tuple[list[Json], NeedsRepair | None]:
    """The objects after any unreadable answer, and what is wrong with that. Those before it are drafts or examples."""
    key = re.compile(rf"""(?<!\w)(?:{"|".join(map(re.escape, names))})["'”]?\s*:""")  # With no names, any key.
    objects: list[Json] = []
    for found in _objects_from_last(text):
        if not isinstance(found, _Unreadable):
            objects.append(found)
        elif key.search(found.source):
            return objects, found.repair()
    return objects, None


def _objects_from_last(text: str) -> Iterator[Json | _Unreadable]:
    for candidate in reversed(_candidates(text)[-MAX_CANDIDATES:]):
        try:
            value = _decoder.decode(mend(candidate)) if isinstance(candidate, str) else candidate
            yield value if isinstance(value, _Unreadable) else clean_json(value)
        except json.JSONDecodeError as error:
            place = " ".join(error.doc[max(error.pos - _QUOTED, 0) : error.pos + _QUOTED].split())
            yield _Unreadable(candidate, f"{error.msg.removesuffix(' at')} near `{place}`", is_closed=True)
        except (ValueError, RecursionError):
            yield _Unreadable(candidate if isinstance(candidate, str) else "", "it is too deep, or a number too long")


def _candidates(text: str) -> list[Any]:
    """Each outermost object: parsed if it is valid JSON, else its source text, or why it has no end."""
    found: list[Any] = []
    position = unclosed = 0
    while unclosed < MAX_CANDIDATES and (start := _OBJECT_START.search(text, position)):
        end: int | None
        try:
            value, end = _decoder.raw_decode(text, start.start())
        except ValueError:
            end = _closing_brace(text, start.start())
            value = text[start.start() : end] if end else None
        except RecursionError:
            break
        if end and not _GOES_ON.match(text, end):
            found.append(value)
            position = end
            continue
        unclosed += 1
        if not end and not start[0].endswith(('"', "'")):  # A brace in prose or code.
            position = start.end()
            continue
        # JSON that breaks off. Its own members are no candidates, but an object after a blank line or a fence is.
        gap = _GAP.search(text, end or start.start())
        position = gap.start() if gap else len(text)
        source = text[start.start() : position].rstrip()
        # Only the final brace may be supplied, and not after digits: either would pass off half a reply as whole.
        if not source[-1].isdigit() and not _GOES_ON.match(text, position) and _is_json(source + "}"):
            found.append(source + "}")
        else:
            found.append(_Unreadable(source, "its quotes or braces do not pair up"))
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
