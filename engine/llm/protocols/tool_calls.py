"""Tool names and calls, between our form and the one that servers accept."""

import hashlib
import json
import re
import secrets
from dataclasses import dataclass, field

from engine.llm.types import Json, Request, Tool, ToolCall
from engine.text.clean import clean, clean_json

_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*([._][A-Za-z0-9-]+)*")
_PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_LONGEST_NAME = 64


@dataclass
class ArrivingCall:
    """A call as it arrives."""

    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)  # Of its arguments' JSON.
    extra: Json = field(default_factory=dict)  # Whatever else the server wants back.
    call: ToolCall = field(init=False)

    @property
    def arguments(self) -> str:
        """For sending back. Servers refuse a history that holds broken JSON."""
        return "{}" if self.call.problem else "".join(self.pieces).strip() or "{}"


def wire_name(name: str) -> str:
    """Letters, digits, `_` and `-`. Two names never share one, and it does not depend on the other tools."""
    dotless = name.replace(".", "__")
    if _PLAIN_NAME.fullmatch(name) and len(dotless) <= _LONGEST_NAME:
        return dotless
    return f"_{re.sub(r'[^A-Za-z0-9_-]', '_', dotless)[: _LONGEST_NAME - 10]}_{_digest(name, 8)}"


def wire_id(call_id: str) -> str:
    """The id of another model's call, in a form that this one's server takes."""
    return call_id if _PLAIN_ID.fullmatch(call_id) else _digest(call_id, 24)


def declaration(tool: Tool, schema_key: str = "parameters") -> Json:
    parameters = {"type": "object", "properties": {}} | tool.parameters
    parameters.pop("$schema", None)  # Gemini refuses it.
    return clean_json({"name": wire_name(tool.name), "description": tool.description, schema_key: parameters})


def settle(drafts: list[ArrivingCall], request: Request, *, cut: bool) -> tuple[ToolCall, ...]:
    """Read each call, and give it an id of its own: some servers send none, or the same one in each turn."""
    names = {wire_name(tool.name): tool.name for tool in request.tools}
    taken = {call.id for message in request.messages for call in message.tool_calls}
    for draft in drafts:
        if not draft.id or draft.id in taken or clean(draft.id) != draft.id:
            draft.id = secrets.token_hex(5)[:9]  # Mistral takes nine letters and digits, and nothing else.
        taken.add(draft.id)
        arguments, problem = _read_arguments("".join(draft.pieces), cut and draft is drafts[-1])
        draft.call = ToolCall(draft.id, names.get(draft.name) or clean(draft.name[:200]), arguments, problem)
    return tuple(draft.call for draft in drafts)


def _read_arguments(text: str, cut: bool) -> tuple[Json, str]:
    """Nothing is mended: a guess could change what the call does."""
    if cut:
        return {}, "The call was cut off at the output limit, and was not made. Send shorter arguments."
    try:
        arguments = json.loads(text.strip() or "{}", strict=False)
        json.dumps(arguments, allow_nan=False)
        if not isinstance(arguments, dict):
            raise ValueError("they are another kind of value")
        if clean_json(arguments) != arguments:
            raise ValueError("they hold a NUL or half of a surrogate pair")
    except (ValueError, RecursionError) as error:
        return {}, f"The arguments must be one JSON object, so the call was not made: {error}."
    return arguments, ""


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(clean(text).encode()).hexdigest()[:length]
