"""Writes a locked run, its step logs and its events.

This is the one module with hand-written SQL: it runs for every step, and building these statements through the ORM
took longer than executing them.
"""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.utils import timezone

from engine.doorbell import Ring, doorbell
from engine.events import POINTERS, StatusChanged, split_event, timestamp
from engine.models import Event, Run, StepExecutionLog

# The lease is written by the database's clock, and the rest never change.
_NOT_WRITTEN = {"id", "owner", "kind", "workflow_version", "created_at", "lease_until"}


def _sqlite_time(moment: datetime) -> str:
    return str(moment.replace(tzinfo=None))


class _Columns:
    """Some fields of a model, and their values as the database driver takes them."""

    def __init__(self, fields: Sequence[Any]) -> None:
        self.names = [f'"{field.column}"' for field in fields]
        self._readers = [(field.attname, self._adapter(field)) for field in fields]

    @staticmethod
    def _adapter(field: Any) -> Callable[[Any], Any] | None:
        field = field.target_field if field.is_relation else field
        if isinstance(field, models.JSONField):
            return json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        if isinstance(field, models.CharField):
            return str
        if connection.vendor == "sqlite" and isinstance(field, models.UUIDField):
            return lambda value: value.hex
        if connection.vendor == "sqlite" and isinstance(field, models.DateTimeField):
            return _sqlite_time
        return None

    def values(self, row: dict[str, Any]) -> list[Any]:
        return [
            value if (value := row[name]) is None or adapt is None else adapt(value) for name, adapt in self._readers
        ]


class _Statements:
    def __init__(self) -> None:
        self.run_id = _Columns([Run._meta.pk])
        self.run = _Columns([field for field in Run._meta.concrete_fields if field.name not in _NOT_WRITTEN])
        self.log = _Columns(StepExecutionLog._meta.concrete_fields)
        self.event = _Columns([field for field in Event._meta.concrete_fields if not field.primary_key])
        # On SQLite the transaction itself, begun IMMEDIATE, is the lock.
        for_update = " FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
        self.lock = f"SELECT epoch, commands FROM {Run._meta.db_table} WHERE id = %s{for_update}"
        assignments = ", ".join(f"{name} = %s" for name in self.run.names)
        self.update_run = f"UPDATE {Run._meta.db_table} SET {assignments} WHERE id = %s"


_statements = cache(_Statements)


@cache
def _insert(model: type[models.Model], columns: _Columns, count: int) -> str:
    row = f"({', '.join(['%s'] * len(columns.names))})"
    return f"INSERT INTO {model._meta.db_table} ({', '.join(columns.names)}) VALUES {', '.join([row] * count)}"


def lock(run_id: UUID) -> tuple[int, int] | None:
    """Take the run's lock. Gives its epoch and command counter, or None if it was deleted."""
    sql = _statements()
    with connection.cursor() as cursor:
        cursor.execute(sql.lock, sql.run_id.values({"id": run_id}))
        return cursor.fetchone()


def write_log(run: Run, log: StepExecutionLog) -> None:
    """Append a step log to a locked run."""
    run.last_log += 1
    log.run_id, log.number = run.id, run.last_log
    sql = _statements()
    with connection.cursor() as cursor:
        cursor.execute(_insert(StepExecutionLog, sql.log, 1), sql.log.values(vars(log)))
    log._state.adding = False


def write_run(run: Run) -> None:
    """Save a locked run with the events it has emitted, and ring once the transaction commits."""
    sql, now, rows, statuses = _statements(), timezone.now(), [], []
    for event in run.outbox:
        run.last_seq += 1
        data, pointers = split_event(event)
        row = {"run_id": run.id, "seq": run.last_seq, "type": event.type, "at": now, "data": data}
        rows.append(sql.event.values(row | dict.fromkeys(POINTERS.values()) | pointers))
        if isinstance(event, StatusChanged):
            about = {"run_id": str(run.id), "kind": run.kind, "title": run.title}
            statuses.append({"seq": run.last_seq, "type": event.type, "at": timestamp(now)} | data | about)
    run.outbox.clear()
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        for start in range(0, len(rows), 50):
            batch = rows[start : start + 50]
            cursor.execute(_insert(Event, sql.event, len(batch)), [value for row in batch for value in row])
        cursor.execute(sql.update_run, sql.run.values(vars(run)) + sql.run_id.values(vars(run)))
    if rows:
        ring: Ring = {"run": str(run.id), "seq": run.last_seq}
        if statuses:
            ring["owner"], ring["statuses"] = str(run.owner_id), statuses
        transaction.on_commit(partial(doorbell.ring, ring))
