"""Asks for JSON in a prompt, and finds it in a reply."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from engine.llm.errors import NeedsRepair
from engine.llm.schemas import Node, rewrite
from engine.text.clean import clean, clean_json

Schema = TypeVar("Schema", bound=BaseModel)

MAX_PROBLEMS = 8
MAX_CANDIDATES = 20
_decoder = json.JSONDecoder(strict=False)  # Models put real line breaks inside strings.
_OBJECT_START = re.compile(r"""\{\s*(?:["'“}]|//|/\*|\w+\s*:)""")
_ONLY_EMPTY = re.compile(r"[\s`]*(?:json)?\s*\{\s*\}[\s`]*")
_GAP = re.compile(r"\n[ \t]*(?:\r?\n|```)")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|(?<=[\s{\[,:])'(?:[^'\\\n]|\\.)*'|[{}]""", re.DOTALL)


@lru_cache(maxsize=256)
def schema_instruction(schema: type[BaseModel]) -> str:
    """The text to append to a prompt, since not every server holds a reply to `response_format`."""

    def untitled(node: Node) -> Node:
        return {key: value for key, value in node.items() if key != "title"}

    compact = json.dumps(rewrite(schema.model_json_schema(), untitled), ensure_ascii=False, separators=(",", ":"))
    return f"Reply with one JSON object and nothing else. It must be valid under this JSON Schema:\n{compact}"


def parse_reply(text: str, schema: type[Schema]) -> Schema:
    """The last JSON object in the text that fits the schema. Slips of syntax are mended; content is never invented."""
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
    problems = [
        f"- {'.'.join(map(str, problem['loc'])) or 'the object'}: {problem['msg']}" for problem in closest[1].errors()
    ]
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"- and {len(problems) - MAX_PROBLEMS} more"]
    lines = ["Your JSON does not fit the schema:", *problems, "Reply with the whole corrected object and nothing else."]
    raise NeedsRepair(clean("\n".join(lines)))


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
