"""The sources that a job may read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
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
from knowledge.reading.coverage import Shares, shares_of, stretches_of
from knowledge.search.index import Passage
from knowledge.search.readiness import wait_until_indexed
from knowledge.search.stored import Search, searching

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
    catalogue: Catalogue | None = None  # The sources that were searched, if the search had to list them.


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
        # Most batches are the owner's, and need no look at the shares.
        ways = BATCHES.owned_by, BATCHES.visible_to
        return any(batches(self.owner_id).filter(id=self.batch_id).exists() for batches in ways)

    def sources(self) -> QuerySet[Source]:
        if not self.is_open():
            raise GiveUp(
                f"This {self.job}'s batch is no longer shared with its owner. Have it shared again, and retry."
            )
        return self._current()

    @cached_property
    def has_sheets(self) -> bool:
        """As it was when first asked."""
        return self._current().filter(format__in=FORMATS).exists() and self.is_open()

    def _current(self) -> SourceQuerySet:
        versions = Source.objects.filter(batch_id=self.batch_id) if self.only is None else self.only.all_versions()
        return versions.current()

    def versions(self) -> QuerySet[Source]:
        """Those that the job answers for, replaced or not. It only names them, so the batch need not be open."""
        return Source.objects.filter(batch_id=self.batch_id).current() if self.only is None else self.only.all()

    def as_read(self, shares: Shares) -> QuerySet[Source]:
        """The same, but a source that was read in another version is named by that one."""
        listed = self.versions()
        read = Source.objects.filter(id__in=shares, lineage__in=listed.values("lineage"))
        unread = listed.exclude(lineage__in=read.values("lineage"))
        # By id: `only` may hold a join, whose rows a plain union would repeat.
        return read | Source.objects.filter(id__in=unread.values("id"))

    def catalogue(self) -> Catalogue:
        return Catalogue(self.sources())

    def wait(self, *other_indexes: UUID) -> Work:
        """For the index. Its answer is empty, or says why the search is less than whole."""
        return Work(partial(wait_until_indexed, UUID(str(self.batch_id)), *other_indexes))

    def for_task(self, task: Sequence[str], limit: int, room: int, asked: Sequence[str] = ()) -> Found:
        """What a model is shown unasked, given queries from its task and from what a person asked."""
        return self._unasked(lambda search: choosing.for_task(search, asked, task, limit), asked or task, room)

    def for_goal(self, goal: str, room: int) -> Found:
        """As much on one subject as a long prompt can hold."""
        return self._unasked(lambda search: choosing.first_reading(search, goal), [goal], room)

    def for_question(self, asked: Sequence[str], continued: Sequence[str], limit: int, room: int) -> Found:
        """Both: for queries from a question, and from that question with the one before it."""

        def best(search: Search) -> list[Passage]:
            more = choosing.first_reading(search, asked[0]) if asked else []
            return [*choosing.for_task(search, asked, continued or asked, limit), *more]

        return self._unasked(best, [*asked, *continued], room)

    def opening(self, count: int) -> Found:
        """So many passages from the start, which show the sources' subject and language."""
        return searching(self.sources(), lambda search: self._found(search, search.first(count)))

    def look_up(self, queries: Sequence[str], each: int = 8, name: str | None = None) -> Found:
        """What a model asked for: so many passages for each search, perhaps of one source. Raises NoSuchSource."""

        def look(search: Search) -> Found:
            if name:
                search = search.within(Catalogue(search.sources).called(name).id)
            return self._found(search, choosing.looked_up(search, queries, each))

        return searching(self.sources(), look)

    def read_on(self, name: str, start: int, room: int) -> tuple[Found, int]:
        """A source's sentences in order, from the one at that offset, and its size. Raises NoSuchSource.

        They fill the room, unless it ends.
        """

        def look(search: Search) -> tuple[Found, int]:
            entry = Catalogue(search.sources).called(name)
            first = min(start, entry.characters)
            own = search.within(entry.id)
            passages = own.stretch(entry.id, first, first + int(room * ASCII_PER_TOKEN))
            later = [quote for passage in passages for quote in passage.quotes() if quote.end > first]
            is_last = not passages or own.around(passages[-1], 0, 1) == passages[-1:]
            return Found(str(self.batch_id), [Sentences(later)] if later else [], is_last=is_last), entry.characters

        return searching(self.sources(), look)

    def show(self, evidence: Evidence, passages: Sequence[Quotable], room: int, found: Found | None = None) -> Listing:
        """For a new prompt: the sentences that fit, and then the list of sources with how much of each that is.

        The list is that of the search which has just `found` them, if it made one.
        """
        catalogue, list_room = (found and found.catalogue) or self.catalogue(), min(LIST_TOKENS, room // 5)
        sizes = {entry.id: entry.characters for entry in catalogue.entries}
        longest = catalogue.listed(list_room, dict.fromkeys(sizes, 1))
        listing = evidence.show_all(passages, room - estimate_tokens(f"{_LIST_HEADING} {longest} {ON_GAPS}") - 15)
        shares = shares_of(stretches_of(evidence.quotes[number] for number in evidence.listed), sizes)
        lines = [_LIST_HEADING, catalogue.listed(list_room, shares)]
        if any(shares.get(entry.id) != 1 for entry in catalogue.entries):
            lines.append(ON_GAPS)
        text = f"{listing.text}\n\n" + "\n".join(lines) if listing.text else ""
        return Listing(text, estimate_tokens(text), listing.omitted)

    def _unasked(self, best: Callable[[Search], list[Passage]], asked: Sequence[str], room: int) -> Found:
        def look(search: Search) -> Found:
            catalogue = Catalogue(search.sources)
            passages = choosing.unasked(search, catalogue, best(search), asked, room)
            return replace(self._found(search, passages), catalogue=catalogue)

        return searching(self.sources(), look)

    def _found(self, search: Search, passages: Iterable[Quotable]) -> Found:
        return Found(str(self.batch_id), [Sentences(passage.quotes()) for passage in passages], search.notice)
