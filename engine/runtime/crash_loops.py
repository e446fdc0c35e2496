"""Finds the run that keeps killing its process, and spares the runs that only died with it.

A process that dies takes all its runs down, so lost leases alone prove nothing. A run that has lost a few with no
commit between them is a suspect. From then on a death counts against it only if its own code was running: suspects
take turns at that, and each one's count is raised for as long as its turn lasts. Waiting for a model never counts.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import UUID

from django.db import Error as DatabaseError

from engine.models import Run
from engine.runtime import threads

SUSPECT_CRASHES = 3
MAX_CRASHES = 6

_turn = asyncio.Lock()


@asynccontextmanager
async def watch(run_id: UUID, epoch: int, crashes: int) -> AsyncIterator[None]:
    """If the process dies inside the block, the run is left with one crash more."""
    # A commit sets the count to 0, and that must stand.
    suspect = Run.objects.filter(id=run_id, epoch=epoch, crashes__gte=crashes)

    def count(value: int) -> None:
        suspect.update(crashes=value)

    async with _turn:
        try:
            with suppress(DatabaseError):
                await threads.write(count, crashes + 1)
            yield
        finally:
            with suppress(DatabaseError):
                await threads.write(count, crashes)
