"""Finds the run that keeps killing its process, and spares the runs that only died with it.

A process that dies takes all its runs down, so lost leases alone prove nothing. A run that has lost a few with no
commit between them is a suspect. From then on a death counts against it only if its own code was running: suspects
take turns at that, and each one's count is raised for as long as its turn lasts. Waiting for a model never counts.

A process that something else keeps killing is always young, and a young one spends its time on the runs that it has
just taken over. So a run that has been blamed gets its next turn only once the process has lived a while without it.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import UUID

from django.db import Error as DatabaseError

from engine.models import Run
from engine.runtime import threads

SUSPECT_CRASHES = 3
MAX_CRASHES = 6
QUIET_SECONDS = 5  # How long the process must have lived, for each death that counted against the suspect.

_turn = asyncio.Lock()
_born = time.monotonic()


@asynccontextmanager
async def watch(run_id: UUID, epoch: int, crashes: int) -> AsyncIterator[None]:
    """If the process dies inside the block, the run is left with one crash more."""
    # A commit sets the count to 0, and that must stand.
    suspect = Run.objects.filter(id=run_id, epoch=epoch, crashes__gte=crashes)

    def count(value: int) -> None:
        suspect.update(crashes=value)

    await asyncio.sleep(_born + QUIET_SECONDS * (crashes - SUSPECT_CRASHES) - time.monotonic())
    async with _turn:
        try:
            with suppress(DatabaseError):
                await threads.write(count, crashes + 1)
            yield
        finally:
            with suppress(DatabaseError):
                await threads.write(count, crashes)
