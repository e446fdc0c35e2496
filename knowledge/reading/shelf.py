"""The sources that a job may read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.db.models import QuerySet

from engine.llm import GiveUp
from engine.text.tidy import one_line
from engine.workflow import Work
from knowledge.access import BATCHES
from knowledge.citations import Quote, unmarked
from knowledge.models import Source, SourceQuerySet
from knowledge.reading import choosing
from knowledge.search.index import Passage
from knowledge.search.readiness import wait_until_indexed
from knowledge.search.short_sources import short_sources
from knowledge.search.stored import Search

MOST_TITLES = 10
TITLE_CHARACTERS = 60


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


@dataclass(frozen=True)
class Shelf:
    """A batch, as a run's owner may see it. Searching it is slow work."""

    owner_id: UUID
    batch_id: UUID | str
    only: SourceQuerySet | None = None  # For a job that reads some of the batch's sources, in any version.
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

    def wait(self, *other_indexes: UUID) -> Work:
        """For the index. Its answer is empty, or says why the search is less than whole."""
        return Work(partial(wait_until_indexed, UUID(str(self.batch_id)), *other_indexes))

    def titles(self) -> str:
        """Of a batch with few sources, so that a model knows what is not there to be found."""
        if not self.is_open():
            return ""
        titles = self.sources().order_by("id").values_list("title", flat=True)[: MOST_TITLES + 1]
        if len(titles) > MOST_TITLES:
            return ""
        return unmarked("; ".join(one_line(title, TITLE_CHARACTERS) for title in titles))

    def for_task(self, task: Sequence[str], limit: int, asked: Sequence[str] = ()) -> Found:
        """What a model is shown unasked, given queries from its task and from what a person asked."""
        sources = self.sources()
        search = Search(sources)
        return self._found(search, choosing.for_task(search, short_sources(sources), asked, task, limit))

    def for_goal(self, goal: str) -> Found:
        """As much on one subject as a long prompt can hold."""
        search = Search(self.sources())
        return self._found(search, choosing.first_reading(search, goal))

    def look_up(self, queries: Sequence[str], around: Sequence[Quote] = (), each: int = 8) -> Found:
        """What a model asked for: so many passages for each search, and the text around sentences that it has seen."""
        search = Search(self.sources())
        return self._found(search, choosing.looked_up(search, queries, around, each))

    def _found(self, search: Search, passages: Iterable[Passage]) -> Found:
        return Found(str(self.batch_id), [Sentences(passage.quotes()) for passage in passages], search.notice)
