"""What a person does with a schedule."""

from typing import Any
from uuid import UUID

from django.db import transaction

from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.offered_models import find_model
from engine.store.clock import clock
from engine.workflow import models_of
from web.access import RUNS, SHAREABLE, Verb
from web.models import Schedule, User
from web.schedules import times
from web.schedules.firing import wind_up
from web.schedules.jobs import FLOW, REFRESHERS, can_refresh, play

MAX_SCHEDULES = 100
DEFAULT_BUDGET: Budget = {"calls": 100}


@transaction.atomic
def add_schedule(*, user: User, refresh: UUID | None = None, budget: Budget | None = None, **fields: Any) -> Schedule:
    User.objects.select_for_update(no_key=True).get(id=user.id)
    if user.schedules.count() >= MAX_SCHEDULES:
        raise Conflict(f"You have {MAX_SCHEDULES} schedules, which is the most. Delete one first.")
    schedule = Schedule(owner=user, budget=_limits(budget or {}) or DEFAULT_BUDGET, **fields)
    if bool(refresh) == bool(schedule.flow_id):
        raise BadInput("Give either refresh, or flow_id with a topic.", field="refresh")
    if refresh:
        schedule.refresh = RUNS.find(user, refresh, Verb.EDIT)
    _check_work(schedule)
    return _plan(schedule)


@transaction.atomic
def change_schedule(*, schedule: Schedule, budget: Budget | None = None, **fields: Any) -> Schedule:
    """Turned on again, it forgets its failures, and does not make up the times that passed meanwhile."""
    schedule = Schedule.objects.select_for_update(no_key=True).get(id=schedule.id)
    before = schedule.cron, schedule.timezone, schedule.enabled
    for name, value in fields.items():
        setattr(schedule, name, value)
    if not (limits := _limits(schedule.budget | (budget or {}))):
        raise BadInput("A schedule needs a budget. Keep one of calls, tokens and cost.", field="budget")
    schedule.budget = limits
    if schedule.enabled:
        _check_work(schedule)
    if (schedule.cron, schedule.timezone, schedule.enabled) == before:
        schedule.save()
        return schedule
    schedule.failures, schedule.stopped_because = 0, ""
    return _plan(schedule)


@transaction.atomic
def delete_schedule(*, schedule: Schedule) -> None:
    """The runs that it started stay, and go on. One that it was refreshing has its own budget back."""
    wind_up(schedule)
    schedule.delete()


def _limits(budget: Any) -> Any:
    return {name: limit for name, limit in budget.items() if limit is not None}


def _plan(schedule: Schedule) -> Schedule:
    times.check(schedule.cron, schedule.timezone, now := clock.now())
    # Never a time that has fired, though the clock was set back.
    after = max([now, *schedule.firings.order_by("-due_at").values_list("due_at", flat=True)[:1]])
    schedule.next_at = times.next_time(schedule.cron, schedule.timezone, after) if schedule.enabled else None
    schedule.save()
    return schedule


def _check_work(schedule: Schedule) -> None:
    """So that a fault shows now, and not at night."""
    if (run := schedule.refresh) is None:
        if not schedule.topic:
            raise BadInput("A flow needs a topic.", field="topic")
        SHAREABLE[FLOW].find(schedule.owner, str(schedule.flow_id), Verb.VIEW)
        with transaction.atomic():
            play(schedule)
            transaction.set_rollback(True)
        return
    if not can_refresh(run):
        raise BadInput("Only a research or a table that is no part of another run can be refreshed.", field="refresh")
    if schedule.topic or schedule.batch_id or schedule.model:
        raise BadInput("A refresh keeps its run's own sources and model, so it takes no topic, batch_id or model.")
    REFRESHERS[run.kind].check(RUNS.find(schedule.owner, run.id, Verb.EDIT))
    if "cost" in schedule.budget and any(spec and spec.price is None for spec in map(find_model, models_of(run))):
        raise BadInput("A cost budget needs a price for each of the run's models. Limit calls.", field="budget.cost")
