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

from engine.runtime import threads
from engine.runtime.attempts import Attempt
from engine.runtime.claims import Claim, Turn
from engine.runtime.logs import current_run
from engine.store.commit import write_runs

MOST_AT_ONCE = 50

logger = logging.getLogger(__name__)


class SharedCommits:
    """Steps that finish while one batch is being written make the next, so none waits for company."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Claim, Attempt, asyncio.Future[Turn | None]]] = []
        self._writing: asyncio.Task[None] | None = None

    async def commit(self, claim: Claim, attempt: Attempt) -> Turn | None:
        """What to start next, if the step was committed and memory alone can tell."""
        loop = asyncio.get_running_loop()
        self._waiting.append((claim, attempt, answer := loop.create_future()))
        self._writing = writing = self._writing or loop.create_task(self._write_all(), context=Context())
        try:
            return await answer
        except asyncio.CancelledError:
            # The claim is the writer's until then.
            await asyncio.wait([writing])
            raise

    async def _write_all(self) -> None:
        while batch := self._waiting[:MOST_AT_ONCE]:
            del self._waiting[:MOST_AT_ONCE]
            try:
                turns = await threads.write(commit_together, [(claim, attempt) for claim, attempt, _ in batch])
            except Exception as error:
                logger.info("Committing steps one by one: %s", error, exc_info=not isinstance(error, DatabaseError))
                turns = [None] * len(batch)
            for (_, _, answer), turn in zip(batch, turns, strict=True):
                if not answer.cancelled():
                    answer.set_result(turn)
        self._writing = None


def _refuse(*_: Any) -> None:
    raise RuntimeError("This step needs the run's lock.")


def _logging_each(batch: list[tuple[Claim, Attempt]]) -> Iterator[tuple[Claim, Attempt]]:
    """What is logged during a run's turn carries its id. Afterwards, only a lone run's does."""
    for claim, attempt in batch:
        current_run.set(str(claim.run.id))
        yield claim, attempt
    if len(batch) > 1:
        current_run.set("")


def commit_together(batch: list[tuple[Claim, Attempt]]) -> list[Turn | None]:
    with connection.execute_wrapper(_refuse):
        recorded = [claim.run for claim, attempt in _logging_each(batch) if claim.record_unlocked(attempt)]
    written = {run.id for run in write_runs(recorded, locked=False)}
    return [claim.go_on_from(attempt) if claim.run.id in written else None for claim, attempt in _logging_each(batch)]
