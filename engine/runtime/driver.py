"""Drives one run on the event loop, from its claim to its release."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError

from engine.budget import Spend
from engine.caps import OverCap
from engine.llm.errors import ModelError
from engine.llm.types import Usage
from engine.process_log import current_run
from engine.runtime import threads
from engine.runtime.attempts import Attempt
from engine.runtime.cap_line import reserve_in_turn
from engine.runtime.leases import Agenda, Hold, Lease, LeaseLost
from engine.runtime.shared_commits import SharedCommits
from engine.store import family_budget
from engine.store.clock import clock

# A finished call is worth keeping through a database restart.
OUTAGE_SECONDS = 600
TRIES_AFTER_OTHER_ERRORS = 4
SHORTEST_REPLY = 16  # Tokens. OpenAI takes no lower limit.

T = TypeVar("T")
logger = logging.getLogger(__name__)


class DatabaseAway(Exception):
    """The driver lets go. Its lease runs out, and the run goes on from its last commit."""


async def _persist(transaction: Callable[[], T]) -> T:
    """Run it in a writer thread, again after a database error."""
    deadline, errors, others = time.monotonic() + OUTAGE_SECONDS, 0, 0
    while True:
        try:
            return await threads.write(transaction)
        except DatabaseError as error:
            errors += 1
            if not isinstance(error, OperationalError | InterfaceError):
                others += 1
                if others > TRIES_AFTER_OTHER_ERRORS:
                    raise
            elif time.monotonic() > deadline:
                raise DatabaseAway from error
            if errors == 1:
                logger.warning("Trying again after a database error: %s", error)
            await asyncio.sleep(min(0.05 * 2 ** min(errors, 6), 2))


def _is_independent(attempt: Attempt) -> bool:
    return attempt.step.independent and attempt.reply is not None and attempt.error is None


class Driver:
    def __init__(self, lease: Lease, shared: SharedCommits) -> None:
        self.lease, self.run_id, self.owner_id = lease, lease.run.id, lease.run.owner_id
        self._shared = shared
        self.poked = False
        self._draining = False
        self._stirred = asyncio.Event()
        self._flights: dict[str, tuple[Attempt, asyncio.Task[None]]] = {}
        self._reserved: dict[str, Spend] = {}
        self._held: dict[str, Hold] = {}
        self._in_line: set[str] = set()  # The calls that wait for the cap.
        self._too_short: dict[str, int] = {}  # The limit at which the cap cut a step's reply.
        self.calls: list[Attempt] = []  # Those that were let through, until they are committed.

    def poke(self) -> None:
        """The run's row may have changed."""
        self.poked = True
        self._stirred.set()

    def drain(self) -> None:
        """Start no more steps, and release the run when those in flight are committed."""
        self._draining = True
        self._stirred.set()

    async def drive(self) -> None:
        current_run.set(str(self.run_id))
        threads.current_owner.set(self.owner_id)
        try:
            await self._drive_or_fail()
        except LeaseLost:
            logger.info("Let go of a run that was cancelled, deleted or claimed elsewhere.")
        except (DatabaseAway, DatabaseError) as error:
            logger.warning("Let go of a run after a database error: %s", error.__cause__ or error)
        finally:
            for _, task in self._flights.values():
                task.cancel()
            await self._count_unrecorded()

    async def _count_unrecorded(self) -> None:
        if calling := [task for attempt, task in self._flights.values() if attempt.model]:
            # An aborted call says what it had used.
            await asyncio.wait(calling)
        for attempt in self.calls:
            if not attempt.committed and (attempt.usage or attempt.reservation):
                try:
                    await threads.write(self.lease.count_unrecorded, attempt)
                except DatabaseError as error:
                    logger.warning("Cannot count an aborted call: %s", error)

    async def _drive_or_fail(self) -> None:
        try:
            await self._drive()
        except (LeaseLost, DatabaseAway):
            raise
        except asyncio.CancelledError:
            await threads.write(self.lease.release)
        except Exception as error:
            logger.error("The run failed.", exc_info=not isinstance(error, ModelError))
            await _persist(partial(self.lease.release, error))

    async def _drive(self) -> None:
        while agenda := await self._commit_and_advance():
            self._agenda = agenda
            for key, (attempt, task) in self._flights.items():
                interrupted = attempt.model is not None and attempt.said < agenda.interrupted
                if key not in agenda.listed or interrupted or (key in self._in_line and self._is_overtaken(attempt)):
                    task.cancel()
            for attempt in agenda.start:
                task = asyncio.create_task(attempt.perform(self._reserve, self.lease.own_code))
                task.add_done_callback(lambda _: self._stirred.set())
                self._flights[attempt.step.key] = attempt, task
            timer = None
            if agenda.retry_at:
                delay = (agenda.retry_at - clock.now()).total_seconds() + 0.005
                timer = asyncio.get_running_loop().call_later(delay, self._stirred.set)
            await self._stirred.wait()
            if timer:
                timer.cancel()

    async def _commit_and_advance(self) -> Agenda | None:
        self._stirred.clear()
        check, self.poked = self.poked, False
        landed = [key for key, (_, task) in self._flights.items() if task.done()]
        finished = []
        for key in landed:
            attempt, task = self._flights.pop(key)
            # A task that is cancelled before it starts never runs its own handler.
            never_ran = task.cancelled() or (attempt.aborted and not attempt.sent)
            if not (never_ran or attempt.held_back):
                finished.append(attempt)
            if attempt.cut_by_cap and attempt.reservation:
                self._too_short[key] = attempt.reservation.output_tokens
            check |= never_ran
        agenda = None
        if len(finished) == 1 and not (check or self._draining or self._flights) and self.lease.may_share(finished[0]):
            agenda = await self._with_others(finished[0])
        if agenda is None:
            agenda = await self._alone([attempt for attempt in finished if not attempt.committed], check)
        for key in landed:
            self._reserved.pop(key, None)
        self.calls = [attempt for attempt in self.calls if not attempt.committed]
        return agenda

    async def _with_others(self, attempt: Attempt) -> Agenda | None:
        try:
            return await self._shared.commit(self.lease, attempt)
        except asyncio.CancelledError:
            # The process is stopping, and the reply is paid for.
            if not attempt.committed:
                await threads.write(self.lease.commit, attempt)
            raise

    async def _alone(self, finished: list[Attempt], check: bool) -> Agenda | None:
        """Commit them under the run's lock, and advance."""
        flying, held, draining = set(self._flights), dict(self._held), self._draining
        commits = [[each] for each in finished if not _is_independent(each)]
        if together := list(filter(_is_independent, finished)):
            commits.append(together)

        def in_one_hop() -> Agenda | None:
            while commits:
                self.lease.commit(*commits[0])
                del commits[0]
            return self.lease.advance(flying, held, check=check, draining=draining)

        while True:
            try:
                return await self.lease.own_code(_persist, in_one_hop)
            except (LeaseLost, DatabaseAway):
                raise
            except Exception as error:
                if not commits or commits[0][0].error is not None:
                    raise
                if len(commits[0]) > 1:
                    commits[:1] = [[each] for each in commits[0]]
                else:
                    # The step could not be saved. Record that as its failure, with the reply and its tokens.
                    commits[0][0].fail(error)

    def _is_overtaken(self, attempt: Attempt) -> bool:
        """Such a call must not wait for the cap: it would be sent long after a pause, or to a model since replaced."""
        commands, _ = self._agenda.stamp
        return self._draining or attempt.run.commands != commands

    async def _reserve(self, attempt: Attempt) -> bool:
        """A call starts if the budget covers its prompt beside the most that the run's other calls can spend, and the
        owner's cap covers all of it."""
        assert attempt.model and attempt.prompt
        agenda, key, model, prompt = self._agenda, attempt.step.key, attempt.model, attempt.prompt.tokens
        if attempt.said < agenda.said:  # A person spoke while its prompt was being made, so it is made again.
            return False
        least, others = Spend.on_call(model, Usage(prompt, 1)), list(self._reserved.values())
        if agenda.budget and not agenda.budget.covers([least, *others]):
            self._held[key] = Hold(agenda.stamp)
            return False
        self._reserved[key] = Spend.on_call(model, Usage(prompt, attempt.max_tokens))
        if attempt.run.parent_id or attempt.run.has_children:
            attempt.earmarked = True
            if not await _persist(partial(family_budget.earmark, attempt.run, key, least, others)):
                del self._reserved[key]
                self._held[key] = Hold(agenda.stamp)
                return False
        if agenda.capped and model.price != (0, 0):
            if self._is_overtaken(attempt):
                return False
            shortest = min(max(SHORTEST_REPLY, self._too_short.get(key, 0) + 1), attempt.max_tokens)
            self._in_line.add(key)
            try:
                reply = range(shortest, attempt.max_tokens + 1)
                attempt.reservation = await reserve_in_turn(attempt.run, model, prompt, reply)
            except OverCap as refusal:
                self._held[key] = Hold(agenda.stamp, str(refusal))
                return False
            finally:
                self._in_line.remove(key)
        self.calls.append(attempt)
        return True
