"""A driver's hold on one run: everything that it does in the database. One thread at a time calls these."""

import logging
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now

from engine import caps
from engine.budget import Spend, remaining
from engine.conversation.last_word import last_word
from engine.models import Outcome, PauseReason, PendingStep, Run, Status, StepExecutionLog
from engine.runtime import outcomes
from engine.runtime.attempts import Attempt
from engine.runtime.children import Children
from engine.runtime.crash_loops import MAX_CRASHES, SUSPECT_CRASHES, InThread, watched
from engine.runtime.pace import Pace
from engine.steering import Remark, remarks_to
from engine.store import family_budget
from engine.store.clock import clock
from engine.store.commit import write_run, write_runs
from engine.store.gates import open_gate
from engine.store.statements import lock
from engine.store.states import On, move
from engine.store.stored_prompts import needs_blobs, store_texts
from engine.workflow import Ask, End, Next, Pause, Step, Workflow, load_workflow

KNOWN_BLOBS = 200  # Texts of earlier prompts that are kept in memory, to spare looking them up.

T = TypeVar("T")
logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The run was cancelled, deleted or claimed by another process."""


@dataclass(frozen=True)
class Hold:
    """A step that the budget or the cap refused."""

    stamp: tuple[int, int]  # The agenda's.
    cause: str = ""  # The cap's.


@dataclass(frozen=True)
class Agenda:
    """What the driver should do now."""

    start: list[Attempt]
    listed: Collection[str]  # Calls in flight with other keys are superseded.
    retry_at: datetime | None
    budget: Spend | None
    capped: bool  # The run's owner has a spending cap.
    stamp: tuple[int, int]  # Changes whenever the budget's answer might.
    said: int  # As `Run.said`.
    interrupted: int  # Calls whose prompts lack the person's word with this number are aborted.


def extend_leases(run_ids: Collection[UUID]) -> None:
    Run.objects.filter(id__in=run_ids).update(lease_until=Now() + timedelta(seconds=settings.LEASE_SECONDS))


class Lease:
    _children: Children  # Loaded with the workflow.
    _looked_at: datetime  # One moment for a whole agenda, so that each try is either ready or still to come.

    def __init__(self, run: Run) -> None:
        self.run, self.epoch = run, run.epoch
        self._crashes = run.crashes
        self._workflow: Workflow | None = None
        self._next: Next = []
        self._pending: dict[str, PendingStep] = {}
        self._remarks: list[Remark] = []
        self._blobs: dict[str, int] = {}
        self._rooms: dict[str, int] = {}
        self._pace = Pace()
        # A transaction failed, so memory may be ahead of the database, or behind it.
        self._in_doubt = False

    @classmethod
    def take(cls, runs: list[Run]) -> "list[Lease]":
        """Of locked runs that are due, whose leases the caller then extends. A run that fails instead is left out."""
        for run in runs:
            run.epoch += 1
            was_parked, run.parked = run.parked, False
            if run.status == Status.RUNNING and not was_parked:
                if run.crashes < SUSPECT_CRASHES:
                    run.crashes += 1
                logger.warning("Taking over a run whose process stopped: %s.", run.id)
            if run.crashes >= MAX_CRASHES:
                cause = f"The process that drove this run stopped {run.crashes} times with no step finished."
                move(run, On.FAIL, error=f"{cause} Check its log and its memory limit, then retry.")
            elif run.status == Status.QUEUED:
                move(run, On.CLAIM)
        write_runs(runs, locked=True)
        return [cls(run) for run in runs if run.status == Status.RUNNING]

    def own_code(self, in_thread: InThread[T], function: Callable[[], T]) -> Awaitable[T]:
        """How the event loop runs any of the workflow's code."""
        if self.run.crashes < SUSPECT_CRASHES:
            return in_thread(function)
        return watched(self.run.id, self.epoch, self._crashes, in_thread, function)

    @contextmanager
    def _locked(self, *, load: bool = True) -> Iterator[None]:
        try:
            with transaction.atomic():
                epoch, commands = lock(self.run.id) or (None, None)
                if epoch != self.epoch:
                    raise LeaseLost
                if self._in_doubt or commands != self.run.commands:
                    self.run, self._workflow = Run.objects.get(id=self.run.id), None
                if self.run.status != Status.RUNNING or self.run.parked:
                    raise LeaseLost
                if self.run.has_children:
                    # The supervisor passes over a locked row, and busy children keep their parent's locked.
                    extend_leases([self.run.id])
                if load and self._workflow is None:
                    self._load()
                yield
                write_run(self.run)
            self._in_doubt = False
        except BaseException:
            self._in_doubt, self._blobs = True, {}
            raise

    def _load(self) -> None:
        self._children, self._remarks = Children(self.run), remarks_to(self.run)
        self._workflow = load_workflow(self.run)
        self._next = self._following(self._workflow)
        steps = self._steps()
        self._children.supersede(steps.keys())
        self._pending = {row.key: row for row in PendingStep.objects.filter(run=self.run)}
        self._pace.load(self._workflow.at_once, (row for key, row in self._pending.items() if key in steps))

    def _following(self, workflow: Workflow) -> Next:
        following = workflow.next()
        if isinstance(following, End) and not following.rejected and self.run.has_unheard:
            return [last_word(self.run)]
        return following

    def _steps(self) -> dict[str, Step]:
        return {step.key: step for step in self._next} if isinstance(self._next, list) else {}

    def commit(self, *attempts: Attempt) -> None:
        """One transaction: step logs, the app's rows, events and usage. Safe to call again after an error."""
        if attempts[0].committed:
            return  # The error was the workflow's, as it took the step in.
        with self._locked():
            # The last try may have committed, and lost only the database's answer.
            was_done = self._in_doubt and StepExecutionLog.objects.filter(id=attempts[0].log.id).exists()
            if not was_done:
                self._record_all(attempts)
        for attempt in attempts:
            attempt.committed = True
        if not was_done:
            self._absorb(*(attempt.log for attempt in attempts))

    def _record_all(self, attempts: Collection[Attempt]) -> None:
        assert self._workflow
        if len(self._blobs) > KNOWN_BLOBS:
            self._blobs = {}
        store_texts(self.run, (each.prompt for each in attempts if each.prompt and each.sent), self._blobs)
        for attempt in attempts:
            self._record(attempt)
            self._pace.note(attempt.error)
            if attempt.reservation:
                caps.release(attempt.reservation)
            if attempt.earmarked:
                family_budget.release(self.run, attempt.step.key)
        self._workflow.flush()

    def _record(self, attempt: Attempt) -> None:
        key, step = attempt.step.key, self._steps().get(attempt.step.key)
        if attempt.to_start and attempt.error is None:
            # Its step has no log until the child has ended.
            refusal = self._children.start(self.run, key, attempt.to_start) if step else None
            if refusal is None:
                return
            attempt.value = refusal
        outcomes.record(self.run, attempt, step, self._pending, self._blobs)
        if attempt.log.outcome == Outcome.SUCCEEDED:
            self._children.collect(key)

    def _absorb(self, *logs: StepExecutionLog) -> None:
        workflow, self._workflow = self._workflow, None
        if workflow and all(log.outcome == Outcome.SUCCEEDED and workflow.absorb(log) for log in logs):
            self._next = self._following(workflow)
            if self._children.are_among(self._steps().keys()):
                self._workflow = workflow

    def may_share(self, attempt: Attempt) -> bool:
        """Whether the attempt adds nothing but its log, events and usage. It reads only memory."""
        if not attempt.step.logs_only or attempt.error or attempt.aborted or attempt.reservation:
            return False
        if self.run.parent_id or self.run.has_children or attempt.to_start:
            return False
        if self._in_doubt or self._workflow is None or self._pending or self.run.crashes >= SUSPECT_CRASHES:
            return False
        return not (attempt.prompt and needs_blobs(self.run, attempt.prompt, self._blobs))

    def record_unlocked(self, attempt: Attempt) -> bool:
        """In memory, for a shared commit. Unless `go_on_from` follows, `commit` starts again from the database."""
        self._in_doubt = True
        try:
            self._record(attempt)
        except Exception:
            # It made a query, or has a fault that `commit` will meet again.
            return False
        return True

    def go_on_from(self, attempt: Attempt) -> Agenda | None:
        """After its shared commit. None if it takes `advance` to tell what follows."""
        self._in_doubt, attempt.committed = False, True
        self._absorb(attempt.log)
        return self._agenda_from_memory((), {})

    def _agenda_from_memory(self, flying: Collection[str], held: dict[str, Hold]) -> Agenda | None:
        if self._in_doubt or self._workflow is None:
            return None
        ready = self._ready(flying, held)
        if not (ready or flying) or any(step.begin for step in ready):
            return None
        return self._agenda(ready)

    def advance(self, flying: Collection[str], held: dict[str, Hold], *, check: bool, draining: bool) -> Agenda | None:
        """The steps to start, or None once the run is released.

        With `check`, look for commands even if memory says that there is work.
        """
        if not (check or draining) and (agenda := self._agenda_from_memory(flying, held)):
            return agenda
        with self._locked():
            ready = [] if draining else self._ready(flying, held)
            if not ready and not flying:
                self._release(held, draining)
                return None
            for step in ready:
                if step.begin:
                    step.begin()
            return self._agenda(ready)

    def count_unrecorded(self, attempt: Attempt) -> None:
        """A call that the run will never record, as after a cancel or a deletion, is paid for all the same."""
        # A commit may have lost only the database's answer.
        if attempt.model and not StepExecutionLog.objects.filter(id=attempt.log.id).exists():
            caps.settle(self.run.owner_id, self.run.id, attempt.model, attempt.usage, attempt.reservation)

    def release(self, error: Exception | None = None) -> None:
        """Give the run back without asking its workflow: for another process to take, or failed."""
        with self._locked(load=False):
            if error:
                move(self.run, On.FAIL, error=outcomes.describe(error))
            else:
                move(self.run, On.RELEASE)

    @property
    def _stamp(self) -> tuple[int, int]:
        return self.run.commands, self.run.last_log

    def _ready(self, flying: Collection[str], held: dict[str, Hold]) -> list[Step]:
        steps, allowance, self._looked_at = self._steps(), self.run.allowance, clock.now()
        if self._pace.quiet_until and self._pace.quiet_until > self._looked_at:
            return []
        slots = self._pace.width if allowance is None else min(self._pace.width, allowance)
        ready = [
            step
            for key, step in steps.items()
            if key not in flying and not self._is_held(held.get(key)) and self._may_try(key)
            if not self._children.is_out(key)
        ]
        return ready[: max(0, slots - sum(key in steps for key in flying))]

    def _is_held(self, hold: Hold | None) -> bool:
        return hold is not None and hold.stamp == self._stamp

    def _may_try(self, key: str) -> bool:
        row = self._pending.get(key)
        return row is None or (row.next_try_at is not None and row.next_try_at <= self._looked_at)

    def _next_tries(self) -> list[datetime]:
        steps, quiet = self._steps(), self._pace.quiet_until
        tries = [row.next_try_at for key, row in self._pending.items() if key in steps and row.next_try_at]
        return [max(at, quiet or at) for at in tries]

    def _later_tries(self) -> list[datetime]:
        return [at for at in self._next_tries() if at > self._looked_at]

    def _agenda(self, ready: list[Step]) -> Agenda:
        run, remarks = self.run, self._remarks
        seq = run.last_seq + len(run.outbox)
        start = [
            Attempt(run, step, self._pending.get(step.key), self._rooms, seq, remarks, self._children.ended(step.key))
            for step in ready
        ]
        retry_at = min(self._later_tries(), default=None)
        capped = run.owner_id in run.recently(caps.caps)
        interrupted = max((remark.number for remark in remarks if remark.interrupts), default=0)
        return Agenda(start, self._steps().keys(), retry_at, remaining(run), capped, self._stamp, run.said, interrupted)

    def _release(self, held: dict[str, Hold], draining: bool) -> None:
        """Nothing is in flight and nothing can start: say why."""
        run, following, steps, children = self.run, self._next, self._steps(), self._children
        if stale := self._pending.keys() - steps.keys():
            PendingStep.objects.filter(run=run, key__in=stale).delete()
        given_up = [row for key, row in self._pending.items() if key in steps and row.next_try_at is None]
        run.crashes = 0
        if run.parent_id or run.has_children:
            family_budget.release(run)
        if isinstance(following, Ask):
            open_gate(run, following)
            if run.allowance and following.is_step:
                run.allowance -= 1
            move(run, On.ASK)
        elif isinstance(following, End):
            if following.save:
                following.save()
            move(run, On.REJECT if following.rejected else On.COMPLETE)
        elif isinstance(following, Pause):
            following.save()
            move(run, On.HALT, pause_reason=following.reason, error=following.cause)
        elif not steps:
            raise RuntimeError(f"The {run.kind} workflow lists no step, and neither asks nor ends.")
        elif len(given_up) == len(steps):
            causes = (f"{steps[row.key].title or row.step_id}: {row.last_error}" for row in given_up)
            move(run, On.FAIL, error="\n".join(causes))
        elif draining and children:
            move(run, On.RELEASE)
        elif children.are_working:
            run.parked = True
            move(run, On.PARK, wake_at=min(self._later_tries(), default=None))
        elif run.allowance == 0:
            move(run, On.HALT, pause_reason=PauseReason.PERSON)
        elif causes_held := [held[key].cause for key in steps if self._is_held(held.get(key))]:
            move(run, On.HALT, pause_reason=PauseReason.BUDGET, error=next(filter(None, causes_held), ""))
        elif draining or self._next_tries():
            move(run, On.RELEASE, wake_at=None if draining else min(self._next_tries()))
        elif children.any_is(Status.WAITING):
            run.parked = True
            move(run, On.ASK)
        elif child := children.held_up:
            move(run, On.HALT, pause_reason=child.pause_reason, error=child.error)
        else:
            move(run, On.RELEASE)  # A child has moved since it last told.
