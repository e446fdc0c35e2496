"""The tool that a step's model calls by writing `searches` or `around` in its reply."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from engine import llm
from engine.conversation import Told, Tool, Use
from engine.models import StepKind
from engine.text.tidy import one_line
from engine.workflow import Result, Work
from knowledge.citations.evidence import heading_of
from knowledge.reading import Found, Reading, Shelf
from research import limits
from research.writing.replies import LookUps

QUERY_CHARACTERS = 300


@dataclass
class LookUp(Tool):
    """Its result names what it found. Anyone who sees the run may read that, so only the prompt has the sentences."""

    reading: Reading
    shelf: Shelf
    searched: Collection[str]
    seen: Collection[int]  # The sentences of the prompt that the model has replied to.

    declaration, kind = llm.Tool("look_up", "", {"type": "object"}), StepKind.SEARCH

    def written(self, result: Result) -> list[llm.ToolCall]:
        reply = result.value
        if not (isinstance(reply, LookUps) and (reply.searches or reply.around)):
            return []
        asked = dict.fromkeys(one_line(query, QUERY_CHARACTERS) for query in reply.searches)
        shown, most = self.reading.shown(result.prompt), limits.SEARCHES_PER_ROUND
        searches = [query for query in asked if query and query not in self.searched][:most]
        around = [number for number in dict.fromkeys(reply.around) if number in shown][:most]
        call = llm.ToolCall(str(result.log.id), self.declaration.name, {"searches": searches, "around": around})
        return [call] if searches or around else []

    def start(self, use: Use) -> Work:
        return Work(partial(self._find, **use.arguments))

    def _find(self, searches: list[str], around: list[int]) -> Found:
        quotes = self.reading.quotes
        found = self.shelf.look_up(searches, [quotes[number] for number in around])
        seen = {quotes[number] for number in self.seen}
        return replace(found, passages=[passage for passage in found.passages if not seen.issuperset(passage.quotes())])

    def told(self, use: Use, value: Found) -> Told:
        lines = [f"Searched for: {query}" for query in use.arguments["searches"]]
        lines += [f"Read around: {self.reading.quotes[number].quote}" for number in use.arguments["around"]]
        places = dict.fromkeys(heading_of(passage.quotes()[0]) for passage in value.passages)
        count = f"New passages: {len(value.passages)}"
        return Told("\n".join([*lines, count, *places]), data=self.reading.keep(value), parts=[count])
