"""A source's tables. They are made from its file when they are first wanted, and then kept."""

import json
from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from engine.blobs import pack, read_blobs, store_blobs
from engine.slow import Turns, in_turn
from engine.slow.apart import call_apart, turn_at
from knowledge import limits
from knowledge.models import QueryTable, Source

TRY_AGAIN_AFTER = timedelta(hours=1)
NO_FILE = "An earlier release kept only its text, and not its cells. Replace it with its file to query it."

# One for each user, so that steps that want the same tables make them once.
_makers = Turns(each=1, in_all=2)


class NoTables(Exception):
    """The message says why a source cannot be queried."""


def tables_of(source: Source, user_id: UUID) -> list[QueryTable]:
    if source.original_id is None:
        raise NoTables(NO_FILE)
    if not (tables := _stored(source)):
        with in_turn(), turn_at(_makers, user_id):
            tables = _stored(source) or _make(source)
    if tables[0].problem:
        raise NoTables(tables[0].problem)
    return tables


def _stored(source: Source) -> list[QueryTable]:
    """A failure may have come from a busy machine."""
    lapsed = {"rows": None, "created_at__lt": timezone.now() - TRY_AGAIN_AFTER}
    return list(QueryTable.objects.filter(source=source).exclude(**lapsed).order_by("id"))


def _make(source: Source) -> list[QueryTable]:
    from knowledge.queries.files import tables_as_json  # numpy is slow to import.

    assert source.original_id
    if not (data := read_blobs([source.original_id]).get(source.original_id)):
        raise NoTables("It was deleted.")
    make = partial(tables_as_json, data, source.format, source.encoding)
    answer = call_apart(make, limits.PARSE_MEMORY_BYTES, limits.PARSE_SECONDS)
    limit = f"{limits.PARSE_SECONDS} seconds and {limits.PARSE_MEMORY_BYTES // limits.MEGABYTE:,} MB of memory"
    problem = "It holds no table." if answer else f"Its cells could not be read within {limit}."
    return _keep(source, json.loads(answer or "[]"), problem)


def _keep(source: Source, made: Iterable[dict], problem: str) -> list[QueryTable]:
    packed = [(table, pack(table["rows"].encode())) for table in made]
    with transaction.atomic():
        held = Source.objects.select_for_update(of=["self"], no_key=True).filter(id=source.id)
        if not (owner_id := held.values_list("batch__owner_id", flat=True).first()):
            raise NoTables("It was deleted.")
        if tables := _stored(source):
            return tables
        QueryTable.objects.filter(source=source).delete()
        blobs = store_blobs(owner_id, [rows for _, rows in packed])
        tables = [
            QueryTable(source=source, suffix=table["suffix"], shape=table["shape"], rows_id=blobs[rows.sha256])
            for table, rows in packed
        ]
        return QueryTable.objects.bulk_create(tables or [QueryTable(source=source, problem=problem)])
