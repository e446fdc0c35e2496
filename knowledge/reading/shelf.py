"""The sources that a job may read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.db.models import QuerySet

from engine.llm import GiveUp, ModelSpec
from engine.text.tokens import ASCII_PER_TOKEN, estimate_tokens
from engine.workflow import Work
from knowledge.access import BATCHES
from knowledge.citations import Evidence, Listing, Quote
from knowledge.citations.evidence import Quotable
from knowledge.models import Source, SourceQuerySet
from knowledge.queries.database import FORMATS
from knowledge.reading import choosing
from knowledge.reading.catalogue import ON_GAPS, Catalogue
from knowledge.reading.coverage import shares_of, stretches_of
from knowledge.search.index import Passage
from knowledge.search.readiness import wait_until_indexed
from knowledge.search.stored import Search

LIST_TOKENS = 1_500  # For the list of sources, which takes at most a fifth of the documents' room.
_LIST_HEADING = "The sources:"


@dataclass(frozen=True)
class Sentences:
    """Of one passage. Splitting it is slow, so that is done before the run's lock is taken."""

    sentences: Sequence[Quote]

    def quotes(self) -> Sequence[Quote]:
        return self.sentences


@dataclass(frozen=True)
class Found:
    batch_id: str
    passages: list[Sentences]  # Best first.
    notice: str = ""  # Why the search went by words alone.
    is_last: bool = False  # Of a part of one source: no text follows it.


def room_of(model: ModelSpec | None, most: int) -> int:
    """The most tokens of documents that a job's prompt could show this model."""
    return min(most, model.context - model.max_output) if model else most


@dataclass(frozen=True)
class Shelf:
    """A batch, as a run's owner may see it. Searching it is slow work."""

    owner_id: UUID
    batch_id: UUID | str
    only: SourceQuerySet | None = None  # For a job that reads some of the batch's sources.
    job: str = "session"  # For people.

    def is_open(self) -> bool:
        """A colleague's batch closes when the share is taken back."""
        return BATCHES.visible_to(self.owner_id).filter(id=self.batch_id).exists()

    def sources(self) -> QuerySet[Source]:
        if not self.is_open():
            raise GiveUp(
                f"This {self.job}'s batch is no longer shared with its owner. Have it shared again, and retry."
            )
        return (
            Source.objects.filter(batch_id=self.batch_id) if self.only is None else self.only.all_versions()
        ).current()

    def versions(self) -> QuerySet[Source]:
        """Those that the job answers for, replaced or not. It only names them, so the batch need not be open."""
        return Source.objects.filter(batch_id=self.batch_id).current() if self.only is None else self.only.all()

    def catalogue(self) -> Catalogue:
        return Catalogue(self.sources())

    def wait(self, *other_indexes: UUID) -> Work:
        """For the index. Its answer is empty, or says why the search is less than whole."""
        return Work(partial(wait_until_indexed, UUID(str(self.batch_id)), *other_indexes))

    def for_task(self, task: Sequence[str], limit: int, room: int, asked: Sequence[str] = ()) -> Found:
        """What a model is shown unasked, given queries from its task and from what a person asked."""
        search = Search(self.sources())
        return self._unasked(search, choosing.for_task(search, asked, task, limit), asked or task, room)

    def for_goal(self, goal: str, room: int) -> Found:
        """As much on one subject as a long prompt can hold."""
        search = Search(self.sources())
        return self._unasked(search, choosing.first_reading(search, goal), [goal], room)

    def for_question(self, asked: Sequence[str], continued: Sequence[str], limit: int, room: int) -> Found:
        """Both: for queries from a question, and from that question with the one before it."""
        search = Search(self.sources())
        best = choosing.for_task(search, asked, continued or asked, limit)
        more = (passage for query in asked[:1] for passage in choosing.first_reading(search, query))
        return self._unasked(search, [*best, *more], [*asked, *continued], room)

    def opening(self, count: int) -> Found:
        """So many passages from the start, which show the sources' subject and language."""
        search = Search(self.sources())
        return self._found(search, search.first(count))

    def look_up(self, queries: Sequence[str], each: int = 8, source_id: str | None = None) -> Found:
        """What a model asked for: so many passages for each search."""
        search = Search(self.sources().filter(id=source_id) if source_id else self.sources())
        return self._found(search, choosing.looked_up(search, queries, each))

    def read_on(self, source_id: str, start: int, room: int) -> Found:
        """A source's sentences in order, from the one at that offset. They fill the room, unless it ends."""
        search = Search(self.sources().filter(id=source_id))
        passages = search.stretch(source_id, start, start + int(room * ASCII_PER_TOKEN))
        later = [quote for passage in passages for quote in passage.quotes() if quote.end > start]
        is_last = not passages or search.around(passages[-1], 0, 1) == passages[-1:]
        return Found(str(self.batch_id), [Sentences(later)] if later else [], is_last=is_last)

    def show(self, evidence: Evidence, passages: Sequence[Quotable], room: int) -> Listing:
        """For a new prompt: the sentences that fit, and then the list of sources with how much of each that is."""
        catalogue, list_room = self.catalogue(), min(LIST_TOKENS, room // 5)
        longest = catalogue.listed(list_room, dict.fromkeys((entry.id for entry in catalogue.entries), 1))
        listing = evidence.show_all(passages, room - estimate_tokens(f"{_LIST_HEADING} {longest} {ON_GAPS}") - 15)
        shares = shares_of(stretches_of(evidence.quotes[number] for number in evidence.listed))
        lines = [_LIST_HEADING, catalogue.listed(list_room, shares)]
        if any(shares.get(entry.id) != 1 for entry in catalogue.entries):
            lines.append(ON_GAPS)
        text = f"{listing.text}\n\n" + "\n".join(lines) if listing.text else ""
        return Listing(text, estimate_tokens(text), listing.omitted)

    def _unasked(self, search: Search, best: list[Passage], asked: Sequence[str], room: int) -> Found:
        """All the sources, if they fit. The best passages still come first, in case the prompt has less room."""
        catalogue = self.catalogue()
        if everything := choosing.whole(search, sum(entry.characters for entry in catalogue.entries), room):
            return self._found(search, dict.fromkeys([*best, *everything]))
        named = choosing.of_named(self.sources(), catalogue.named_in("\n".join(asked)), asked, room)
        short = choosing.of_short(search, catalogue.entries)
        chosen = dict.fromkeys([*best[: choosing.LEADING_PASSAGES], *named, *short, *best])
        sheets = self.sources().filter(format__in=FORMATS).values_list("id", flat=True)
        return self._found(search, choosing.with_few_rows(chosen, set(map(str, sheets))))

    def _found(self, search: Search, passages: Iterable[Quotable]) -> Found:
        return Found(str(self.batch_id), [Sentences(passage.quotes()) for passage in passages], search.notice)
