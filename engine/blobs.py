"""Content stored once per owner, by hash."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, OuterRef

from engine.models import Blob

T = TypeVar("T")

# PostgreSQL counts a transaction as idle while a statement is on its way to it.
LARGE_BYTES = 8 * 2**20
LARGE_IDLE_SECONDS = 300

_TABLE = Blob._meta.db_table


@dataclass(frozen=True)
class Packed:
    sha256: str
    size: int
    compressed: bytes


def pack(content: bytes) -> Packed:
    """Hash and compress. For much content, do this before the transaction: SQLite has one writer."""
    return Packed(hashlib.sha256(content).hexdigest(), len(content), zlib.compress(content, 3))


def store_blobs(owner_id: UUID, contents: Iterable[Packed]) -> dict[str, int]:
    """Blob ids by hash. Call it inside the transaction that points at them, or they may be swept."""
    _guard(owner_id, "pg_advisory_xact_lock_shared")
    wanted = {content.sha256: content for content in contents}
    ids: dict[str, int] = {}
    # Sorted, so that two transactions that insert the same blobs cannot deadlock.
    for hashes in _batches(sorted(wanted)):
        found = _find(owner_id, hashes)
        if new := [wanted[sha256] for sha256 in hashes if sha256 not in found]:
            _insert(owner_id, new)
            found = _find(owner_id, hashes)
        ids |= found
    return ids


def _find(owner_id: UUID, hashes: Sequence[str]) -> dict[str, int]:
    """By hand, as most steps store a text, and the ORM takes longer to build this than the database to run it."""
    slots = _slots(hashes)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT sha256, id FROM {_TABLE} WHERE owner_id = %s AND sha256 IN ({slots})", [owner_id.hex, *hashes]
        )
        return dict(cursor.fetchall())


def _insert(owner_id: UUID, contents: list[Packed]) -> None:
    if connection.vendor == "postgresql" and sum(len(content.compressed) for content in contents) > LARGE_BYTES:
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{LARGE_IDLE_SECONDS}s'")
    sql = f"INSERT INTO {_TABLE} (owner_id, sha256, size, compressed) VALUES (%s, %s, %s, %s)"
    with _cursor() as cursor:
        rows = [(owner_id.hex, content.sha256, content.size, content.compressed) for content in contents]
        cursor.executemany(f"{sql} ON CONFLICT DO NOTHING", rows)


def read_blobs(ids: Iterable[int]) -> dict[int, bytes]:
    contents: dict[int, bytes] = {}
    for batch in _batches(list(set(ids))):
        with _cursor() as cursor:
            cursor.execute(f"SELECT id, size, compressed FROM {_TABLE} WHERE id IN ({_slots(batch)})", list(batch))
            contents |= {blob_id: zlib.decompress(compressed, bufsize=size) for blob_id, size, compressed in cursor}
    return contents


def _slots(values: Sequence[Any]) -> str:
    return ", ".join(["%s"] * len(values))


def _cursor() -> Any:
    """The ORM would send bytes to PostgreSQL as hexadecimal text, at ten times their size in memory."""
    database: Any = connection
    return database.prepared_cursor(binary=True) if database.vendor == "postgresql" else database.cursor()


@transaction.atomic
def sweep_blobs(owner_id: UUID) -> None:
    """Delete the owner's blobs that no foreign key points at. Call it last in a transaction that deletes."""
    _guard(owner_id, "pg_advisory_xact_lock")
    unused = Blob.objects.filter(owner_id=owner_id)
    for relation in Blob._meta.get_fields(include_hidden=True):
        if relation.auto_created and not relation.concrete:
            users = relation.related_model._base_manager  # type: ignore[union-attr]
            unused = unused.exclude(Exists(users.filter(**{relation.remote_field.name: OuterRef("pk")})))  # type: ignore[union-attr]
    for batch in _batches(list(unused.values_list("id", flat=True))):
        Blob.objects.filter(id__in=batch).only("id").delete()


def _guard(owner_id: UUID, function: str) -> None:
    # A sweep must not take a blob that another transaction has found and is about to point at.
    # On SQLite, transactions never overlap.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [owner_id.int % 2**63])


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + 500] for start in range(0, len(items), 500))
