"""A session's documents: what its searches found, and which of that a prompt shows and a message cites.

Each sentence that is found gets one number for the whole session, so a mark means the same to every role. A step log's
`output` has those marks. Its `data` has the message as people read it, and the citations.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from engine.llm import GiveUp
from engine.models import Outcome, Run, StepExecutionLog, StepKind
from engine.prompts import Entry, Output, Prompt
from engine.text.tidy import one_line
from knowledge.access import BATCHES
from knowledge.citations import Cited, Evidence, Quote, cite, mark, unmarked
from knowledge.citations.marks import numbers_in
from knowledge.models import Batch, Source
from knowledge.search.short_sources import short_sources
from knowledge.search.stored import Search

PASSAGES = 12
LONGEST_QUERY = 1000
MOST_RECITED = 40
MOST_TITLES = 10
TITLE_CHARACTERS = 60
_LISTED = re.compile(r"^\[cite:(\d+)\] ", re.MULTILINE)


@dataclass(frozen=True)
class Found:
    passages: list[list[Quote]]
    notice: str


def search(owner_id: UUID, batch_id: str, queries: Sequence[str], *, or_opening: bool = False) -> Found:
    """Slow work. `or_opening` adds the short sources, and the start of a batch that is short or matches nothing."""
    if not BATCHES.visible_to(owner_id).filter(id=batch_id).exists():
        raise GiveUp("This session's documents are no longer shared with its owner. Have them shared again, and retry.")
    sources = Source.objects.filter(batch_id=batch_id)
    index = Search(sources)
    passages = index.relevant(*(query[:LONGEST_QUERY] for query in queries), limit=PASSAGES)
    if or_opening:
        opening = index.first(PASSAGES) if not passages or index.count() <= PASSAGES else []
        passages = list(dict.fromkeys([*passages, *short_sources(sources), *opening]))
    return Found([passage.quotes() for passage in passages], index.notice)


def titles(owner_id: UUID, batch_id: str) -> str:
    """Of a batch with few sources, so that a role knows what is not there to be found."""
    sources = Source.objects.filter(batch__in=BATCHES.visible_to(owner_id).filter(id=batch_id).values("id"))
    found = sources.order_by("id").values_list("title", flat=True)[: MOST_TITLES + 1]
    return unmarked("; ".join(one_line(title, TITLE_CHARACTERS) for title in found)) * (len(found) <= MOST_TITLES)


@dataclass(frozen=True)
class _Passage:
    sentences: list[Quote]

    def quotes(self) -> list[Quote]:
        return self.sentences


class _Listing(Evidence):
    """Lists sentences under the session's numbers."""

    def __init__(self, listed: Mapping[int, Quote], numbers: Mapping[Quote, int]) -> None:
        super().__init__(listed)
        self._of_session = numbers

    def number(self, quote: Quote) -> int:
        return self._of_session[quote]


class Documents:
    def __init__(self, run: Run) -> None:
        self.searched: set[str] = set()
        self._quotes: dict[int, Quote] = {}
        self._numbers: dict[Quote, int] = {}
        self._batches: dict[int, str] = {}
        searches = run.logs.filter(kind=StepKind.SEARCH, outcome=Outcome.SUCCEEDED).order_by("number")
        for data in searches.values_list("data", flat=True):
            self.take(data or {})

    def take(self, data: dict[str, Any]) -> None:
        """Of a committed search."""
        self.searched.add(data["batch_id"])
        for number, quote in Cited.from_citations("", data.get("sentences", ())).quotes.items():
            self._quotes[number], self._numbers[quote], self._batches[number] = quote, number, data["batch_id"]

    def record(self, batch_id: str, found: Found, room: int) -> tuple[str, dict[str, Any]]:
        """What was found as a model reads it, and as a log's `data`, which holds each sentence only once a session."""
        unknown = dict.fromkeys(quote for quotes in found.passages for quote in quotes if quote not in self._numbers)
        new = dict(enumerate(unknown, len(self._quotes) + 1))
        numbers = self._numbers | {quote: number for number, quote in new.items()}
        passages = [[numbers[quote] for quote in quotes] for quotes in found.passages]
        text = _Listing({}, numbers).show([_Passage(quotes) for quotes in found.passages], room).text
        return text, {"batch_id": batch_id, "passages": passages, "sentences": Cited("", new).citations}

    def sentences(
        self, data: dict[str, Any], entries: Sequence[Entry], earlier: Prompt | None, room: int
    ) -> tuple[str, list[str]]:
        """What a search found, and what the newest messages cite, short of what the prompt lists already."""
        listing = _Listing(self._known(_listed_in(earlier)), self._numbers)
        recited = self._known(number for entry in entries[:-4:-1] for number in numbers_in(entry.text))
        own = [quote for number, quote in recited.items() if self._batches[number] == data["batch_id"]]
        cited = listing.show_quotes(own[:MOST_RECITED], room // 3)
        passages = [_Passage([self._quotes[number] for number in numbers]) for numbers in data["passages"]]
        found = listing.show(passages, room - cited.tokens)
        return "\n\n".join(filter(None, [cited.text, found.text])), found.omitted

    def cite(self, log: StepExecutionLog, prompt: Prompt | None) -> None:
        """Keep the marks that the prompt showed, or for a person's text any that the session knows."""
        asked = numbers_in(log.output)
        if prompt and asked:
            shown = set(numbers_in("\n".join(message.content for message in prompt.messages()[1:])))
            asked = [number for number in asked if number in shown]
        quotes = self._known(asked)
        sources = Source.objects.filter(id__in={quote.source_id for quote in quotes.values()})
        existing = {str(pk) for pk in sources.values_list("id", flat=True)}
        cited = cite(log.output, {number: quote for number, quote in quotes.items() if quote.source_id in existing})
        log.output = self.marked(cited)
        if cited.quotes:
            log.data = (log.data or {}) | {"content": cited.text, "citations": cited.citations}

    def marked(self, cited: Cited) -> str:
        """Text as people read it, with the session's marks in place of its markers."""
        return cited.replace_markers(lambda marker: mark(self._numbers[cited.quotes[marker]]))

    def _known(self, numbers: Iterable[int]) -> dict[int, Quote]:
        return {number: self._quotes[number] for number in numbers if number in self._quotes}


def _listed_in(prompt: Prompt | None) -> list[int]:
    texts = (
        part if isinstance(part, str) else part.text
        for role, parts in (prompt.turns if prompt else ())
        for part in parts
        if isinstance(part, str) or (role == "tool" and isinstance(part, Output))
    )
    return [int(number) for text in texts for number in _LISTED.findall(text)]


def cites(run: Run, source: Source) -> bool:
    said = run.logs.filter(kind=StepKind.MESSAGE, data__has_key="citations").values_list("data", flat=True)
    return any(citation["source_id"] == str(source.id) for data in said if data for citation in data["citations"])


def move(run: Run, old: Batch, new: Batch) -> None:
    session = run.session
    session.batches.add(new)
    session.batches.remove(old)
    if session.batch_id == old.id:
        session.batch = new
    for role in session.definition["roles"]:
        if role.get("batch_id") == str(old.id):
            role["batch_id"] = str(new.id)
    session.save(update_fields=["batch", "definition"])
