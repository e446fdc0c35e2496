"""The threads that touch the database for the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, Error, connections

from engine.runtime.logs import current_run

T = TypeVar("T")

_SQLITE = "sqlite" in settings.DATABASES[DEFAULT_DB_ALIAS]["ENGINE"]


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


# SQLite takes one writer at a time, and more threads would only queue for it.
write = Threads("write", 1 if _SQLITE else 3, lasting=True)
# Apart from the rest, so that leases are renewed however busy those are.
poll = Threads("poll", 1, lasting=True)
# Housekeeping, which may wait on the database without holding up a lease or a step.
tidy = Threads("tidy", 1)
# Quick reads for live streams.
read = Threads("read", 2)
# The apps' own code: preparing prompts and checking replies.
work = Threads("work", 6)
# `Work`, which may take minutes.
slow = Threads("slow", 6)
