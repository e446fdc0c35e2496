"""Gives stored passages their vectors, a piece at a time, so that a restart loses one piece at most."""

import logging
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from engine.caps import CapReserved
from engine.llm.errors import ModelError, TryAgain
from engine.models import MonthlyUsage
from engine.slow import in_turn
from knowledge.models import SearchIndex, Shard
from knowledge.search.bills import open_bill
from knowledge.search.embedders import embed, embedder_name
from knowledge.search.shards import unpack
from knowledge.search.turns import Rota

if TYPE_CHECKING:
    import numpy as np

PIECE_PASSAGES = 100  # Or one shard, which may hold more.
CLAIM_SECONDS = 60  # After these another process may take the piece. If both finish, it was only paid for twice.
LONGEST_WAIT_SECONDS = 300

logger = logging.getLogger(__name__)
_rota = Rota()


def embed_passages() -> bool:
    if not (name := embedder_name()):
        return False
    _start_afresh()
    due = SearchIndex.objects.exclude(embedded_by=name).filter(due_at__lte=Now())
    index_id = _rota.choose(due.order_by("due_at").values_list("owner_id", "id"))
    if index_id and due.filter(id=index_id).update(due_at=Now() + timedelta(seconds=CLAIM_SECONDS)):
        with in_turn():
            _embed_piece(index_id, name)
    return bool(index_id)


def unembedded(index_id: UUID) -> QuerySet[Shard]:
    return Shard.objects.filter(index_id=index_id, by_meaning=True).exclude(embedder=embedder_name())


def usage_of(owner_id: UUID, index_id: UUID) -> dict[str, float | None]:
    rows = list(MonthlyUsage.objects.filter(owner_id=owner_id, subject_id=index_id))
    return {
        "calls": sum(row.calls for row in rows),
        "input_tokens": sum(row.input_tokens for row in rows),
        "cost": round(sum(row.cost for row in rows), 8) if all(row.cost for row in rows) else None,
    }


@cache
def _start_afresh() -> None:
    """Once in each process: whoever claimed a piece may have been killed, and what failed may have been mended."""
    SearchIndex.objects.filter(due_at__gt=Now()).update(due_at=Now(), failures=0, error="", needs_operator=False)


def _embed_piece(index_id: UUID, name: str) -> None:
    ids: list[int] = []
    size = 0
    for shard_id, count in unembedded(index_id).order_by("id").values_list("id", "size")[:PIECE_PASSAGES]:
        if ids and size + count > PIECE_PASSAGES:
            break
        ids.append(shard_id)
        size += count
    rows = Shard.objects.filter(id__in=ids).order_by("id").values_list("id", "passages")
    shards = {pk: unpack(data) for pk, data in rows}
    texts = [piece.searched for pieces in shards.values() for piece in pieces]
    try:
        vectors = _vectors(index_id, texts) if texts else None
    except CapReserved:
        SearchIndex.objects.filter(id=index_id).update(due_at=Now() + timedelta(seconds=1))
        return None
    except ModelError as error:
        return _fail(index_id, error)

    with transaction.atomic():
        # Locked, so that no shard is added between the look for more and the word that there are none.
        index = SearchIndex.objects.filter(id=index_id)
        if not index.select_for_update(no_key=True).first():
            return None
        if vectors is not None:
            for shard_id, pieces in shards.items():
                Shard.objects.filter(id=shard_id).update(embedder=name, vectors=vectors[: len(pieces)].tobytes())
                vectors = vectors[len(pieces) :]
        embedded_by = "" if unembedded(index_id).exists() else name
        index.update(embedded_by=embedded_by, due_at=Now(), failures=0, error="", needs_operator=False)
    return None


def _vectors(index_id: UUID, texts: list[str]) -> "np.ndarray":
    """A byte for each number. Only a vector's direction counts, so each is scaled to fill the range."""
    import numpy as np

    from engine.llm.embeddings import CALL_SECONDS, TEXTS_PER_CALL

    parts: list[np.ndarray] = []
    for start in range(0, len(texts), TEXTS_PER_CALL):
        some, usage = texts[start : start + TEXTS_PER_CALL], None
        # Once a call is paid for, the rest of its piece is worth waiting for.
        wait = CLAIM_SECONDS / 2 if parts else 0
        bill = open_bill(index_id, some, seconds=CALL_SECONDS + 10, wait=wait, is_large=True)
        try:
            embedded = embed(some)
            usage = embedded.usage
        finally:
            if bill:
                bill.settle(usage)
        parts.append(embedded.vectors)
    vectors = np.concatenate(parts)
    return (vectors / abs(vectors).max(axis=1, keepdims=True).clip(min=1e-12) * 127).round().astype("int8")


def _fail(index_id: UUID, error: ModelError) -> None:
    index = SearchIndex.objects.filter(id=index_id)
    failures = index.values_list("failures", flat=True).first() or 0
    if not failures:
        logger.warning("Search goes by words alone for now. %s", error)
    wait: float = LONGEST_WAIT_SECONDS
    if isinstance(error, TryAgain):
        wait = min(error.after or settings.RETRY_SECONDS * 2 ** min(failures, 20), wait)
    index.update(
        embedded_by="",
        due_at=Now() + timedelta(seconds=wait),
        failures=failures + 1,
        error=str(error),
        needs_operator=not isinstance(error, TryAgain),
    )
