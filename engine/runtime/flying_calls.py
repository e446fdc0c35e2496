"""Records the calls in flight that no cap has reserved, so that they are counted if this process dies.

No step waits for it: once a second, all the calls that have begun are noted, and those that have ended are dropped.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable
from uuid import UUID

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction

from engine import caps
from engine.models import Reservation
from engine.runtime import threads
from engine.runtime.attempts import Attempt

EVERY_SECONDS = 1

logger = logging.getLogger(__name__)


class FlyingCalls:
    """Each is a reservation of no dollars, with the id that its step log will have."""

    def __init__(self, calls: Callable[[], Iterable[Attempt]]) -> None:
        self._calls = calls
        self._written: set[UUID] = set()
        self._tried: set[UUID] = set()  # Those too whose commit may have lost only its answer.

    async def keep_up(self) -> None:
        """Until cancelled."""
        while True:
            await asyncio.sleep(EVERY_SECONDS)
            await self.write()

    async def write(self) -> None:
        flying = {call.log.id: call for call in self._calls() if call.sent and not (call.reservation or call.committed)}
        begun = [call for log_id, call in flying.items() if log_id not in self._written]
        ended = self._tried - flying.keys()
        self._tried.update(flying)
        try:
            if begun or ended:
                await threads.write(_replace, ended, begun)
            self._written, self._tried = set(flying), set(flying)
            if flying:
                await threads.poll(caps.renew, list(flying))
        except DatabaseError as error:
            logger.debug("Cannot note the calls in flight: %s", error)  # The supervisor reports an outage.


def _row_of(call: Attempt) -> Reservation:
    assert call.model and call.prompt
    row = caps.reservation_of(call.run.owner_id, call.run.id, call.model, call.prompt.tokens, settings.LEASE_SECONDS)
    row.id = call.log.id
    return row


def _replace(ended: set[UUID], begun: list[Attempt]) -> None:
    if ended:
        with transaction.atomic():
            Reservation.objects.filter(id__in=ended).exclude(until=None).delete()
            for counted_as_lost in Reservation.objects.filter(id__in=ended):
                caps.release(counted_as_lost)
    # Apart, since it waits for a user who is being deleted, and their deletion for the rows above.
    Reservation.objects.bulk_create(map(_row_of, begun), ignore_conflicts=True)
