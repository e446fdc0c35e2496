"""Shards merged in memory, to be searched. Only those that this process does not hold yet are read."""

import threading
from collections.abc import Iterator, Sequence
from uuid import UUID

import numpy as np

from engine.text.search import Segment
from knowledge.models import Shard
from knowledge.search.kept import forget_deleted, keep, kept
from knowledge.search.listing import Listed
from knowledge.search.turns import lock_for

BLOCK_PASSAGES = 5_000  # Merging takes several times the memory of its result, so it is done in blocks.
SMALL_BLOCKS = 8  # Each addition makes a block, and each block slows a search, so more than these are merged.
ROWS_PER_QUERY = 500


class Block:
    def __init__(self, shard_ids: Sequence[int]) -> None:
        rows = list(_read(shard_ids, "words"))
        self.words = Segment(words for _, words in rows)
        firsts = np.cumsum(self.words.sizes) - self.words.sizes
        self.first_of = {shard_id: int(first) for (shard_id, _), first in zip(rows, firsts, strict=True)}
        # For each passage: its shard, and its place in it.
        self.shards = np.repeat(np.array(list(self.first_of), np.int64), self.words.sizes)
        self.places = np.arange(len(self.shards)) - np.repeat(firsts, self.words.sizes)
        self._embedded: set[int] = set()
        self._vectors = np.zeros((len(self.shards), 0), np.int8)
        self._norms = np.zeros(len(self.shards), np.float32)
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return self.words.nbytes + sum(array.nbytes for array in (self.shards, self.places, self._vectors, self._norms))

    def similarities(self, query: np.ndarray, embedded: dict[int, int]) -> np.ndarray:
        """The cosine of each passage, or NaN where it has no vector. `embedded` sizes each shard that has them."""
        with self._lock:
            if self._vectors.shape[1] != len(query):
                self._vectors = np.zeros((len(self.shards), len(query)), np.int8)
                self._norms[:], self._embedded = 0, set()
            if missing := sorted((self.first_of.keys() & embedded.keys()) - self._embedded):
                for shard_id, data in _read(missing, "vectors"):
                    first, size = self.first_of[shard_id], embedded[shard_id]
                    if len(data) == size * len(query):
                        self._vectors[first : first + size] = np.frombuffer(data, np.int8).reshape(size, -1)
                self._norms = np.sqrt(np.einsum("ij,ij->i", self._vectors, self._vectors, dtype=np.float32))
                self._embedded.update(missing)
            # Unlike `@`, einsum makes no copy of the vectors as floats.
            return np.einsum("ij,j->i", self._vectors, query) / np.where(self._norms > 0, self._norms, np.nan)


def blocks_of(index_id: UUID, shards: Sequence[Listed]) -> list[Block]:
    """Blocks that hold these shards of one index, once each, and perhaps others."""
    with lock_for("load", index_id):
        blocks = kept(index_id)
        if _missing(shards, blocks):
            # Replaced and deleted texts stay in their block, unwanted, until they are half of it.
            stored = list(Shard.objects.filter(index_id=index_id).values_list("id", flat=True))
            blocks = [block for block in blocks if 2 * np.isin(block.shards, stored).sum() > len(block.shards)]
            full = [block for block in blocks if len(block.shards) >= BLOCK_PASSAGES]
            if len(blocks) - len(full) >= SMALL_BLOCKS:
                blocks = full
            blocks += map(Block, _groups(_missing(shards, blocks)))
            forget_deleted()
        keep(index_id, blocks)
        return blocks


def _missing(shards: Sequence[Listed], blocks: Sequence[Block]) -> list[Listed]:
    held = {shard_id for block in blocks for shard_id in block.first_of}
    return [shard for shard in shards if shard.id not in held]


def _groups(shards: Sequence[Listed]) -> Iterator[list[int]]:
    group, size = [], 0
    for shard in shards:
        group.append(shard.id)
        if (size := size + shard.size) >= BLOCK_PASSAGES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _read(shard_ids: Sequence[int], column: str) -> Iterator[tuple[int, bytes]]:
    for start in range(0, len(shard_ids), ROWS_PER_QUERY):
        yield from Shard.objects.filter(id__in=shard_ids[start : start + ROWS_PER_QUERY]).values_list("id", column)
