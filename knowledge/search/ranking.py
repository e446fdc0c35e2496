"""Ranks the passages of some shards by words and by meaning, and weighs the two together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, zip_longest
from typing import NamedTuple
from uuid import UUID

import numpy as np

from engine.caps import CapReserved
from engine.llm.errors import ModelError
from engine.text.search import scores
from knowledge.search.bills import open_bill
from knowledge.search.blocks import blocks_of
from knowledge.search.embedders import Embedded, embed, embedder_name
from knowledge.search.index import RELEVANT_SHARE
from knowledge.search.listing import Listed

# Cosines. The first is a match on its own. Unrelated texts reach the second too, so it counts only beside words.
CLEAR_SIMILARITY, FAINT_SIMILARITY = 0.25, 0.13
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

    def __init__(self, shards: Sequence[Listed], *, by_meaning: bool = True) -> None:
        self._shards = shards
        name = embedder_name() if by_meaning else ""
        self._embedded = {shard.id: shard.size for shard in self._shards if name and shard.embedder == name}
        self.fault = ""

    def rank(self, query: str, limit: int | None = None) -> list[Hit]:
        if not self._shards or not query.strip():
            return []
        with self._asking(query) as embedding:
            return self._rank(query, limit, embedding)

    def _rank(self, query: str, limit: int | None, embedding: Future[Embedded] | None) -> list[Hit]:
        by_index = defaultdict(list)
        for shard in self._shards:
            by_index[shard.index_id].append(shard)
        blocks = [block for index_id, shards in by_index.items() for block in blocks_of(index_id, shards)]
        shard_ids = np.concatenate([block.shards for block in blocks])
        places = np.concatenate([block.places for block in blocks])
        wanted = np.isin(shard_ids, [shard.id for shard in self._shards])
        total, shares = scores(query, [block.words for block in blocks], wanted)
        total /= total.max(initial=0) or 1
        relevant = total >= RELEVANT_SHARE
        if embedding and (vector := self._vector(embedding)) is not None:
            cosines = np.concatenate([block.similarities(vector, self._embedded) for block in blocks])
            total, relevant = _with_meaning(total, shares, np.where(wanted, cosines, np.nan))
        found = np.flatnonzero(total > 0)
        best_first = found[np.lexsort((places[found], shard_ids[found], -total[found]))]
        text_of = {shard.id: shard.text_id for shard in self._shards}
        return [
            Hit(text_of[int(shard_ids[at])], int(shard_ids[at]), int(places[at]), float(total[at]), bool(relevant[at]))
            for at in best_first[:limit]
        ]

    def relevant(self, queries: Iterable[str], limit: int) -> list[Hit]:
        """What bears on any of the queries. They take turns, so that a long one does not drown a short one."""
        found = [[hit for hit in self.rank(query, limit) if hit.is_relevant] for query in dict.fromkeys(queries)]
        turns: dict[tuple[int, int], Hit] = {}
        for hit in filter(None, chain.from_iterable(zip_longest(*found))):
            turns.setdefault((hit.shard_id, hit.place), hit)
        return list(turns.values())[:limit]

    @contextmanager
    def _asking(self, query: str) -> Iterator[Future[Embedded] | None]:
        """The query is embedded while the block ranks by words."""
        bill = None
        try:
            if self._embedded:
                bill = open_bill(self._shards[0].index_id, [query], seconds=QUERY_SECONDS * 3, wait=QUERY_SECONDS)
        except (ModelError, CapReserved) as error:
            self._embedded, self.fault = {}, str(error)
        if not self._embedded:
            yield None
            return
        embedding = _queries.submit(embed, [query])
        try:
            yield embedding
        finally:
            was_sent = not embedding.cancel()
            if bill and was_sent and not embedding.done():
                bill.settle(bill.estimate)
            elif bill:
                bill.settle(embedding.result().usage if was_sent and not embedding.exception() else None)

    def _vector(self, embedding: Future[Embedded]) -> np.ndarray | None:
        try:
            embedded = embedding.result(QUERY_SECONDS)
        except (ModelError, TimeoutError) as error:
            # Nor is it asked again for this search's other queries.
            self._embedded, self.fault = {}, str(error) or f"{embedder_name()} took over {QUERY_SECONDS} seconds."
            return None
        return embedded.vectors[0] if embedded.vectors[0].any() else None


def _with_meaning(words: np.ndarray, shares: np.ndarray, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each passage's score, and whether it is relevant. `words` is 1 for the best by words."""
    has_vector, cosines = ~np.isnan(cosines), np.nan_to_num(cosines).clip(0)
    best, least = float(cosines.max(initial=0)), CLEAR_SIMILARITY
    relevant = words >= RELEVANT_SHARE
    if best < FAINT_SIMILARITY:
        # Nothing is on the query's subject, so a passage that shares a word with it does so by chance.
        relevant &= ~has_vector | (shares >= 0.5)
    elif words.any():
        # A question in other words than its answer is near nothing, and what is nearest is still the best guess.
        least = min(least, SIMILAR_SHARE * best)
    relevant |= cosines >= max(least, SIMILAR_SHARE * best)
    # A passage with no vector, as yet or in this language, must not lose for that: its words stand in.
    meaning = np.where(has_vector, cosines / max(best, FAINT_SIMILARITY), words)
    # Words count as much as meaning if a passage has all of them, as for a name, and little if none has many.
    total = meaning + words * shares.max(initial=0) ** 2
    return total * ((words > 0) | (cosines >= least)), relevant
