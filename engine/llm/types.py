"""What goes into a model call and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

Role = Literal["system", "user", "assistant", "tool"]
OnText = Callable[[str], None]
Json = dict[str, Any]
Schema = type[BaseModel] | Json  # A pydantic model, or a JSON Schema.


@dataclass(frozen=True)
class Tool:
    """What a model is told about something that it may call."""

    name: str  # Any text. Servers get a form of it that they accept, and a call comes back under this one.
    description: str
    parameters: Json  # A JSON Schema.


@dataclass(frozen=True)
class ToolCall:
    id: str  # Never empty, and unique in its conversation.
    name: str  # A model can make one up.
    arguments: Json
    problem: str = ""  # For the model: why its arguments could not be read. Such a call must not be run.


@dataclass(frozen=True)
class ChatMessage:
    """An assistant's turn with `tool_calls` must be followed by one "tool" turn for each, which holds its result."""

    role: Role
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    verbatim: Json | None = None  # From the `Reply` that this turn repeats.
    tool_call_id: str = ""
    is_error: bool = False  # The result tells of a failure or a refusal.
    reused: int = 0  # So many characters at its start will be sent again before other words, so they are worth caching.


@dataclass(frozen=True)
class Request:
    messages: list[ChatMessage]
    max_tokens: int
    temperature: float | None = None
    schema: Schema | None = None
    owner: str = ""  # A model that serves one call at a time takes turns between owners.
    tools: tuple[Tool, ...] = ()
    must_answer: bool = False  # The tools stay listed, so that the prompt's start is unchanged, and none may be called.
    grows: bool = False  # The prompt will be sent again with more at its end, so it is worth caching.


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    cache_read_tokens: int = 0  # Both cache counts are part of input_tokens.
    cache_write_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    reasoning: str = ""
    cut: bool = False  # The model stopped at the output limit.
    prompt_truncated: bool = False  # The server read only part of the prompt.
    warnings: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()  # With these, `text` may be empty.
    # With tool calls: the turn in its provider's own form, signed reasoning included, with `provider` and `model`.
    # Store it and hand it back unchanged. Another model gets the turn's text and calls alone.
    verbatim: Json | None = None
