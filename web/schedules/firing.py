"""Fires schedules, as chores.

A time becomes a `Firing` in the transaction that moves `next_at` on, and its work starts in the transaction that gives
the firing its outcome. Both are under the schedule's lock, so neither happens twice, whatever is killed.
"""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import F, Q
from django.http import Http404

from engine.actions import command, control_run, lock_run
from engine.budget import budget_of
from engine.errors import Refused
from engine.events import RunEvent, emit
from engine.models import ENDED, Run, Status
from engine.slow import Turns, in_turn
from engine.slow.apart import turn_at
from engine.store.clock import clock
from web.access import RUNS, Verb
from web.models import Firing, Schedule
from web.schedules.jobs import REFRESHERS, Refresh, failure_of, play
from web.schedules.times import next_time
from web.threads import ThreadEach

logger = logging.getLogger(__name__)

MAX_FAILURES = 3  # In a row.
MAX_TRIES = 5  # Of one firing, whose process died.
KEPT_FIRINGS = 100

Outcome = Firing.Outcome

_starters, _refreshes = ThreadEach("schedule"), Turns()


@dataclass(frozen=True)
class ScheduleRan(RunEvent):
    type = "schedule_ran"
    schedule_id: UUID
    summary: str


@dataclass(frozen=True)
class ScheduleStopped(RunEvent):
    type = "schedule_stopped"
    schedule_id: UUID
    summary: str


def keep_time() -> bool:
    """Notes the times that have come, and how the work of earlier ones ended."""
    started = Firing.objects.filter(outcome=Outcome.STARTED)
    for firing in started.filter(Q(run=None) | Q(run__status__in=ENDED)):
        _settle(firing)
    for schedule in Schedule.objects.filter(next_at__lte=clock.now()):
        _note_time(schedule)
    return False


def _lock(schedule: Schedule, run_id: UUID | None) -> Schedule | None:
    """A run's lock comes first, as when it is deleted with its schedules. None if the schedule is gone."""
    if run_id:
        with suppress(Run.DoesNotExist):
            lock_run(run_id)
    return Schedule.objects.select_for_update(no_key=True).filter(id=schedule.id).first()


def wind_up(schedule: Schedule) -> None:
    """In the transaction that deletes it. Django deletes its firings first, which without the lock can deadlock."""
    if _lock(schedule, schedule.refresh_id):
        for firing in schedule.firings.filter(outcome=Outcome.STARTED):
            _give_back(firing)


@transaction.atomic
def _note_time(due: Schedule) -> None:
    now = clock.now()
    schedule = _lock(due, due.refresh_id)
    if schedule is None or schedule.next_at is None or schedule.next_at > now:
        return
    firing = Firing(schedule=schedule, due_at=schedule.next_at, try_at=now)
    if schedule.firings.filter(outcome__in=(Outcome.DUE, Outcome.STARTED)).exists():
        firing.outcome, firing.note = Outcome.SKIPPED, "The last time's work has not ended."
    firing.save()
    # From now, so that all the times that were missed are this one.
    schedule.next_at = next_time(schedule.cron, schedule.timezone, now)
    schedule.save()
    ended = schedule.firings.exclude(outcome__in=(Outcome.DUE, Outcome.STARTED))
    ended.filter(id__in=list(ended.order_by("-due_at").values_list("id", flat=True)[KEPT_FIRINGS:])).delete()


def start_due_work() -> bool:
    """Each refresh has a thread, since it may fetch pages for minutes."""
    now, due = clock.now(), Firing.objects.filter(outcome=Outcome.DUE)
    # The hold only spares other workers the fetching. If two do get that far, `_locked` lets one start the work.
    held_until = now + timedelta(seconds=2 * settings.LEASE_SECONDS)
    if ours := _starters.busy():
        due.filter(id__in=ours).update(try_at=held_until)
    free = due.filter(try_at__lte=now)
    for firing in free.select_related("schedule__owner").order_by("try_at"):
        if not free.filter(id=firing.id).update(try_at=held_until, tries=F("tries") + 1):
            continue
        if firing.schedule.refresh_id:
            _starters.start(firing.id, partial(_start, firing))
        else:
            _start(firing)
    return False


def _start(firing: Firing) -> None:
    with in_turn():
        try:
            start = _prepare(firing)
            with _locked(firing, Outcome.DUE) as is_ours:
                if is_ours and firing.schedule.enabled:
                    start()
                elif is_ours:
                    firing.outcome, firing.note = Outcome.SKIPPED, "It was turned off."
        except DatabaseError:
            raise
        except Exception as error:
            with _locked(firing, Outcome.DUE) as is_ours:
                if is_ours:
                    _end(firing, Outcome.FAILED, _cause(error))


@contextmanager
def _locked(firing: Firing, outcome: Outcome) -> Iterator[bool]:
    """Says whether the firing still has this outcome."""
    with transaction.atomic():
        started_id = firing.run_id if outcome == Outcome.STARTED else None
        schedule = _lock(firing.schedule, firing.schedule.refresh_id or started_id)
        if schedule is None or not schedule.firings.filter(id=firing.id, outcome=outcome).exists():
            yield False
            return
        firing.refresh_from_db()
        firing.schedule = schedule
        yield True
        firing.save()
        schedule.save()


def _prepare(firing: Firing) -> Callable[[], None]:
    schedule = firing.schedule
    if firing.tries >= MAX_TRIES:
        raise Refused(f"It could not be started in {MAX_TRIES} tries.")
    if not schedule.owner.is_active:
        raise Refused("Its owner's account is deactivated.")
    if schedule.refresh_id is None:
        return partial(_play, firing)
    run = RUNS.find(schedule.owner, schedule.refresh_id, Verb.EDIT)
    if run.status not in ENDED:
        return partial(_refresh, firing, None)
    with turn_at(_refreshes, schedule.owner_id):
        return partial(_refresh, firing, REFRESHERS[run.kind].prepare(run, schedule.owner))


def _play(firing: Firing) -> None:
    firing.run, firing.outcome = play(firing.schedule), Outcome.STARTED


def _refresh(firing: Firing, refresh: Refresh | None) -> None:
    schedule = firing.schedule
    assert schedule.refresh_id
    run = RUNS.find(schedule.owner, schedule.refresh_id, Verb.EDIT)
    if refresh is None or run.status not in ENDED:
        firing.outcome, firing.note = Outcome.SKIPPED, "The run was at work, paused or waiting."
        return
    refresher = REFRESHERS[run.kind]
    if has_failed := refresher.failure(run):
        refresher.retry(run, schedule.owner)
    changed = refresh.apply() or ("Tried again." if has_failed else "")
    run.refresh_from_db()
    firing.problems = refresh.problems
    if not changed:
        _end(firing, Outcome.UNCHANGED, "No source changed.")
        return
    firing.run, firing.outcome, firing.note = run, Outcome.STARTED, changed
    if run.status not in ENDED:
        firing.budgets = {"own": budget_of(run), "lent": _within(run, schedule.budget)}
        control_run(run=run, user=schedule.owner, action="update", budget=firing.budgets["lent"])


def _within(run: Run, budget: dict[str, Any]) -> dict[str, Any]:
    """So much more than it has spent, and never past its own limits."""
    spent = {"calls": run.calls, "tokens": run.input_tokens + run.output_tokens, "cost": run.priced_cost}
    limits = budget_of(run)
    for name, more in budget.items():
        own = limits[name]
        limits[name] = spent[name] + more if own is None else min(own, spent[name] + more)
    return limits


def _give_back(firing: Firing) -> None:
    """Each limit that was lent goes back. One that a person has since set stays, unless it only eased the lent one."""
    if not (firing.run and firing.budgets):
        return
    limits: Any = {}
    for name, now in budget_of(firing.run).items():
        own, lent = firing.budgets["own"][name], firing.budgets["lent"][name]
        if now is not None and lent is not None and lent <= now < (math.inf if own is None else own):
            limits[name] = own
    if limits:
        control_run(run=firing.run, user=None, action="update", budget=limits)


def _settle(firing: Firing) -> None:
    with _locked(firing, Outcome.STARTED) as is_ours:
        run = firing.run
        if not is_ours or (run and run.status not in ENDED):
            return
        if run is None:
            firing.outcome, firing.note = Outcome.SKIPPED, "Its run was deleted."
            return
        _give_back(firing)
        refresher = REFRESHERS[run.kind] if firing.schedule.refresh_id else None
        if cause := refresher.failure(run) if refresher else failure_of(run):
            _end(firing, Outcome.FAILED, cause)
        elif run.status == Status.COMPLETED:
            _end(firing, Outcome.COMPLETED, refresher.sum_up(run, firing.note) if refresher else "The flow was played.")
        else:
            firing.outcome, firing.note = Outcome.SKIPPED, f"Its run was {run.status}."


def _end(firing: Firing, outcome: Outcome, note: str) -> None:
    schedule = firing.schedule
    firing.outcome, firing.note = outcome, note
    schedule.failures = schedule.failures + 1 if outcome == Outcome.FAILED else 0
    if outcome == Outcome.COMPLETED or firing.problems:
        _tell(firing, ScheduleRan(schedule.id, " ".join([note, *firing.problems])))
    if schedule.failures >= MAX_FAILURES:
        schedule.enabled, schedule.next_at = False, None
        schedule.stopped_because = f"It failed {MAX_FAILURES} times in a row. The last cause: {note}"
        _tell(firing, ScheduleStopped(schedule.id, f"Its schedule has stopped. {schedule.stopped_because}"))


def _tell(firing: Firing, event: RunEvent) -> None:
    """Events belong to runs, so one that could start none tells through its last."""
    schedule = firing.schedule
    earlier = schedule.firings.exclude(run=None).order_by("-due_at").values_list("run", flat=True)
    if run_id := firing.run_id or schedule.refresh_id or earlier.first():
        with command(run_id) as run:
            emit(run, event)


def _cause(error: Exception) -> str:
    if isinstance(error, Http404 | ObjectDoesNotExist):
        return "Its run was deleted, or is no longer shared with you."
    if isinstance(error, Refused | PermissionDenied):
        return str(error)
    logger.error("A schedule could not start its work.", exc_info=error)
    return "The server failed to start it. Its log has the cause."
