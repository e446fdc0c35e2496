"""The threads that touch the database for the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, Error, connections

from engine.process_log import current_run
from engine.slow import Turns, abandoned, in_turn

T = TypeVar("T")

PREPARING_FOR_A_USER = 1

_SQLITE = "sqlite" in settings.DATABASES[DEFAULT_DB_ALIAS]["ENGINE"]

# Whose run this task drives.
current_owner: ContextVar[UUID | None] = ContextVar("current_owner", default=None)


class Threads:
    """A fixed pool. With `lasting`, each thread keeps its connection; SQLite always does, as reconnecting costs 4×."""

    def __init__(self, name: str, count: int, *, lasting: bool = False) -> None:
        self._lasting = lasting or _SQLITE
        self._pool = ThreadPoolExecutor(count, name)

    async def __call__(self, function: Callable[..., T], *args: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(
            self._pool, self._run, current_run.get(), function, args
        )

    def _run(self, run_id: str, function: Callable[..., T], args: tuple[Any, ...]) -> T:
        current_run.set(run_id)
        keep = self._lasting
        try:
            return function(*args)
        except Error:
            keep = False
            raise
        finally:
            if not keep:
                connections[DEFAULT_DB_ALIAS].close()


class SharedThreads(Threads):
    """For the apps' code, which may be slow. Owners take turns, and a cancelled caller tells its function to stop."""

    def __init__(self, name: str, turns: Turns) -> None:
        super().__init__(name, turns.in_all)
        self._turns = turns

    async def __call__(self, function: Callable[..., T], *args: Any) -> T:
        owner_id, given_up = current_owner.get(), threading.Event()

        def run() -> T:
            abandoned.set(given_up)
            with in_turn():
                return function(*args)

        ticket = self._turns.ask(owner_id)
        try:
            if not ticket.done():
                await asyncio.wrap_future(ticket)
            job = self._pool.submit(self._run, current_run.get(), run, ())
        except BaseException:
            self._turns.leave(owner_id, ticket)
            raise
        # The turn lasts as long as the thread is taken, which may be longer than anyone waits for it.
        job.add_done_callback(lambda _: self._turns.leave(owner_id, ticket))
        try:
            return await asyncio.wrap_future(job)
        finally:
            given_up.set()


# SQLite takes one writer at a time, and more threads would only queue for it.
write = Threads("write", 1 if _SQLITE else 3, lasting=True)
# Apart from the rest, so that leases are renewed however busy those are.
poll = Threads("poll", 1, lasting=True)
# Quick reads for live streams.
read = Threads("read", 2)
# The apps' own code: preparing prompts and checking replies. It mostly holds the interpreter, so a second thread would
# gain its user little, and take time from every other user.
work = SharedThreads("work", Turns(each=PREPARING_FOR_A_USER))
# `Work`, which may take minutes.
slow = SharedThreads("slow", Turns())
