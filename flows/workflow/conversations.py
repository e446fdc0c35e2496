"""A role's prompts. Where its scope allows, each is its last one with more at the end, which providers cache."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any
from uuid import UUID

from engine.llm import Tool
from engine.models import StepExecutionLog
from engine.prompts import Entry, Flexible, History, Output, Prompt, Shared, render_prompt
from engine.store.stored_prompts import as_sent, sent_prompt
from flows.definition import FlowStep
from flows.workflow.transcript import Speakers, speakers_of

TOPIC = "the topic"
# Past so many turns a prompt is written afresh as one. Sending costs time by the turn, however short each is.
MOST_TURNS = 120
_ANY_ROOM = 10**9

# The documents' sentences to add to a prompt (None for a new one) within so many tokens, and what that leaves out.
Sentences = Callable[[Prompt | None, int], tuple[str, list[str]]]


@dataclass
class Said:
    """A model's reply, and its prompt while that is in memory."""

    number: int
    output: str
    prompt: Prompt | None = None

    @classmethod
    def of(cls, log: StepExecutionLog, prompt: Prompt | None) -> "Said":
        return cls(log.number, log.output, prompt and as_sent(prompt, log))

    def sent(self, run_id: UUID) -> Prompt:
        """Reads the database if the prompt is not in memory."""
        if self.prompt is None:
            self.prompt = sent_prompt(StepExecutionLog.objects.get(run_id=run_id, number=self.number))
        return self.prompt


def thread_of(step: FlowStep) -> tuple[str, Speakers] | None:
    """Steps with the same answer go on with one prompt. None if the step's scope hides what an earlier prompt held."""
    speakers = speakers_of(step)
    return (step.speaker, speakers) if step.context_scope == "all" or step.speaker in (speakers or ()) else None


@dataclass(frozen=True)
class Briefing:
    """All that a speaker is told for one turn."""

    run_id: UUID
    step: FlowStep
    context: dict[str, Any]
    topic: str
    entries: list[Entry]
    sentences: Sentences
    last: Said | None  # The speaker's last message in this thread.
    grows: bool

    def prompt(self, tools: tuple[Tool, ...], room: int) -> Prompt:
        earlier = self.last and self.last.sent(self.run_id)
        if not (self.last and earlier and earlier.turns):
            return self.afresh(tools, room)
        if earlier.tools == tools and len(earlier.turns) < MOST_TURNS:
            grown = self._grow(earlier, self.last, room)
            if grown.tokens <= room:
                return grown
        prompt = self.afresh(tools, room)
        if any(role == "tool" for role, _ in earlier.turns):
            prompt.omitted.append("the tool calls of earlier turns")
        return prompt

    def afresh(self, tools: tuple[Tool, ...], room: int, calls: list[dict[str, Any]] | None = None) -> Prompt:
        """One turn that holds everything. `calls` are those that this turn has made, if it outgrew its prompt."""
        room -= Prompt([], 0).offering(tools).tokens
        if tools:
            room -= room // 3  # For their results.
        sentences, omitted = self.sentences(None, room // 3)
        context = self.context | {
            "topic": Flexible(self.topic, TOPIC),
            "history": History(self.entries, speakers_of(self.step), self.grows),
            "sentences": Shared(sentences),
            "has_tools": bool(tools),
            "calls": calls,
        }
        prompt = render_prompt("flows/turn", context, room).offering(tools)
        prompt.omitted.extend(omitted)
        return prompt

    def _grow(self, earlier: Prompt, last: Said, room: int) -> Prompt:
        since = self.entries[bisect_right(self.entries, last.number, key=attrgetter("number")) :]
        sentences, omitted = self.sentences(earlier, room // 3)
        context = self.context | {"history": History(since, speakers_of(self.step)), "sentences": Shared(sentences)}
        _, (_, parts) = render_prompt("flows/next_turn", context, _ANY_ROOM).turns
        grown = earlier.then("assistant", Output(last.number, last.output)).then("user", *parts)
        return replace(grown, omitted=list(dict.fromkeys([*History(self.entries).recount(earlier.omitted), *omitted])))
