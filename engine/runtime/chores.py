"""Does the apps' chores in a process that drives runs. Each has a thread, so none holds up another."""

import asyncio
import logging
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection

from engine.caps import count_lost_calls
from engine.runtime.threads import Threads
from engine.store.news import tell_parents
from engine.workflow import CHORES, Chore

REST_SECONDS = 1

logger = logging.getLogger(__name__)


async def do_chores() -> None:
    """Until cancelled."""
    database: Any = connection
    own = [database.tend_space] if database.vendor == "sqlite" else []
    await asyncio.gather(*map(_repeat, [*CHORES, count_lost_calls, tell_parents, *own]))


async def _repeat(chore: Chore) -> None:
    thread, healthy = Threads(chore.__name__, 1), True
    while True:
        await asyncio.sleep(REST_SECONDS)
        try:
            while await thread(chore):
                pass
            healthy = True
        except Exception as error:
            # The supervisor reports an outage.
            if healthy and not isinstance(error, DatabaseError):
                logger.exception("The chore %s failed.", chore.__name__)
            healthy = False
