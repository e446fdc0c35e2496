"""The SQL that saves what runs have gathered: their step logs, events, usage and own columns.

It is hand-written because it runs for every step, and building it through the ORM took longer than executing it.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, lru_cache
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models

from engine.models import Event, MonthlyUsage, PromptBlob, Run, StepExecutionLog
from engine.store.usage import ADDED_UP

Row = dict[str, Any]  # By column.

RUNS = Run._meta.db_table


@dataclass(eq=False)
class Unwritten:
    run: Run
    columns: list[str]  # Those of the run that are to be written.
    logs: list[Row]
    events: list[Row]
    charges: list[Row]
    links: list[Row]  # To the blobs that its new prompts quote.


def _hex(value: UUID | str) -> str:
    return (value if isinstance(value, UUID) else UUID(value)).hex


def _float_in_json(value: float) -> str:
    """As text, since JSON has no infinity."""
    return repr(float(value))


def _sqlite_time(moment: datetime) -> str:
    return moment.isoformat(" ").removesuffix("+00:00")


_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class _Columns:
    """Some fields of a model, and their values as the database takes them."""

    def __init__(self, fields: Sequence[Any], *, sqlite: bool) -> None:
        self.names = [field.column for field in fields]
        self.listed = ", ".join(f'"{name}"' for name in self.names)
        self._adapters = [(field.column, adapt) for field in fields if (adapt := self._adapter(field, sqlite))]

    @staticmethod
    def _adapter(field: Any, sqlite: bool) -> Callable[[Any], Any] | None:
        field = field.target_field if field.is_relation else field
        match field:
            case models.UUIDField():
                return _hex
            case models.DateTimeField():
                return _sqlite_time if sqlite else datetime.isoformat
            case models.DateField():
                return date.isoformat
            case models.JSONField():
                return _as_json if sqlite else None
            case models.FloatField():
                return float if sqlite else _float_in_json
            case models.BooleanField():
                return bool
            case models.IntegerField():
                return int
        return str

    def of(self, row: Row) -> Row:
        values = {name: row[name] for name in self.names}
        for name, adapt in self._adapters:
            if (value := values[name]) is not None:
                values[name] = adapt(value)
        return values


@dataclass(frozen=True, eq=False)
class _Insert:
    part: str  # Of `Unwritten`.
    table: str
    columns: _Columns
    run_column: str
    ending: str


@cache
def _inserts(sqlite: bool) -> list[_Insert]:
    def insert(part: str, model: type[models.Model], run_column: str = "run_id", ending: str = "") -> _Insert:
        fields = [field for field in model._meta.concrete_fields if not isinstance(field, models.AutoField)]
        return _Insert(part, model._meta.db_table, _Columns(fields, sqlite=sqlite), run_column, ending)

    return [
        insert("logs", StepExecutionLog),
        insert("events", Event),
        insert("charges", MonthlyUsage, "subject_id", ADDED_UP),
        insert("links", PromptBlob, ending="ON CONFLICT DO NOTHING"),
    ]


@lru_cache(maxsize=256)
def _run_columns(names: tuple[str, ...], sqlite: bool) -> _Columns:
    return _Columns([Run._meta.get_field(name) for name in names], sqlite=sqlite)


def lock(run_id: UUID) -> tuple[int, int] | None:
    """Take the run's lock. Gives its epoch and command counter, or None if it was deleted."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    # On SQLite the transaction itself, begun IMMEDIATE, is the lock.
    sqlite = database.vendor == "sqlite"
    with database.cursor() if sqlite else database.prepared_cursor() as cursor:
        for_update = "" if sqlite else " FOR NO KEY UPDATE"
        cursor.execute(f"SELECT epoch, commands FROM {RUNS} WHERE id = %s{for_update}", [run_id.hex])
        return cursor.fetchone()


def save(database: Any, batch: list[Unwritten], *, locked: bool) -> list[Unwritten]:
    """Gives those that were saved. PostgreSQL gets one statement, and SQLite needs a transaction.

    A run that the caller has not locked is left out if another has, or if its epoch or command counter has moved.
    """
    if database.vendor == "sqlite":
        with database.cursor() as cursor:
            return _save_on_sqlite(cursor, batch, locked)
    with database.prepared_cursor() as cursor:
        return _save_on_postgresql(cursor, batch, locked)


def _save_on_sqlite(cursor: Any, batch: list[Unwritten], locked: bool) -> list[Unwritten]:
    saved, guards = [], ("id",) if locked else ("id", "epoch", "commands")
    for changes in batch:
        if names := changes.columns:
            row = vars(changes.run)
            values = [*_run_columns(tuple(names), True).of(row).values(), *_run_columns(guards, True).of(row).values()]
            assignments, where = ", ".join([f'"{name}" = %s' for name in names]), " = %s AND ".join(guards)
            cursor.execute(f"UPDATE {RUNS} SET {assignments} WHERE {where} = %s", values)
            if cursor.rowcount:
                saved.append(changes)
    for insert in _inserts(True):
        columns = insert.columns
        if rows := [[*columns.of(row).values()] for changes in saved for row in getattr(changes, insert.part)]:
            slots = ", ".join(["%s"] * len(columns.names))
            cursor.executemany(f"INSERT INTO {insert.table} ({columns.listed}) VALUES ({slots}) {insert.ending}", rows)
    return saved


def _save_on_postgresql(cursor: Any, batch: list[Unwritten], locked: bool) -> list[Unwritten]:
    """Each table's rows travel as one JSON value, so a batch of any size has the same statement and plan."""
    if not (names := tuple(sorted({name for changes in batch for name in changes.columns}))):
        return []
    columns = _run_columns(("id", "epoch", "commands", *names), False)
    tables, inserts = [[columns.of(vars(changes.run)) for changes in batch]], []
    for insert in _inserts(False):
        if rows := [insert.columns.of(row) for changes in batch for row in getattr(changes, insert.part)]:
            tables.append(rows)
            inserts.append(insert)
    cursor.execute(_statement(names, tuple(inserts), locked), list(map(_as_json, tables)))
    saved = {run_id for (run_id,) in cursor.fetchall()}
    return [changes for changes in batch if changes.run.id in saved]


@lru_cache(maxsize=256)
def _statement(names: tuple[str, ...], inserts: tuple[_Insert, ...], locked: bool) -> str:
    def among(rows: str) -> str:
        # As an array, since the planner takes any JSON for 100 rows, and would scan the table for them.
        return f"= ANY(ARRAY(SELECT id FROM {rows}))"

    held = "SELECT id FROM given"
    if not locked:
        held = (
            f"SELECT run.id FROM {RUNS} run JOIN given USING (id, epoch, commands) "
            f"WHERE run.id {among('given')} FOR NO KEY UPDATE OF run SKIP LOCKED"
        )
    steps = [f"given AS (SELECT * FROM json_populate_recordset(NULL::{RUNS}, %s))", f"held AS ({held})"]
    for insert in inserts:
        listed, rows = insert.columns.listed, f"json_populate_recordset(NULL::{insert.table}, %s)"
        steps.append(
            f"{insert.part} AS (INSERT INTO {insert.table} ({listed}) SELECT {listed} FROM {rows} "
            f"WHERE {insert.run_column} {among('held')} {insert.ending})"
        )
    assignments = ", ".join(f'"{name}" = given."{name}"' for name in names)
    return (
        f"WITH {', '.join(steps)} UPDATE {RUNS} run SET {assignments} FROM given "
        f"WHERE run.id = given.id AND run.id {among('held')} RETURNING run.id"
    )
