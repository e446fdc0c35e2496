"""Stores passages and their words. An upload is indexed as it is added; any other source by a chore or a search."""

from collections.abc import Iterable, Mapping, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from engine.slow import in_turn, stop_if_abandoned
from knowledge.models import Batch, SearchIndex, Shard, Source
from knowledge.search.shards import APART_CHARACTERS, NewShard, Text, make_shards
from knowledge.search.turns import Rota, lock_for

PIECE_CHARACTERS = 2_000_000
PIECE_SOURCES = 500
SOURCE_FIELDS = ("text", "page_starts", "sections", "title")  # As a Text has them.

_rota = Rota()


def shards_for(owner_id: UUID, texts: Sequence[Text]) -> list[list[NewShard]]:
    """Slow, so call it outside any transaction. Each user has one process at a time for long texts."""
    if sum(len(text.text) for text in texts) <= APART_CHARACTERS:
        return make_shards(texts)
    with lock_for("cut", owner_id):
        return make_shards(texts, stop_if_abandoned)


def lock_index(owner_id: UUID, batch_id: UUID | None = None) -> SearchIndex:
    """The batch's index, or else the user's own, held until the transaction ends."""
    defaults = {"owner_id": owner_id, "batch_id": batch_id}
    return SearchIndex.objects.select_for_update(no_key=True).get_or_create(defaults, id=batch_id or owner_id)[0]


def store_shards(index: SearchIndex, shards: Iterable[Shard]) -> None:
    """Under the index's lock."""
    stored = index.shards.bulk_create(shards, batch_size=20)
    if index.embedded_by and any(shard.by_meaning for shard in stored):
        index.embedded_by = ""
        index.save(update_fields=["embedded_by"])


def store_sources(batch: Batch, made: Mapping[UUID, Sequence[NewShard]]) -> None:
    """Under the batch's lock."""
    index = lock_index(batch.owner_id, batch.id)
    store_shards(index, [Shard(index=index, text_id=pk, **shard._asdict()) for pk in made for shard in made[pk]])


def index_sources(sources: QuerySet[Source]) -> None:
    """Those that are not yet indexed. Slow if there are any, so call it outside any transaction."""
    waiting = sources.filter(has_passages=False).order_by()
    while batch_id := waiting.values_list("batch_id", flat=True).first():
        _index_some(batch_id, waiting)


def index_words() -> bool:
    waiting = Source.objects.filter(has_passages=False, batch__index_ahead=True)
    batch_id = _rota.choose(waiting.values_list("batch__owner_id", "batch_id").distinct())
    if batch_id:
        with in_turn():
            _index_some(batch_id, waiting)
    return bool(batch_id)


def _index_some(batch_id: UUID, waiting: QuerySet[Source]) -> None:
    waiting = waiting.filter(batch_id=batch_id).order_by("id")
    # Steps that start together do the work once. Two processes may both do it, and the first to finish stores it.
    with lock_for("index", batch_id):
        ids, size = [], 0
        for source_id, characters in waiting.values_list("id", "characters")[:PIECE_SOURCES]:
            if size < PIECE_CHARACTERS:
                ids.append(source_id)
                size += characters
        rows = list(waiting.filter(id__in=ids).values_list("id", "batch__owner_id", *SOURCE_FIELDS))
        if not rows:
            return
        made = shards_for(rows[0][1], [Text(*row[2:]) for row in rows])
        with transaction.atomic():
            if batch := Batch.objects.select_for_update(no_key=True).filter(id=batch_id).first():
                still = set(waiting.filter(id__in=ids).values_list("id", flat=True))
                store_sources(batch, {row[0]: new for row, new in zip(rows, made, strict=True) if row[0] in still})
                Source.objects.filter(id__in=still).update(has_passages=True)
                Batch.objects.filter(id=batch_id, index_ahead=False).update(index_ahead=True)
