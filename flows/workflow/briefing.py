"""A role's prompts. Where its scope allows, each is its last one with more at the end, which providers cache."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from engine.prompts import Entry, Flexible, History, Prompt, Shared, render_prompt
from flows.definition import FlowStep
from flows.workflow.transcript import Speakers, speakers_of
from knowledge.citations import Evidence, Listing

TOPIC = "the topic"
# Past so many turns a prompt is written afresh as one. Sending costs time by the turn, however short each is.
MOST_TURNS = 120
_ANY_ROOM = 10**9

# The documents' sentences to add to a prompt (None for a new one) within so many tokens, and that prompt's `notes`.
Sentences = Callable[[Prompt | None, int], tuple[Listing, Evidence]]


def thread_of(step: FlowStep) -> tuple[str, Speakers] | None:
    """Steps with the same answer go on with one prompt. None if the step's scope hides what an earlier prompt held."""
    speakers = speakers_of(step)
    return (step.speaker, speakers) if step.context_scope == "all" or step.speaker in (speakers or ()) else None


@dataclass(frozen=True)
class RoleBriefing:
    """All that a speaker is told for one turn."""

    step: FlowStep
    context: dict[str, Any]
    topic: str
    entries: list[Entry]
    sentences: Sentences | None
    grows: bool

    def opening(self, room: int) -> Prompt:
        """One turn that holds everything."""
        listing, evidence = self._listing(None, room // 3)
        context = self.context | {
            "topic": Flexible(self.topic, TOPIC),
            "history": History(self.entries, speakers_of(self.step), self.grows),
            "sentences": Shared(listing.text),
        }
        prompt = render_prompt("flows/turn", context, room, notes=evidence)
        prompt.omitted.extend(listing.omitted)
        return prompt

    def since(self, number: int, earlier: Prompt, room: int) -> Prompt | None:
        """The speaker's last prompt and message, with all that was said after that step log."""
        if len(earlier.turns) > MOST_TURNS:
            return None
        since = self.entries[bisect_right(self.entries, number, key=attrgetter("number")) :]
        listing, evidence = self._listing(earlier, room // 3)
        context = self.context | {"history": History(since, speakers_of(self.step)), "sentences": Shared(listing.text)}
        _, (_, parts) = render_prompt("flows/next_turn", context, _ANY_ROOM).turns
        omitted = list(dict.fromkeys([*earlier.omitted, *listing.omitted]))
        return replace(earlier.then("user", *parts), omitted=omitted, notes=evidence)

    def _listing(self, earlier: Prompt | None, room: int) -> tuple[Listing, Evidence | None]:
        return self.sentences(earlier, room) if self.sentences else (Listing("", 0, []), None)
