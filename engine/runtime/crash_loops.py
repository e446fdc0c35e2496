"""Finds the run that keeps killing its process, and spares the runs that only died with it.

A process that dies takes all its runs down, so lost leases alone prove nothing. A run that has lost a few with no
commit between them is a suspect. From then on a death counts against it only if its own code was running: suspects
take turns at that, and each one's count is raised while its code runs. Waiting for a model or a thread never counts.

A process that something else keeps killing is always young, and a young one spends its time on the runs that it has
just taken over. So a run that has been blamed gets its next turn only once the process has lived a while without it.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar
from uuid import UUID

from django.db import Error as DatabaseError

from engine.models import Run

SUSPECT_CRASHES = 3
MAX_CRASHES = 6
QUIET_SECONDS = 5  # How long the process must have lived, for each death that counted against the suspect.

T = TypeVar("T")
InThread = Callable[[Callable[[], T]], Awaitable[T]]

_turn = asyncio.Lock()
_born = time.monotonic()


async def watched(run_id: UUID, epoch: int, crashes: int, in_thread: InThread[T], function: Callable[[], T]) -> T:
    """If the process dies inside the function, the run is left with one crash more."""
    # A commit sets the count to 0, and that must stand.
    suspect = Run.objects.filter(id=run_id, epoch=epoch, crashes__gte=crashes)

    def count(value: int) -> None:
        with suppress(DatabaseError):
            suspect.update(crashes=value)

    def counted() -> T:
        count(crashes + 1)
        try:
            return function()
        finally:
            count(crashes)

    await asyncio.sleep(_born + QUIET_SECONDS * (crashes - SUSPECT_CRASHES) - time.monotonic())
    async with _turn:
        return await in_thread(counted)
