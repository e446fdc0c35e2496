"""Writes a locked run, its step logs and its events.

This is the one module with hand-written SQL: it runs for every step, and building these statements through the ORM
took longer than executing them.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.utils import timezone

from engine.events import POINTERS, StatusChanged, observers, split_event, timestamp
from engine.models import Event, Run, StepExecutionLog
from engine.store.doorbell import Ring, doorbell

# The lease is written by the database's clock, and the rest never change.
_NOT_WRITTEN = {"id", "owner", "kind", "workflow_version", "created_at", "lease_until"}


def _sqlite_time(moment: datetime) -> str:
    return moment.isoformat(" ").removesuffix("+00:00")


class _Columns:
    """Some fields of a model, and their values as the database driver takes them."""

    def __init__(self, fields: Sequence[Any]) -> None:
        self.names = [f'"{field.column}"' for field in fields]
        self.listed, self.slots = ", ".join(self.names), f"({', '.join(['%s'] * len(fields))})"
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
        self.run = [field.attname for field in Run._meta.concrete_fields if field.name not in _NOT_WRITTEN]
        self.log = _Columns(StepExecutionLog._meta.concrete_fields)
        self.event = _Columns([field for field in Event._meta.concrete_fields if not field.primary_key])
        self.postgres = connection.vendor == "postgresql"
        # On SQLite the transaction itself, begun IMMEDIATE, is the lock.
        for_update = " FOR NO KEY UPDATE" if self.postgres else ""
        self.lock = f"SELECT epoch, commands FROM {Run._meta.db_table} WHERE id = %s{for_update}"


_statements = cache(_Statements)

Statement = tuple[str, list[Any]]


def _inserts(model: type[models.Model], columns: _Columns, rows: list[dict[str, Any]]) -> Iterator[Statement]:
    for start in range(0, len(rows), 40):
        batch = rows[start : start + 40]
        sql = f"INSERT INTO {model._meta.db_table} ({columns.listed}) VALUES {', '.join([columns.slots] * len(batch))}"
        yield sql, [value for row in batch for value in columns.values(row)]


def _update(run: Run) -> Iterator[Statement]:
    """Only the columns that changed since this instance was last written."""
    sql = _statements()
    row, written = vars(run), run.written
    if changed := tuple([name for name in sql.run if written.get(name, ...) != row[name]]):
        written.update({name: row[name] for name in changed})
        update, columns = _update_of(changed)
        yield update, columns.values(row)


@lru_cache(maxsize=256)
def _update_of(names: tuple[str, ...]) -> tuple[str, _Columns]:
    columns = _Columns([Run._meta.get_field(name) for name in (*names, "id")])
    assignments = ", ".join(f"{name} = %s" for name in columns.names[:-1])
    return f"UPDATE {Run._meta.db_table} SET {assignments} WHERE id = %s", columns


def _cursor() -> Any:
    database: Any = connections[DEFAULT_DB_ALIAS]
    return database.prepared_cursor() if _statements().postgres else database.cursor()


def _execute(statements: list[Statement]) -> None:
    if _statements().postgres and 1 < len(statements) < 10:
        # One round trip.
        *first, (last, _) = statements
        steps = ", ".join([f"s{number} AS ({sql})" for number, (sql, _) in enumerate(first)])
        statements = [(f"WITH {steps} {last}", [value for _, values in statements for value in values])]
    with _cursor() as cursor:
        for sql, values in statements:
            cursor.execute(sql, values)


def lock(run_id: UUID) -> tuple[int, int] | None:
    """Take the run's lock. Gives its epoch and command counter, or None if it was deleted."""
    sql = _statements()
    with _cursor() as cursor:
        cursor.execute(sql.lock, sql.run_id.values({"id": run_id}))
        return cursor.fetchone()


def append_log(run: Run, log: StepExecutionLog) -> None:
    """Number a step log. It is written with its locked run."""
    run.last_log += 1
    log.run_id, log.number = run.id, run.last_log
    run.new_logs.append(log)


def write_run(run: Run) -> None:
    """Save a locked run with its new step logs and events, and ring once the transaction commits."""
    sql, now, events, statuses = _statements(), timezone.now(), [], []
    for event in run.outbox:
        run.last_seq += 1
        data, pointers = split_event(event)
        row = {"run_id": run.id, "seq": run.last_seq, "type": event.type, "at": now, "data": data}
        row["actor_id"] = run.actor and run.actor.pk
        events.append(row | dict.fromkeys(POINTERS.values()) | pointers)
        if isinstance(event, StatusChanged):
            about = {"run_id": str(run.id), "kind": run.kind, "title": run.title}
            statuses.append({"seq": run.last_seq, "type": event.type, "at": timestamp(now)} | data | about)
    logs = [vars(log) for log in run.new_logs]
    inserts = [*_inserts(StepExecutionLog, sql.log, logs), *_inserts(Event, sql.event, events), *run.charges]
    run.outbox, run.new_logs, run.charges = [], [], []
    _execute([*inserts, *_update(run)])
    if events:
        for observer in observers:
            observer(run, events)
        ring: Ring = {"run": str(run.id), "seq": run.last_seq}
        if statuses:
            ring["owner"], ring["statuses"] = str(run.owner_id), statuses
        transaction.on_commit(partial(doorbell.ring, ring))
