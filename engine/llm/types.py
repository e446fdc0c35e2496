"""What goes into a model call and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

Role = Literal["system", "user", "assistant"]
OnText = Callable[[str], None]


@dataclass(frozen=True)
class ChatMessage:
    role: Role
    content: str


@dataclass(frozen=True)
class Request:
    messages: list[ChatMessage]
    max_tokens: int
    temperature: float | None = None
    schema: type[BaseModel] | None = None
    owner: str = ""  # A model that serves one call at a time takes turns between owners.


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
