"""One per process that drives runs. It alone starts drivers, renews their leases, and sweeps for runs that are due."""

import asyncio
import logging
from collections import Counter
from contextvars import Context
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from engine import caps
from engine.models import Reservation, Run, Status
from engine.runtime import threads
from engine.runtime.attempts import Attempt
from engine.runtime.chores import do_chores
from engine.runtime.driver import Driver
from engine.runtime.flying_calls import FlyingCalls
from engine.runtime.intake import OWNERS_SHARE, due, take_due
from engine.runtime.leases import Lease, extend_leases
from engine.runtime.shared_commits import SharedCommits
from engine.store import wake
from engine.store.clock import clock

POLL_SECONDS = 1
# While runs wait for room, freed places are left this long to gather into one batch.
GATHER_SECONDS = 0.1

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._drivers: dict[UUID, tuple[Driver, asyncio.Task[None]]] = {}
        self._owners: Counter[UUID] = Counter()
        self._shared = SharedCommits()
        self._flying = FlyingCalls(self._calls)
        self._draining = False
        self._backlog = False
        self._taking = False  # A claim is under way, and will itself say whether more is waiting.
        self._gathering: asyncio.TimerHandle | None = None
        self._woken: set[UUID] = set()
        self._due = asyncio.Event()

    def start(self, *, alone: bool) -> None:
        """`alone` says that no other process drives runs, so any lease is a dead process's."""
        self._loop = asyncio.get_running_loop()
        self._watching = self._loop.create_task(self._watch(alone), context=Context())
        self._claiming = self._loop.create_task(self._claim_when_due(), context=Context())
        self._chores = self._loop.create_task(do_chores(), context=Context())
        self._noting = self._loop.create_task(self._flying.keep_up(), context=Context())
        wake.listeners.append(self._wake_from_thread)

    async def drain(self, seconds: float) -> None:
        """Give the calls in flight so long to finish, then release every run."""
        self._draining = True
        self._chores.cancel()
        wake.listeners.remove(self._wake_from_thread)
        for driver, _ in self._drivers.values():
            driver.drain()
        # A batch that is being claimed has to be handed back too.
        self._due.set()
        await asyncio.wait([self._claiming], timeout=1)
        if tasks := [task for _, task in self._drivers.values()]:
            _, late = await asyncio.wait(tasks, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.wait(tasks, timeout=5)
        self._watching.cancel()
        self._noting.cancel()
        await asyncio.wait([self._loop.create_task(self._flying.write())], timeout=1)

    def _calls(self) -> list[Attempt]:
        return [call for driver, _ in self._drivers.values() for call in driver.calls]

    def wake(self, run_id: UUID, owner_id: UUID) -> None:
        if entry := self._drivers.get(run_id):
            entry[0].poke()
        elif len(self._drivers) >= self._capacity and self._owners[owner_id] >= OWNERS_SHARE:
            self._backlog = True
        else:
            self._woken.add(run_id)
            self._due.set()

    async def _claim_when_due(self) -> None:
        while await self._due.wait() and not self._draining:
            self._due.clear()
            self._woken.clear()
            room, self._taking = self._capacity - len(self._drivers), True
            try:
                intake = await threads.write(take_due, room, set(self._drivers), self._owners.copy())
            except Exception as error:
                # The next sweep asks again.
                logger.warning("Cannot claim runs: %s", error, exc_info=not isinstance(error, DatabaseError))
                continue
            finally:
                self._taking = False
            for lease in intake.leases:
                self._drive(lease)
            for run_id in intake.driven:
                if entry := self._drivers.get(run_id):
                    entry[0].poke()
                else:
                    self._due.set()
            self._backlog = intake.more or room <= 0
            if intake.more and intake.leases:
                self._due.set()

    def _drive(self, lease: Lease) -> None:
        driver = Driver(lease, self._shared)
        task = self._loop.create_task(driver.drive(), context=Context())
        task.add_done_callback(lambda _: self._forget(driver))
        self._drivers[driver.run_id] = driver, task
        self._owners[driver.owner_id] += 1
        # A command may have come since the claim's commit.
        if driver.run_id in self._woken:
            driver.poke()
        if self._draining:
            driver.drain()

    def _wake_from_thread(self, run_id: UUID, owner_id: UUID, at: datetime | None) -> None:
        delay = (at - clock.now()).total_seconds() + 0.005 if at else 0
        # A fresh context: the caller's ties database work to a request that is about to end.
        if delay <= 0:
            self._loop.call_soon_threadsafe(self.wake, run_id, owner_id, context=Context())
        elif delay < 60:
            self._loop.call_soon_threadsafe(
                self._loop.call_later, delay, self.wake, run_id, owner_id, context=Context()
            )

    def _forget(self, driver: Driver) -> None:
        del self._drivers[driver.run_id]
        self._owners -= Counter([driver.owner_id])
        if driver.poked:
            # The wake-up came as the driver let go.
            self.wake(driver.run_id, driver.owner_id)
        if self._backlog and not self._gathering:
            self._gathering = self._loop.call_later(GATHER_SECONDS, self._gathered)

    def _gathered(self) -> None:
        self._gathering = None
        if self._taking:
            self._gathering = self._loop.call_later(GATHER_SECONDS, self._gathered)
        elif self._backlog:
            self._due.set()

    async def _watch(self, alone: bool) -> None:
        healthy = True
        while True:
            try:
                if alone:
                    await threads.poll(_expire_leases)
                    alone = False
                await self._poll()
                if not self._taking and await threads.poll(Run.objects.filter(due()).exists) and not self._taking:
                    self._due.set()
                healthy = True
            except Exception as error:
                if healthy:
                    logger.warning("Cannot poll for runs: %s", error, exc_info=not isinstance(error, DatabaseError))
                healthy = False
            await asyncio.sleep(POLL_SECONDS)

    async def _poll(self) -> None:
        leases = {run_id: driver.lease for run_id, (driver, _) in self._drivers.items()}
        if not leases:
            return
        if reservations := [call.reservation.id for call in self._calls() if call.reservation]:
            await threads.poll(caps.renew, reservations)
        commands = await threads.poll(_renew, {run_id: lease.epoch for run_id, lease in leases.items()})
        for run_id, lease in leases.items():
            if commands.get(run_id) != lease.run.commands and (entry := self._drivers.get(run_id)):
                entry[0].poke()


def _expire_leases() -> None:
    past = Now() - timedelta(seconds=1)
    Run.objects.filter(status=Status.RUNNING).update(lease_until=past)
    Reservation.objects.exclude(until=None).update(until=past)


def _renew(epochs: dict[UUID, int]) -> dict[UUID, int]:
    """Extend the leases that are a third spent. Gives the command counter of each run that is still ours."""
    soon = Now() + timedelta(seconds=settings.LEASE_SECONDS * 2 / 3)
    running = Run.objects.filter(status=Status.RUNNING, id__in=epochs)
    rows = running.annotate(is_fresh=Q(lease_until__gte=soon)).values("id", "epoch", "commands", "is_fresh")
    ours = [row for row in rows if row["epoch"] == epochs[row["id"]]]
    if ageing := [row["id"] for row in ours if not row["is_fresh"]]:
        with transaction.atomic():
            # One run that a frozen process has locked must not cost the others their leases.
            free = Run.objects.select_for_update(no_key=True, skip_locked=True).filter(id__in=ageing)
            extend_leases(list(free.values_list("id", flat=True)))
    return {row["id"]: row["commands"] for row in ours}
