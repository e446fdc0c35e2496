"""The shards that a search is over. Their rows are listed once, and their passages are read when they are wanted."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from knowledge.models import Shard
from knowledge.search.shards import Piece, unpack


class Listed(NamedTuple):
    """A shard's row, without its contents."""

    id: int
    index_id: UUID
    text_id: UUID
    start: int
    size: int
    embedder: str


def list_shards(shards: QuerySet[Shard]) -> list[Listed]:
    return sorted(map(Listed._make, shards.values_list(*Listed._fields)))


def read_pieces(shard_ids: Iterable[int]) -> dict[int, list[Piece]]:
    """A shard whose text was deleted meanwhile is left out."""
    rows = Shard.objects.filter(id__in=set(shard_ids)).values_list("id", "passages")
    return {shard_id: unpack(passages) for shard_id, passages in rows}
