"""Whether search by meaning is ready, and a way for a step to wait until it is."""

import asyncio
import time
from dataclasses import dataclass
from uuid import UUID

from channels.db import database_sync_to_async
from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from knowledge.models import Batch, SearchIndex, Shard, Source
from knowledge.search.embedders import embedder_name

WAIT_SECONDS = 600
WAIT_FAILURES = 3
POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Readiness:
    indexed: bool  # Nothing is being prepared: it is done, or off, or cannot be done.
    progress: float
    notice: str | None  # Why search does not go by meaning, or not wholly.
    failures: int

    @property
    def embedder(self) -> str | None:
        return embedder_name() or None


def _being_embedded() -> QuerySet[SearchIndex]:
    if name := embedder_name():
        return SearchIndex.objects.exclude(embedded_by=name).filter(needs_operator=False)
    return SearchIndex.objects.none()


def _without_passages(batch: UUID | OuterRef) -> QuerySet[Source]:
    return Source.objects.filter(batch=batch, has_passages=False)


def with_indexed(batches: QuerySet[Batch]) -> QuerySet[Batch]:
    """Each with `indexed`."""
    batch = OuterRef("pk")
    return batches.annotate(indexed=~Q(Exists(_without_passages(batch)) | Exists(_being_embedded().filter(id=batch))))


def is_indexed(index_id: UUID) -> bool:
    """Of a batch, or of a user's own texts."""
    return not (_being_embedded().filter(id=index_id).exists() or _without_passages(index_id).exists())


def readiness_of(index_id: UUID) -> Readiness:
    indexed, name = is_indexed(index_id), embedder_name()
    index = SearchIndex.objects.filter(id=index_id).first() or SearchIndex(embedded_by=name)
    if not name:
        notice = "Search goes by words alone: search by meaning is switched off on this server."
        return Readiness(indexed, float(indexed), notice, 0)
    if indexed and index.embedded_by == name:
        return Readiness(True, 1, None, 0)
    if not indexed and Batch.objects.filter(id=index_id, index_ahead=False).exists():
        return Readiness(False, 0, "Search by meaning is prepared when this batch is first searched.", index.failures)
    sizes = Shard.objects.filter(index_id=index_id, by_meaning=True).aggregate(
        all=Sum("size", default=0), done=Sum("size", filter=Q(embedder=name), default=0)
    )
    progress = min(sizes["done"] * 100 // max(sizes["all"], 1), 99) / 100
    if index.error:
        notice = f"{'Part of the search' if sizes['done'] else 'Search'} goes by words alone. {index.error}"
    else:
        notice = f"Search by meaning is being prepared, and is {progress:.0%} done. The rest is searched by words."
    return Readiness(indexed, progress, notice, index.failures)


async def wait_until_indexed(*index_ids: UUID) -> str:
    """For `Work`. Gives nothing, or why the run goes on with less than a whole search by meaning."""
    deadline, notices = time.monotonic() + WAIT_SECONDS, []
    look = database_sync_to_async(readiness_of, thread_sensitive=False)
    unasked = Batch.objects.filter(id__in=index_ids, index_ahead=False)
    await database_sync_to_async(
        lambda: unasked.exists() and unasked.update(index_ahead=True), thread_sensitive=False
    )()
    for index_id in index_ids:
        pause = POLL_SECONDS
        while not (state := await look(index_id)).indexed and state.failures < WAIT_FAILURES:
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(pause)
            pause = min(pause * 1.2, 2)
        if state.embedder and state.notice:
            notices.append(state.notice)
    return " ".join(dict.fromkeys(notices))
