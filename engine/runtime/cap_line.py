"""Where a process's calls wait while others hold their owner's cap. Only the first in each line asks the database."""

import asyncio
from contextlib import suppress
from functools import partial
from uuid import UUID
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import Error as DatabaseError

from engine.caps import CapReserved, OverCap, reserve, settle
from engine.llm.specs import ModelSpec
from engine.models import Reservation, Run
from engine.runtime import threads

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.01, 0.25

_lines: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()


async def reserve_in_turn(run: Run, model: ModelSpec, prompt: int, reply: range) -> Reservation | None:
    """As `reserve`, but it waits for the calls in flight. If it is cancelled, nothing stays reserved."""
    ask = partial(reserve, run.owner_id, run.id, model, prompt, reply, settings.LEASE_SECONDS)
    wait = FIRST_WAIT_SECONDS
    async with _lines.setdefault(run.owner_id, asyncio.Lock()):
        while True:
            asking = asyncio.ensure_future(threads.write(ask))
            try:
                return await asyncio.shield(asking)
            except CapReserved:
                await asyncio.sleep(wait)
                wait = min(wait * 2, LONGEST_WAIT_SECONDS)
            except asyncio.CancelledError:
                await asyncio.shield(_give_back(asking, model))
                raise


async def _give_back(asking: asyncio.Future[Reservation | None], model: ModelSpec) -> None:
    with suppress(CapReserved, OverCap, DatabaseError):
        if unused := await asking:
            await threads.write(settle, unused.owner_id, unused.subject_id, model, None, unused)
