"""A conversation's next prompt. It is the last one with more at its end, which providers cache, until it is full.

Then it is written anew as one turn. That holds none of the model's own turns, since a provider may have signed them.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from engine import llm
from engine.conversation.long_results import More, is_long, result_room, shown
from engine.conversation.thread import Exchange, Said, Thread, fitted_parts
from engine.conversation.tools import CallStatus
from engine.models import Run, StepExecutionLog
from engine.prompts import Answers, Output, Part, Prompt, tokens_of
from engine.store.stored_prompts import read_calls
from engine.text.tidy import one_line
from engine.text.tokens import clip, estimate_tokens

Render = Callable[[int], Prompt]  # Given the tokens that it may take.

REWRITTEN = "the earlier turns: the prompt was compacted"
REPEATED = "You have made just these calls before, with the same results. Do something else, or give your answer.\n"
LISTED_CHARACTERS = 200


@dataclass(frozen=True)
class Sequel:
    """The conversation goes on from a reply in an earlier one."""

    said: Said
    # Given that reply's prompt, ending with the reply, and the room: the prompt with what is new. None opens anew.
    news: Callable[[Prompt, int], Prompt | None]


@dataclass(frozen=True)
class Growth:
    """Where an app's prompts are to grow otherwise than usual."""

    follows: Sequel | None = None
    leaves_room: bool = True  # A third of the first prompt is kept free for results, even if that shortens its texts.
    closing: Callable[[Prompt, int], Prompt] | None = None  # The last touch to each prompt after the first.
    retell: Render | None = None  # Tells the whole work anew when the prompt is full, in place of a list of the calls.


@dataclass(frozen=True)
class Prompter:
    run: Run
    thread: Thread
    opening: Render
    tools: tuple[llm.Tool, ...]  # Those that are declared to the provider.
    growth: Growth
    minds_repeats: bool = False
    refused: Said | None = None  # A reply that was sent back. Its prompt is sent again, and the engine adds the rest.

    def __call__(self, room: int) -> Prompt:
        if self.refused and (again := self.refused.sent(self.run.id)).tokens <= room:
            return replace(again, omitted=[], room=room)
        if not (last := self.thread.last):
            return replace(self._sequel(room) or self._opening(room), room=room)
        earlier = last.said.sent(self.run.id)
        # Tools are the start of a prompt, so one more of them is a new prompt.
        long = [log for log in last.results if is_long(log, result_room(room))]
        in_part = [f"part of a result of {log.title}" for log in long]
        tools = self._with_more() if long or More.declaration in earlier.tools else self.tools
        grown = self._grown(earlier, last, room)
        if earlier.turns and earlier.tools == tools and grown.tokens <= room:
            omitted = list(dict.fromkeys([*grown.omitted, *in_part]))
            return replace(grown, omitted=omitted, room=room, compacted_from=0)
        prompt = self.growth.retell(room) if self.growth.retell else self._compacted(room)
        return replace(prompt, omitted=[REWRITTEN, *prompt.omitted, *in_part], room=room, compacted_from=grown.tokens)

    def _with_more(self) -> tuple[llm.Tool, ...]:
        return (*self.tools, More.declaration) if self.tools else ()

    def _opening(self, room: int) -> Prompt:
        if not self.tools:
            return self.opening(room)
        room -= Prompt([], 0).offering(self.tools).tokens
        return self._within(room - room // 3 if self.growth.leaves_room else room, room).offering(self.tools)

    def _within(self, wanted: int, room: int) -> Prompt:
        try:
            return self.opening(wanted)
        except llm.GiveUp:  # What cannot be shortened needs more.
            return self.opening(room)

    def _sequel(self, room: int) -> Prompt | None:
        if not self.growth.follows:
            return None
        said = self.growth.follows.said
        earlier = said.sent(self.run.id)
        if earlier.turns and earlier.tools in (self.tools, self._with_more()):
            grown = self.growth.follows.news(earlier.then("assistant", _reply(said)), room)
            if grown and grown.tokens <= room:
                return replace(grown, compacted_from=0)
            if grown and self.growth.retell:
                prompt = self.growth.retell(room)
                return replace(prompt, omitted=[REWRITTEN, *prompt.omitted], compacted_from=grown.tokens)
        prompt = self._opening(room)
        if any(role == "tool" for role, _ in earlier.turns):
            prompt.omitted.append("the tool calls of earlier turns")
        return prompt

    def _grown(self, prompt: Prompt, last: Exchange, room: int) -> Prompt:
        results = [shown(log, result_room(room), offers_more=bool(self.tools)) for log in last.results]
        words: list[Part] = []
        if last.is_written:
            prompt = prompt.then("assistant", _reply(last.said))
            words += [piece for parts in results for piece in (*parts, "\n\n")]
        else:
            calls = read_calls(last.said.number, last.data)
            prompt = prompt.then("assistant", Output(last.said.number, last.said.output), calls)
            for call, log, parts in zip(calls.calls, last.results, results, strict=True):
                failed = log.labels["status"] not in (CallStatus.DONE, CallStatus.HAPPENED)
                prompt = prompt.then("tool", *parts, Answers(call.id, failed))
        words += self._afterword(last)
        # With no words of ours, the turn is for a person's.
        prompt = prompt.then("user", *words) if words or last.is_written else prompt
        return self.growth.closing(prompt, room) if self.growth.closing else prompt

    def _afterword(self, last: Exchange) -> list[Part]:
        return [*_notes(last.notes), *([REPEATED] if self.minds_repeats and self.thread.repeats else [])]

    def _compacted(self, room: int) -> Prompt:
        tools = self._with_more()
        room -= Prompt([], 0).offering(tools).tokens
        recap = self._recap(room)
        left = room - tokens_of(recap)
        prompt = self._within(min(left, room // 3), left).and_then("\n\n", *recap).offering(tools)
        return self.growth.closing(prompt, room) if self.growth.closing else prompt

    def _recap(self, room: int) -> list[Part]:
        """The calls so far, the model's last words about its work, and the results that it has yet to see."""
        *earlier, last = self.thread.exchanges
        again = " Call `more` with a result's number to read it again." if self.tools else ""
        parts: list[Part] = [
            "\n\n---\n\nYour earlier turns in this work are left out, to make room. "
            f"You have made {self.thread.calls_made:,} tool calls. Repeat none that changed something.{again}\n\n",
            *_listed(earlier, room // 12),
        ]
        spoken = [exchange.said.output for exchange in self.thread.exchanges if exchange.said.output.strip()]
        if spoken:
            words = clip("\n\n".join(spoken[-3:]), room // 12, keep="end")
            parts.append(f"\nThe last that you wrote:\n{words}\n")
        for call, log in zip(last.calls, last.results, strict=True):
            share = result_room(room) // len(last.calls)
            parts += [f"\n{_heading(call, log.number, log.labels['status'])}"]
            result = shown(log, share, offers_more=bool(self.tools))
            if fitted_parts(log) and tokens_of(result) > share:  # It was made to fit a prompt of its own.
                result = [f"{clip(''.join(fitted_parts(log)), share)}\n[The rest is left out.]"]
            parts += [*result, "\n"]
        newest = next((each.notes[-1:] for each in reversed(earlier) if each.notes), [])
        return [*parts, "\n", *([] if last.notes else _notes(newest)), *self._afterword(last), "\nGo on from there."]


def _listed(exchanges: Sequence[Exchange], tokens: int) -> list[str]:
    """The newest calls that fit, and before all others those that may have changed something."""
    made = [
        (target.get("read_only") is False, log.number, call, log)
        for exchange in exchanges
        for call, target, log in zip(exchange.calls, exchange.data.get("targets", ()), exchange.results, strict=True)
    ]
    lines: dict[int, str] = {}
    for _, number, call, log in sorted(made, key=lambda row: row[:2], reverse=True):
        line = f"{_heading(call, number, log.labels['status'])}{one_line(log.output[:1000], LISTED_CHARACTERS)}\n"
        if (tokens := tokens - estimate_tokens(line)) < 0:
            break
        lines[number] = line
    unlisted = [f"({len(made) - len(lines):,} other calls are not listed.)\n"] if len(lines) < len(made) else []
    return ["".join([*unlisted, *(lines[number] for number in sorted(lines))])]


def _heading(call: dict[str, object], number: int, status: str) -> str:
    arguments = one_line(json.dumps(call["arguments"], ensure_ascii=False)[:1000], LISTED_CHARACTERS)
    return f"Result {number}, of {call['name']} {arguments} ({status.replace('_', ' ')}):\n"


def _reply(said: Said) -> Part:
    return Output(said.number, said.output) if said.output else "(nothing)"


def _notes(logs: Sequence[StepExecutionLog]) -> list[Part]:
    return [part for log in logs for part in (Output(log.number, log.output), "\n\n")]
