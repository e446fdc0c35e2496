"""What every protocol shares: one request, and what has come back so far."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Any

from engine.llm.endpoints import Endpoint
from engine.llm.protocols.tool_calls import ArrivingCall, wire_id, wire_name
from engine.llm.replies.schemas import WireSchema, wire_schema
from engine.llm.specs import ModelSpec
from engine.llm.types import ChatMessage, Json, OnText, Request
from engine.text.clean import clean

# A server that compiles a grammar (llama.cpp, Ollama) unrolls each bound, and refuses a long one.
LONGEST_GRAMMAR_BOUND = 1000
BETWEEN_PASSAGES = "\n\n"
_CHARACTERS_PER_CALL = 40  # So that calls with no arguments also count as output.


class Workaround(Flag):
    """Ways to alter a request that a server has refused."""

    NO_SCHEMA = auto()
    NO_TEMPERATURE = auto()
    NO_STREAM_OPTIONS = auto()
    NO_CACHE_CONTROL = auto()
    NO_ENCRYPTED_REASONING = auto()
    NO_VERBATIM = auto()
    NO_PHASE = auto()
    OTHER_LIMIT_NAME = auto()
    ALWAYS_REASONING_CONTENT = auto()
    ALTERNATING_ROLES = auto()
    FALLBACK_API = auto()


UNCHANGED = Workaround(0)


@dataclass(frozen=True)
class Quirks:
    changes: Workaround = UNCHANGED
    max_tokens: int | None = None


class WireCall(ABC):
    """Finish reasons are those of chat completions."""

    api: str
    path: str
    models_path = "/models"
    event_prefix = b"data:"
    fallback_api = ""  # For a server that lacks `path`.
    fingerprint = ""  # What the server said of itself.

    def __init__(self, model: ModelSpec, request: Request, endpoint: Endpoint, quirks: Quirks, on_text: OnText) -> None:
        self.model, self.request, self.endpoint, self.on_text = model, request, endpoint, on_text
        self.changes = quirks.changes
        self.max_tokens = min(request.max_tokens, quirks.max_tokens or request.max_tokens)
        self.text: list[str] = []
        self._gap = ""  # Goes before the next text.
        self.reasoning: list[str] = []
        self.refusal: list[str] = []
        self.calls: list[ArrivingCall] = []
        self.written = self.reasoned = 0  # Characters.
        self.finish: str | None = None
        self.ended = False
        self.overran = False  # The server ignored the output limit, and we hung up.
        self.input_tokens = self.output_tokens = self.cache_read_tokens = self.cache_write_tokens = 0

    @abstractmethod
    def body(self) -> Json: ...

    @abstractmethod
    def read(self, event: Json) -> None:
        """Take in one event."""

    @abstractmethod
    def turn(self) -> Any:
        """The reply, whose calls are settled, as the server wants it back."""

    def verbatim(self) -> Json:
        # As text, since a database may reorder an object's keys.
        return self._author() | {"turn": clean(json.dumps(self.turn(), ensure_ascii=False, separators=(",", ":")))}

    def _author(self) -> Json:
        return {"provider": self.model.provider, "model": self.model.name, "api": self.api}

    def history(self) -> Iterator[tuple[ChatMessage, Any]]:
        """Each message fit to send, with its `turn` if this model wrote it."""
        ids: dict[str, str] = {}
        for message in self._messages():
            kept = message.verbatim
            if kept and self._author().items() <= kept.items() and Workaround.NO_VERBATIM not in self.changes:
                yield message, json.loads(kept["turn"])
                continue
            if message.tool_calls or message.tool_call_id:
                ids |= {call.id: wire_id(call.id) for call in message.tool_calls}
                calls = tuple(replace(call, id=ids[call.id], name=wire_name(call.name)) for call in message.tool_calls)
                call_id = ids.get(message.tool_call_id, message.tool_call_id)
                message = replace(message, tool_calls=calls, tool_call_id=call_id)
            yield message, None

    def _messages(self) -> list[ChatMessage]:
        messages: list[ChatMessage] = []
        for message in self.request.messages:
            content = clean(message.content)
            if (
                Workaround.ALTERNATING_ROLES in self.changes
                and messages
                and messages[-1].role == message.role == "user"
            ):
                content = f"{messages.pop().content}\n\n{content}"
            messages.append(message if content is message.content else replace(message, content=content))
        return messages

    def sampling(self) -> Json:
        wanted = self.request.temperature is not None and Workaround.NO_TEMPERATURE not in self.changes
        return {"temperature": self.request.temperature} if wanted and self.model.takes_temperature else {}

    @property
    def will_be_resent(self) -> bool:
        """Writing to a cache costs extra, so only such a prompt is written there."""
        request = self.request
        return request.grows or bool(request.tools) or sum(turn.role != "system" for turn in request.messages) > 1

    def with_breakpoint(self, message: ChatMessage, kind: str, mark: Json) -> str | list[Json]:
        """Its text, in two blocks of that kind if the first is to be cached."""
        if not (mark and message.reused) or Workaround.NO_CACHE_CONTROL in self.changes:
            return message.content
        start, rest = message.content[: message.reused], message.content[message.reused :]
        return [{"type": kind, "text": start, **mark}, {"type": kind, "text": rest}]

    @property
    def openai_breakpoint(self) -> Json:
        """Models before GPT-5.6 find a prompt's cached start by themselves."""
        return {"prompt_cache_breakpoint": {"mode": "explicit"}} if self.model.gpt_version >= (5, 6) else {}

    def no_cache_write(self) -> Json:
        """From GPT-5.6 on, each prompt is written whole, unless it is to mark its own breakpoints."""
        if self.model.gpt_version < (5, 6) or self.will_be_resent or Workaround.NO_CACHE_CONTROL in self.changes:
            return {}
        return {"prompt_cache_options": {"mode": "explicit"}}

    def schema(self, *, grammar: bool = True) -> WireSchema | None:
        """None while tools may be called, since most servers would then allow the JSON and no call."""
        request = self.request
        if (
            request.schema is None
            or Workaround.NO_SCHEMA in self.changes
            or (request.tools and not request.must_answer)
        ):
            return None
        return wire_schema(request.schema, LONGEST_GRAMMAR_BOUND if grammar and not self.endpoint.is_vendor else 0)

    def say(self, text: str | None) -> None:
        if text:
            text, self._gap = self._gap + _text(text), ""
            self.written += len(text)
            self.text.append(text)
            self.on_text(text)

    def start_passage(self) -> None:
        """What is said next is no continuation of the last line."""
        self._gap = BETWEEN_PASSAGES if self.text else ""

    def think(self, text: Any) -> None:
        if text:
            self.reasoned += len(str(text))
            self.reasoning.append(str(text))

    def start_call(self, call_id: Any, name: str | None) -> ArrivingCall:
        self.written += _CHARACTERS_PER_CALL
        self.calls.append(ArrivingCall(str(call_id or ""), _text(name or "")))
        return self.calls[-1]

    def add_arguments(self, draft: ArrivingCall, piece: Any) -> None:
        """A piece of JSON text, or the whole value."""
        if piece is not None:
            draft.pieces.append(piece if isinstance(piece, str) else json.dumps(piece, ensure_ascii=False))
            self.written += len(draft.pieces[-1])


def result_text(message: ChatMessage) -> str:
    """For a protocol with no way to mark a result as an error."""
    return f"Error: {message.content}" if message.is_error else message.content


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value
