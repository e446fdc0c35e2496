"""Writes runs with their new step logs, events and usage, and rings once that is committed."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils import timezone

from engine.events import POINTERS, ChildChanged, StatusChanged, observers, split_event, timestamp
from engine.models import Run, StepExecutionLog
from engine.store.doorbell import Ring, doorbell
from engine.store.statements import Unwritten, save
from engine.store.usage import summed

# The lease is written by the database's clock, and the rest never change.
_NOT_WRITTEN = {"id", "owner", "kind", "workflow_version", "created_at", "lease_until", "parent", "parent_key", "root"}
_NOT_WRITTEN |= {"awaited", "news_told", "told"}  # The parent's to write.
_WRITTEN = [field.attname for field in Run._meta.concrete_fields if field.name not in _NOT_WRITTEN]
_NO_POINTERS = dict.fromkeys(POINTERS.values())


def append_log(run: Run, log: StepExecutionLog) -> None:
    """Number a step log. It is written with its run."""
    run.last_log += 1
    log.run_id, log.number = run.id, run.last_log
    run.new_logs.append(log)


def write_run(run: Run) -> None:
    """Inside the transaction that holds the run's lock."""
    write_runs([run], locked=True)


def write_runs(runs: Iterable[Run], *, locked: bool) -> list[Run]:
    """Gives those that were written.

    Runs that are not `locked` are committed together. One that has met a claim or a command since it was read is left
    out, and its instance is then ahead of the database.
    """
    database: Any = connections[DEFAULT_DB_ALIAS]
    batch = list(map(_gather, runs))
    news = [(each, observer) for each in batch for observer in observers if observer.wants(each.run, each.events)]
    # On PostgreSQL, `save` is one statement.
    needs_transaction = not locked and (news or database.vendor == "sqlite")
    with transaction.atomic() if needs_transaction else nullcontext():
        saved = save(database, batch, locked=locked)
        for changes, observer in news:
            if changes in saved:
                observer.tell(changes.run, changes.events)
        if rings := [_ring(changes) for changes in saved if changes.events]:
            database.on_commit(lambda: doorbell.ring(*rings))
    return [changes.run for changes in saved]


def _gather(run: Run) -> Unwritten:
    now, events, actor_id = timezone.now(), [], run.actor and run.actor.pk
    for event in run.outbox:
        run.last_seq += 1
        data, pointers = split_event(event)
        row = {"run_id": run.id, "seq": run.last_seq, "type": event.type, "at": now, "data": data, "actor_id": actor_id}
        events.append(row | _NO_POINTERS | pointers)
    values, written = vars(run), run.written
    columns = [name for name in _WRITTEN if written.get(name, ...) != values[name]]
    written.update({name: values[name] for name in columns})
    links = [{"run_id": run.id, "blob_id": blob_id} for blob_id in sorted(run.quoted_blobs)]
    changes = Unwritten(run, columns, list(map(vars, run.new_logs)), events, summed(run.charges), links)
    run.outbox, run.new_logs, run.charges, run.quoted_blobs = [], [], [], set()
    return changes


def _ring(changes: Unwritten) -> Ring:
    run = changes.run
    ring: Ring = {"run": str(run.id), "seq": run.last_seq}
    if moves := [row for row in changes.events if row["type"] == StatusChanged.type]:
        about: dict[str, Any] = {"run_id": ring["run"], "kind": run.kind, "title": run.title}
        about["parent_id"] = run.parent_id and str(run.parent_id)
        ring["owner"] = str(run.owner_id)
        ring["statuses"] = [
            {"seq": row["seq"], "type": row["type"], "at": timestamp(row["at"])} | row["data"] | about for row in moves
        ]
    elif any(row["type"] == ChildChanged.type for row in changes.events):
        ring["statuses"] = []  # Whoever waits for the run looks again.
    return ring
