"""A user's own texts, such as notes. Unlike a source, one may change: its owner then drops it and stores it anew."""

from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from knowledge.models import Shard
from knowledge.search.indexing import lock_index, store_shards
from knowledge.search.listing import list_shards, read_pieces
from knowledge.search.shards import NewShard, Piece
from knowledge.search.steady import steadily

# A shorter text is shown whole or not at all, so nobody looks for a passage in it by meaning.
LONG_CHARACTERS = 4_000


def store_texts(owner_id: UUID, made: Mapping[UUID, Sequence[NewShard]], long: Iterable[UUID] = ()) -> None:
    """In a transaction that holds the texts still. The `long` ones will get vectors."""
    index, long = lock_index(owner_id), set(long)
    shards = [
        Shard(index=index, text_id=pk, **new._replace(by_meaning=pk in long)._asdict())
        for pk in made
        for new in made[pk]
    ]
    store_shards(index, shards)


def drop_text(text_id: UUID) -> None:
    Shard.objects.filter(text_id=text_id).delete()


def matching_texts(owner_id: UUID, query: str) -> list[UUID]:
    """By the words of their best passage. Of equals, the newest comes first."""
    from knowledge.search.ranking import Ranker

    shards = Shard.objects.filter(index_id=owner_id)
    hits = steadily(shards, lambda: Ranker(list_shards(shards), by_meaning=False).rank(query))
    found = sorted(((hit.score, hit.text_id) for hit in hits), reverse=True)
    return list(dict.fromkeys(text_id for _, text_id in found))


def relevant_pieces(text_ids: Sequence[UUID], queries: Sequence[str], limit: int) -> dict[UUID, list[Piece]]:
    """Of each text, the passages that bear on the queries, by words and by meaning, best first. `limit` is for all."""
    from knowledge.search.ranking import Ranker

    shards = Shard.objects.filter(text_id__in=text_ids)

    def look() -> dict[UUID, list[Piece]]:
        found: dict[UUID, list[Piece]] = {text_id: [] for text_id in text_ids}
        hits = Ranker(list_shards(shards)).relevant(queries, limit)
        pieces = read_pieces(hit.shard_id for hit in hits)
        for hit in hits:
            if hit.shard_id in pieces and (piece := pieces[hit.shard_id][hit.place]).text:
                found[hit.text_id].append(piece)
        return found

    return steadily(shards, look)
