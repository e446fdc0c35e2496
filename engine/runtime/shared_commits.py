"""Commits the steps of many runs at once: one turn of a writer thread, one statement on PostgreSQL, and one flush.

It is only a short cut. A step that it does not commit, for whatever reason, is committed by its driver under the lock.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextvars import Context
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection

from engine.process_log import current_run
from engine.runtime import threads
from engine.runtime.attempts import Attempt
from engine.runtime.leases import Agenda, Lease
from engine.store.commit import write_runs

MOST_AT_ONCE = 50

logger = logging.getLogger(__name__)


class SharedCommits:
    """Steps that finish while one batch is being written make the next, so none waits for company."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Lease, Attempt, asyncio.Future[Agenda | None]]] = []
        self._writing: asyncio.Task[None] | None = None

    async def commit(self, lease: Lease, attempt: Attempt) -> Agenda | None:
        """What to start next, if the step was committed and memory alone can tell."""
        loop = asyncio.get_running_loop()
        self._waiting.append((lease, attempt, answer := loop.create_future()))
        self._writing = writing = self._writing or loop.create_task(self._write_all(), context=Context())
        try:
            return await answer
        except asyncio.CancelledError:
            # The lease is the writer's until then.
            await asyncio.wait([writing])
            raise

    async def _write_all(self) -> None:
        while batch := self._waiting[:MOST_AT_ONCE]:
            del self._waiting[:MOST_AT_ONCE]
            try:
                agendas = await threads.write(commit_together, [(lease, attempt) for lease, attempt, _ in batch])
            except Exception as error:
                logger.info("Committing steps one by one: %s", error, exc_info=not isinstance(error, DatabaseError))
                agendas = [None] * len(batch)
            for (_, _, answer), agenda in zip(batch, agendas, strict=True):
                if not answer.cancelled():
                    answer.set_result(agenda)
        self._writing = None


def _refuse(*_: Any) -> None:
    raise RuntimeError("This step needs the run's lock.")


def _logging_each(batch: list[tuple[Lease, Attempt]]) -> Iterator[tuple[Lease, Attempt]]:
    """What is logged during a run's turn carries its id. Afterwards, only a lone run's does."""
    for lease, attempt in batch:
        current_run.set(str(lease.run.id))
        yield lease, attempt
    if len(batch) > 1:
        current_run.set("")


def commit_together(batch: list[tuple[Lease, Attempt]]) -> list[Agenda | None]:
    with connection.execute_wrapper(_refuse):
        recorded = [lease.run for lease, attempt in _logging_each(batch) if lease.record_unlocked(attempt)]
    written = {run.id for run in write_runs(recorded, locked=False)}
    return [lease.go_on_from(attempt) if lease.run.id in written else None for lease, attempt in _logging_each(batch)]
