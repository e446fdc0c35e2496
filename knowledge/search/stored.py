"""Searches stored sources."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar
from uuid import UUID

from django.db.models import QuerySet

from knowledge.models import Batch, Shard, Source
from knowledge.search.index import PASSAGES_PER_GOAL, Passage
from knowledge.search.indexing import index_sources
from knowledge.search.listing import Listed, list_shards, read_pieces
from knowledge.search.shards import Piece
from knowledge.search.steady import steadily

if TYPE_CHECKING:
    from knowledge.search.ranking import Hit, Ranker

T = TypeVar("T")
_START, _PLACE = attrgetter("start"), attrgetter("text_id", "start")


def searching(sources: QuerySet[Source], look: Callable[["Search"], T]) -> T:
    """What `look` finds. It is called again if one of the sources is replaced or deleted meanwhile.

    This indexes the words of those that lack them, so call it outside any transaction. It never waits for vectors:
    `knowledge.search.readiness` has a step that does.
    """
    return steadily(sources, lambda: look(Search(sources)))


def search_batch(batch: Batch, query: str, limit: int) -> tuple[list[tuple[Passage, float]], str]:
    """The best passages with their scores, and the search's notice."""
    return searching(batch.sources, lambda search: (search.search(query, limit), search.notice))


class Search:
    """Over any set of sources. Get one from `searching`. It reads each shard and each title once."""

    def __init__(self, sources: QuerySet[Source]) -> None:
        index_sources(sources)
        self.sources = sources
        self._pieces: dict[int, list[Piece]] = {}
        self._titles: dict[UUID, str] = {}

    def within(self, source_id: str) -> "Search":
        return Search(self.sources.filter(id=source_id))

    def search(self, query: str, limit: int) -> list[tuple[Passage, float]]:
        """Best first, and only those that match by words or by meaning."""
        return self._scored(self._ranker.rank(query, limit))

    def relevant(self, *queries: str, limit: int = PASSAGES_PER_GOAL) -> list[Passage]:
        """What a prompt about these should show, best first."""
        return [passage for passage, _ in self._scored(self._ranker.relevant(queries, limit))]

    def first(self, count: int) -> list[Passage]:
        """The opening passages, for when nothing in particular is asked."""
        shards, size = [], 0
        for shard in sorted(self._shards, key=_PLACE):
            if size < count:
                shards.append(shard)
                size += shard.size
        return self._passages(shards)[:count]

    def around(self, passage: Passage, before: int = 1, after: int = 1) -> list[Passage]:
        """The passage with its neighbours in its source, in order."""
        shards = self._shards_of(passage.source_id)
        # A shard is full unless it is its source's last, so the neighbours are in this one or one beside it.
        later = bisect_right(shards, passage.start, key=_START)
        near = self._passages(shards[max(later - 2, 0) : later + 1])
        at = bisect_right(near, passage.start, key=_START) - 1
        return near[max(at - before, 0) : at + after + 1]

    def everything(self) -> list[Passage]:
        """In order. For sources that are known to be short."""
        return self._passages(sorted(self._shards, key=_PLACE))

    def stretch(self, source_id: str, start: int, end: int) -> list[Passage]:
        """The passages of one source that lie between these offsets, even in part, in order."""
        shards = self._shards_of(source_id)
        first = max(bisect_right(shards, start, key=_START) - 1, 0)
        passages = self._passages([shard for shard in shards[first:] if shard.start < end])
        return [passage for passage in passages if passage.end > start and passage.start < end]

    def count(self) -> int:
        return sum(shard.size for shard in self._shards)

    @property
    def notice(self) -> str:
        """Says so if the embedder gave no vector for a query."""
        return self._ranker.fault and f"This search went by words alone. {self._ranker.fault}"

    @cached_property
    def _shards(self) -> list[Listed]:
        return list_shards(Shard.objects.filter(text_id__in=self.sources.order_by().values("id")))

    @cached_property
    def _ranker(self) -> "Ranker":
        from knowledge.search.ranking import Ranker

        return Ranker(self._shards)

    def _shards_of(self, source_id: str) -> list[Listed]:
        text_id = UUID(source_id)
        return sorted((shard for shard in self._shards if shard.text_id == text_id), key=_START)

    def _read(self, texts: dict[int, UUID]) -> set[int]:
        """These shards, each given with its source. Gives those whose source was not deleted meanwhile."""
        if unread := texts.keys() - self._pieces.keys():
            self._pieces |= read_pieces(unread)
        if untitled := set(texts.values()) - self._titles.keys():
            self._titles.update(Source.objects.filter(id__in=untitled).values_list("id", "title"))
        return {shard_id for shard_id, pk in texts.items() if shard_id in self._pieces and pk in self._titles}

    def _passage(self, text_id: UUID, piece: Piece) -> Passage:
        return Passage.of(str(text_id), self._titles[text_id], piece)

    def _passages(self, shards: Sequence[Listed]) -> list[Passage]:
        read = self._read({shard.id: shard.text_id for shard in shards})
        present = (shard for shard in shards if shard.id in read)
        return [self._passage(shard.text_id, piece) for shard in present for piece in self._pieces[shard.id]]

    def _scored(self, hits: "Sequence[Hit]") -> list[tuple[Passage, float]]:
        read = self._read({hit.shard_id: hit.text_id for hit in hits})
        present = (hit for hit in hits if hit.shard_id in read)
        return [(self._passage(hit.text_id, self._pieces[hit.shard_id][hit.place]), hit.score) for hit in present]
