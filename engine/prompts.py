"""Builds a prompt from a template and fits it to the model's context.

A template is `APP/prompts/NAME.txt`: the system message, then `{{ USER }}`, then the user's turn. Put the stable part
first, so that providers' prefix caches hit. Nothing is escaped, and a line that holds only tags leaves no blank line.
Wrap long values in `Shared`, `Flexible` or `History`, and print them with no filter.
"""

import json
import re
import secrets
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Literal
from uuid import UUID

from django.apps import apps
from django.template import Context, Engine, Origin, Template
from django.template.loaders import filesystem

from engine.llm.errors import GiveUp
from engine.llm.types import ChatMessage, Json, Role, Tool, ToolCall
from engine.text.clean import clean
from engine.text.tokens import clip, estimate_tokens

# Text from a user or a model cannot guess this, so it cannot open a turn or stand for a reference.
_MARK = f"\x00{secrets.token_hex(8)}"
_printed: ContextVar[list["Reference"]] = ContextVar("printed")
_TAGS_ALONE = re.compile(r"^[ \t]*((?:\{%(?:(?!%\}).)*%\}|\{#(?:(?!#\}).)*#\})+)[ \t]*\n", re.MULTILINE)
_TOKENS_PER_MESSAGE = 8
_GAP = "[…]"
_LONGEST_KEPT = 200


@dataclass(frozen=True)
class Range:
    """Consecutive outputs of this run's succeeded messages; with `titles`, only those steps'."""

    first: int
    last: int
    titles: tuple[str, ...] | None
    text: str


@dataclass(frozen=True)
class Output:
    """The output of one of this run's step logs."""

    number: int
    text: str


@dataclass(frozen=True)
class Calls:
    """Last in an assistant's turn: the tools that the reply in this step log called."""

    number: int
    calls: tuple[ToolCall, ...]
    verbatim: Json | None
    text: ClassVar[str] = ""


@dataclass(frozen=True)
class Answers:
    """Last in a tool's turn: the call whose result it holds."""

    call_id: str
    is_error: bool = False
    text: ClassVar[str] = ""


Part = str | Range | Output | Calls | Answers
Turn = tuple[Role, list[Part]]


@dataclass(frozen=True)
class Sent:
    """A prompt that a step log holds. See `engine.store.stored_prompts`."""

    run_id: UUID
    number: int
    first: int
    turns: list[Turn]
    tools: tuple[Tool, ...]


@dataclass(frozen=True)
class Prompt:
    turns: list[Turn]
    tokens: int
    omitted: list[str] = field(default_factory=list)  # For the step log, in words.
    notes: Any = None  # Whatever the step's `parse` and `save` need to know about what was shown.
    tools: tuple[Tool, ...] = ()
    room: int = 0  # A conversation notes here what it might have taken,
    compacted_from: int = 0  # and what it would have taken had it not been written anew.
    shortened: frozenset[str] = frozenset()  # The names of the `Flexible` texts that it shows only in part.
    reused: int = 0  # Other prompts will be the same up to so many characters of the user's first turn.
    base: Sent | None = field(default=None, compare=False, repr=False)  # What it has grown from.

    def then(self, role: Role, *texts: Part) -> "Prompt":
        """The same prompt with one more turn at its end. Each long text is stored once, however often it is sent."""
        parts = [clean(text) if isinstance(text, str) else text for text in texts]
        return replace(self, turns=[*self.turns, (role, parts)], tokens=self.tokens + tokens_of(parts))

    def and_then(self, *texts: Part) -> "Prompt":
        """The same prompt with more from the user. Some chat templates refuse two turns of theirs in a row."""
        *earlier, (role, parts) = self.turns
        grown = self.then("user", *texts)
        return replace(grown, turns=[*earlier, (role, [*parts, *grown.turns[-1][1]])]) if role == "user" else grown

    def offering(self, tools: tuple[Tool, ...]) -> "Prompt":
        """The same prompt, with tools that the model may call."""
        return replace(self, tools=tools, tokens=self.tokens + estimate_tokens(tools_as_text(tools))) if tools else self

    def cuts(self, name: str) -> bool:
        return name in self.shortened

    def messages(self) -> list[ChatMessage]:
        messages = [_message(role, parts) for role, parts in self.turns]
        if self.reused:
            first = [message.role for message in messages].index("user")
            messages[first] = replace(messages[first], reused=self.reused)
        return messages


def _message(role: Role, parts: list[Part]) -> ChatMessage:
    content = "".join([part if isinstance(part, str) else part.text for part in parts])
    last = parts[-1] if parts else ""
    if isinstance(last, Calls):
        return ChatMessage(role, content, last.calls, last.verbatim)
    if isinstance(last, Answers):
        return ChatMessage(role, content, tool_call_id=last.call_id, is_error=last.is_error)
    return ChatMessage(role, content)


def tokens_of(parts: list[Part]) -> int:
    """Of one turn."""
    message = _message("user", parts)
    calls = "".join(call.name + json.dumps(call.arguments, ensure_ascii=False) for call in message.tool_calls)
    return estimate_tokens(message.content + calls) + _TOKENS_PER_MESSAGE * (1 + len(message.tool_calls))


def tools_as_text(tools: tuple[Tool, ...]) -> str:
    return json.dumps([vars(tool) for tool in tools], separators=(",", ":"))


class Reference:
    """A value that keeps its identity through a template."""

    def __str__(self) -> str:
        printed = _printed.get()
        printed.append(self)
        return f"{_MARK}{len(printed) - 1}{_MARK}"

    def need(self, room: int) -> int:
        """Tokens to show it whole. Any number above `room` will do if it does not fit."""
        raise NotImplementedError

    def fit(self, tokens: int) -> tuple[Part, str | None]:
        """What to show in so many tokens, and what that leaves out."""
        raise NotImplementedError


@dataclass(frozen=True)
class Shared(Reference):
    """Text that is always shown whole, and stored once however many prompts quote it."""

    text: str

    def __bool__(self) -> bool:
        return bool(self.text)

    def need(self, room: int) -> int:
        return estimate_tokens(self.text)

    def fit(self, tokens: int) -> tuple[Part, str | None]:
        return self.text, None


@dataclass(frozen=True)
class Flexible(Shared):
    """Shared text that is shortened, visibly, when the prompt would not fit. `name` is for the step log and `cuts`."""

    name: str
    keep: Literal["start", "end"] = "start"

    def fit(self, tokens: int) -> tuple[Part, str | None]:
        if estimate_tokens(self.text) <= tokens:
            return self.text, None
        kept = clip(self.text, tokens - estimate_tokens(_GAP), keep=self.keep)
        text = kept + _GAP if self.keep == "start" else _GAP + kept
        return text, f"{len(self.text) - len(kept):,} of {len(self.text):,} characters of {self.name}"


@dataclass(frozen=True, slots=True)
class Entry:
    """The output of a succeeded step, as a History shows it."""

    number: int
    title: str
    text: str
    tokens: int

    @classmethod
    def of(cls, number: int, title: str, output: str) -> "Entry":
        # Stored prompts are rebuilt with this format, so it can never change.
        text = f"{title}: {output}\n\n"
        return cls(number, title, text, estimate_tokens(text))


@dataclass(frozen=True)
class History(Reference):
    """Earlier outputs of the run, stored as one range. The oldest are dropped when the prompt would not fit.

    `entries` must be every succeeded message from the first to the last, or with `titles` every one with those titles.
    """

    entries: Sequence[Entry]
    titles: tuple[str, ...] | None = None
    grows: bool = False  # If any must be dropped, half of the room is left for the prompt to grow into.

    def __bool__(self) -> bool:
        return bool(self.entries)

    def _newest(self, tokens: int) -> tuple[int, int]:
        """Where the newest entries that fit start, and their size."""
        start, size = len(self.entries), 0
        while start and size + self.entries[start - 1].tokens <= tokens:
            start -= 1
            size += self.entries[start].tokens
        return start, size

    def need(self, room: int) -> int:
        start, size = self._newest(room)
        return room + 1 if start else size

    def fit(self, tokens: int) -> tuple[Part, str | None]:
        if not self.entries:
            return "", None
        start, _ = self._newest(tokens)
        if start == len(self.entries):
            text, cut = Flexible(self.entries[-1].text, "the last message", keep="end").fit(tokens)
            return text, f"{_first_messages(start - 1)}, and {cut}" if start > 1 else cut
        if start and self.grows:
            start = min(self._newest(tokens // 2)[0], len(self.entries) - 1)
        elif start and len(self.entries) - start >= 64:
            # Move the window in strides: a start that shifts with each turn defeats prefix caches.
            start += -start % 8
        kept = self.entries[start:]
        part = Range(kept[0].number, kept[-1].number, self.titles, "".join([entry.text for entry in kept]))
        return part, _first_messages(start) if start else None


def _first_messages(count: int) -> str:
    """With no total, so that it stays true of each prompt that grows from this one."""
    return "the first message" if count == 1 else f"the first {count:,} messages"


class Loader(filesystem.Loader):
    def get_contents(self, origin: Origin) -> str:
        return _TAGS_ALONE.sub(r"\1", super().get_contents(origin))


@cache
def _template(name: str) -> Template:
    app, _, stem = name.partition("/")
    folder = Path(apps.get_app_config(app).path) / "prompts"
    loaders = [("django.template.loaders.cached.Loader", [f"{__name__}.Loader"])]
    return Engine(dirs=[str(folder)], autoescape=False, loaders=loaders).get_template(f"{stem}.txt")


class _LooksInside(BaseException):
    """The template reads an attribute of a reference. Not an Exception, which `{% if %}` would take for false."""


@dataclass(frozen=True)
class _Slot(Reference):
    """Stands for a reference that a template only tests or prints."""

    key: str
    filled: bool

    def __bool__(self) -> bool:
        return self.filled

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else _LooksInside


def _render(name: str, context: dict[str, Any]) -> list[list[str | Reference]]:
    """The system message and the user's turn, each as text and references in turn.

    A loop renders the same template for every step, and as a rule only the references' contents differ.
    """
    shape: list[tuple[str, Any]] = []
    for key, value in context.items():
        if isinstance(value, Reference):
            shape.append((key, _Slot(key, bool(value))))
        elif value is None or type(value) is bool or (type(value) is str and len(value) <= _LONGEST_KEPT):
            shape.append((key, value))
        else:
            return _render_afresh(name, context)
    try:
        turns = _render_shape(name, tuple(shape))
    except _LooksInside:
        return _render_afresh(name, context)
    return [[context[piece.key] if isinstance(piece, _Slot) else piece for piece in turn] for turn in turns]


@lru_cache(maxsize=512)
def _render_shape(name: str, shape: tuple[tuple[str, Any], ...]) -> list[list[str | Reference]]:
    return _render_afresh(name, dict(shape))


def _render_afresh(name: str, context: dict[str, Any]) -> list[list[str | Reference]]:
    printed: list[Reference] = []
    token = _printed.set(printed)
    try:
        values = Context({**context, "USER": f"{_MARK}user"}, autoescape=False, use_l10n=False, use_tz=False)
        system, user = _template(name).render(values).split(f"{_MARK}user")
    finally:
        _printed.reset(token)
    return [
        [printed[int(piece)] if index % 2 else clean(piece) for index, piece in enumerate(text.strip().split(_MARK))]
        for text in (system, user)
    ]


def render_prompt(name: str, context: dict[str, Any], room: int, *, notes: Any = None) -> Prompt:
    """Render `APP/NAME` into at most `room` tokens. What can shrink shares evenly the room that the rest leaves."""
    turns = _render(name, context)
    pieces = [piece for turn in turns for piece in turn]
    needs = [estimate_tokens(piece) if isinstance(piece, str) else piece.need(room) for piece in pieces]
    shrinkable = [index for index, piece in enumerate(pieces) if isinstance(piece, Flexible | History)]
    fixed = sum(needs) - sum(needs[index] for index in shrinkable) + _TOKENS_PER_MESSAGE * len(turns)
    if fixed > room:
        raise GiveUp(
            f"The prompt needs about {fixed:,} tokens and the model has room for {room:,}. "
            "Shorten the input, or retry with a model that has a larger context."
        )
    left = room - fixed
    for position, index in enumerate(sorted(shrinkable, key=needs.__getitem__)):
        needs[index] = min(needs[index], left // (len(shrinkable) - position))
        left -= needs[index]

    parts: list[Part] = []
    omitted, shortened = [], set()
    for piece, tokens in zip(pieces, needs, strict=True):
        part, lost = (piece, None) if isinstance(piece, str) else piece.fit(tokens)
        parts.append(clean(part) if isinstance(part, str) else part)
        if lost:
            omitted.append(lost)
        if lost and isinstance(piece, Flexible):
            shortened.add(piece.name)
        if lost and isinstance(part, Range):
            left += tokens - estimate_tokens(part.text)
    split = len(turns[0])
    fitted: list[Turn] = [("system", parts[:split]), ("user", parts[split:])]
    return Prompt(fitted, room - left, omitted, notes, shortened=frozenset(shortened))
