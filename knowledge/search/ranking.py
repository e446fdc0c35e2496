"""Ranks the passages of some shards by words and by meaning, and fuses the two by rank."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, zip_longest
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from engine.llm.errors import ModelError
from engine.text.search import scores
from knowledge.models import Shard
from knowledge.search.blocks import Listed, blocks_of
from knowledge.search.embedders import Embedded, embed, embedder_name
from knowledge.search.embedding import charge, require_funds
from knowledge.search.index import RELEVANT_SHARE
from knowledge.search.shards import Piece, unpack

RANK_DAMPING = 60  # The usual constant of reciprocal rank fusion.
# A cosine below this is no match, so that a search can still find nothing.
LEAST_SIMILARITY = 0.25
SIMILAR_SHARE = 0.7  # Of the best cosine, for a passage to be worth a place in a prompt.
QUERY_SECONDS = 10

_queries = ThreadPoolExecutor(8, "embed-query")


class Hit(NamedTuple):
    text_id: UUID
    shard_id: int
    place: int
    score: float
    is_relevant: bool  # It comes near the best, by words or by meaning.


class Ranker:
    """After a search, `fault` says why it went by words alone although there are vectors."""

    def __init__(self, shards: QuerySet[Shard], *, by_meaning: bool = True) -> None:
        self._shards = [Listed(*row) for row in shards.order_by("id").values_list(*Listed._fields)]
        name = embedder_name() if by_meaning else ""
        self._embedded = {shard.id: shard.size for shard in self._shards if name and shard.embedder == name}
        self.count = sum(shard.size for shard in self._shards)
        self.fault = ""

    def rank(self, query: str, limit: int) -> list[Hit]:
        if not self._shards or not query.strip():
            return []
        embedding = self._ask(query)
        by_index = defaultdict(list)
        for shard in self._shards:
            by_index[shard.index_id].append(shard)
        blocks = [block for index_id, shards in by_index.items() for block in blocks_of(index_id, shards)]
        shard_ids = np.concatenate([block.shards for block in blocks])
        places = np.concatenate([block.places for block in blocks])
        wanted = np.isin(shard_ids, [shard.id for shard in self._shards])

        def best_first(values: np.ndarray) -> np.ndarray:
            found = np.flatnonzero(values > 0)
            return found[np.lexsort((places[found], shard_ids[found], -values[found]))]

        def by_rank(values: np.ndarray) -> np.ndarray:
            order, shares = best_first(values), np.zeros(len(values))
            shares[order] = 1 / (RANK_DAMPING + 1 + np.arange(len(order)))
            return shares

        total = scores(query, [block.words for block in blocks], wanted)
        relevant = total >= max(total.max(initial=0) * RELEVANT_SHARE, 1e-9)
        if embedding and (vector := self._vector(embedding)) is not None:
            cosines = np.concatenate([block.similarities(vector, self._embedded) for block in blocks])
            similar = np.where(wanted & (cosines >= LEAST_SIMILARITY), cosines, 0)
            relevant |= similar >= max(similar.max(initial=0) * SIMILAR_SHARE, LEAST_SIMILARITY)
            # A passage with no vector, as yet or in this language, must not lose for that: its words count twice.
            by_words = by_rank(total)
            total = by_words + np.where(np.isnan(cosines), by_words, by_rank(similar))
        text_of = {shard.id: shard.text_id for shard in self._shards}
        return [
            Hit(text_of[int(shard_ids[at])], int(shard_ids[at]), int(places[at]), float(total[at]), bool(relevant[at]))
            for at in best_first(total)[: max(limit, 0)]
        ]

    def relevant(self, queries: Iterable[str], limit: int) -> list[Hit]:
        """What bears on any of the queries. They take turns, so that a long one does not drown a short one."""
        found = [[hit for hit in self.rank(query, limit) if hit.is_relevant] for query in dict.fromkeys(queries)]
        turns: dict[tuple[int, int], Hit] = {}
        for hit in filter(None, chain.from_iterable(zip_longest(*found))):
            turns.setdefault((hit.shard_id, hit.place), hit)
        return list(turns.values())[:limit]

    def _ask(self, query: str) -> Future[Embedded] | None:
        if not self._embedded:
            return None
        try:
            require_funds(self._shards[0].index_id)
        except ModelError as error:
            self._embedded, self.fault = {}, str(error)
            return None
        return _queries.submit(embed, [query])

    def _vector(self, embedding: Future[Embedded]) -> np.ndarray | None:
        try:
            embedded = embedding.result(QUERY_SECONDS)
        except (ModelError, TimeoutError) as error:
            embedding.cancel()
            # Nor is it asked again for this search's other queries.
            self._embedded, self.fault = {}, str(error) or f"{embedder_name()} took over {QUERY_SECONDS} seconds."
            return None
        charge(self._shards[0].index_id, embedded)
        return embedded.vectors[0] if embedded.vectors[0].any() else None


def read(hits: Sequence[Hit]) -> list[tuple[Hit, Piece]]:
    """Each hit with its passage. One whose text was deleted meanwhile is left out."""
    rows = Shard.objects.filter(id__in={hit.shard_id for hit in hits}).values_list("id", "passages")
    shards = {shard_id: unpack(passages) for shard_id, passages in rows}
    return [(hit, shards[hit.shard_id][hit.place]) for hit in hits if hit.shard_id in shards]
