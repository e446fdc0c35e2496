"""Searches stored sources."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar
from uuid import UUID

from django.db.models import QuerySet

from knowledge.models import Batch, Shard, Source
from knowledge.search.index import PASSAGES_PER_GOAL, Passage
from knowledge.search.indexing import index_sources
from knowledge.search.shards import Piece, unpack
from knowledge.search.steady import steadily

if TYPE_CHECKING:
    from knowledge.search.ranking import Hit, Ranker

T = TypeVar("T")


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
    """Over any set of sources. Get one from `searching`."""

    def __init__(self, sources: QuerySet[Source]) -> None:
        index_sources(sources)
        self.sources = sources
        self._shards = Shard.objects.filter(text_id__in=sources.order_by().values("id"))

    def within(self, source_id: str) -> "Search":
        return Search(self.sources.filter(id=source_id))

    def search(self, query: str, limit: int) -> list[tuple[Passage, float]]:
        """Best first, and only those that match by words or by meaning."""
        return _passages(self._ranker.rank(query, limit))

    def relevant(self, *queries: str, limit: int = PASSAGES_PER_GOAL) -> list[Passage]:
        """What a prompt about these should show, best first."""
        return [passage for passage, _ in _passages(self._ranker.relevant(queries, limit))]

    def first(self, count: int) -> list[Passage]:
        """The opening passages, for when nothing in particular is asked."""
        found: list[tuple[UUID, Piece]] = []
        for shard_id in self._shards.order_by("text_id", "start").values_list("id", flat=True)[:count]:
            if len(found) < count:
                found += _pieces(Shard.objects.filter(id=shard_id))
        return list(filter(None, _titled(found[:count])))

    def around(self, passage: Passage, before: int = 1, after: int = 1) -> list[Passage]:
        """The passage with its neighbours in its source, in order."""
        shards = Shard.objects.filter(text_id=passage.source_id)
        # A shard is full unless it is its source's last, so the neighbours are in this one or one beside it.
        earlier = shards.filter(start__lte=passage.start).order_by("-start").values_list("id", flat=True)[:2]
        later = shards.filter(start__gt=passage.start).order_by("start").values_list("id", flat=True)[:1]
        pieces = [piece for _, piece in _pieces(Shard.objects.filter(id__in=[*earlier, *later]))]
        at = sum(piece.start <= passage.start for piece in pieces) - 1
        near = pieces[max(at - before, 0) : at + after + 1]
        return [Passage.of(passage.source_id, passage.source_title, piece) for piece in near]

    def everything(self) -> list[Passage]:
        """In order. For sources that are known to be short."""
        return list(filter(None, _titled(sorted(_pieces(self._shards), key=lambda row: row[0]))))

    def stretch(self, source_id: str, start: int, end: int) -> list[Passage]:
        """The passages of one source that lie between these offsets, even in part, in order."""
        shards = Shard.objects.filter(text_id=source_id)
        first = shards.filter(start__lte=start).order_by("start").values_list("start", flat=True).last() or 0
        pieces = _pieces(shards.filter(start__gte=first, start__lt=end))
        return list(filter(None, _titled([row for row in pieces if row[1].end > start and row[1].start < end])))

    def count(self) -> int:
        return sum(self._shards.values_list("size", flat=True))

    @property
    def notice(self) -> str:
        """Says so if the embedder gave no vector for a query."""
        return self._ranker.fault and f"This search went by words alone. {self._ranker.fault}"

    @cached_property
    def _ranker(self) -> "Ranker":
        from knowledge.search.ranking import Ranker

        return Ranker(self._shards)


def _pieces(shards: QuerySet[Shard]) -> list[tuple[UUID, Piece]]:
    rows = shards.order_by("start").values_list("text_id", "passages")
    return [(text_id, piece) for text_id, passages in rows for piece in unpack(passages)]


def _titled(pieces: Sequence[tuple[UUID, Piece]]) -> list[Passage | None]:
    """None for a source that was deleted meanwhile."""
    titles = dict(Source.objects.filter(id__in={pk for pk, _ in pieces}).values_list("id", "title"))
    return [Passage.of(str(pk), titles[pk], piece) if pk in titles else None for pk, piece in pieces]


def _passages(hits: "Sequence[Hit]") -> list[tuple[Passage, float]]:
    from knowledge.search.ranking import read

    found = read(hits)
    passages = _titled([(hit.text_id, piece) for hit, piece in found])
    return [(passage, hit.score) for passage, (hit, _) in zip(passages, found, strict=True) if passage]
