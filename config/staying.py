"""A server that a terminal command started stays for the next command, but does no work that nobody follows."""

import asyncio
import signal
import time

from django.conf import settings

from engine.models import BUSY, Run
from engine.runtime import threads
from loopwright.local import ADDRESS_FILE, is_used, stay_seconds

LOOK_SECONDS = 0.2


async def leave_when_unwanted() -> None:
    used_at, longest = time.monotonic(), stay_seconds()
    while (settings.HOME / ADDRESS_FILE).exists():  # A command removes it to have other settings.
        if is_used(settings.HOME):
            used_at = time.monotonic()
        elif time.monotonic() - used_at > longest or await _works_unfollowed():
            break
        await asyncio.sleep(LOOK_SECONDS)
    signal.raise_signal(signal.SIGTERM)


async def _works_unfollowed() -> bool:
    # A command may have come, and started that run, during the query.
    return await threads.poll(Run.objects.filter(status__in=BUSY).exists) and not is_used(settings.HOME)
