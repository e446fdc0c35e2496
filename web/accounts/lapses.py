"""Pauses work that nobody stands behind any more. A call in flight ends and is kept."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery

from engine.actions import control_run, warning_of
from engine.errors import Conflict
from engine.models import BUSY, Event, Run
from web.access import RUNS, Verb
from web.models import User


def pause_lapsed_runs() -> bool:
    """A chore, since access also ends where no action of ours runs, as when a user leaves a group."""
    busy = Run.objects.filter(status__in=BUSY).exclude(allowance=0)
    for run in busy.filter(owner__is_active=False):
        _pause(run, "This run was paused, because its owner's account is deactivated.")
    for run, user_id in _colleagues_work(busy):
        user = User.objects.filter(id=user_id).first()
        if not (user and user.is_active and RUNS.open_to(user, Verb.DECIDE).filter(id=run.id).exists()):
            name = user.username if user else "a deleted user"
            _pause(run, f"This run was paused, because {name}, who set it going, may no longer steer it.")
    return False


def pause_soon() -> None:
    """For a change that may end someone's access, so that not even the chore's second is spent."""
    transaction.on_commit(pause_lapsed_runs, robust=True)


def on_user_saved(instance: User, **kwargs: Any) -> None:
    """Django deactivates a user by saving them, in the admin or anywhere else."""
    if not instance.is_active:
        pause_soon()


def _colleagues_work(runs: QuerySet[Run]) -> list[tuple[Run, UUID]]:
    """The runs that a colleague began in the owner's name, each with the colleague who commanded it last."""
    commands = Event.objects.filter(run=OuterRef("pk"), actor__isnull=False)
    begun = runs.filter(Exists(commands.filter(seq=1).exclude(actor=OuterRef("owner"))))
    rows = begun.annotate(last_actor=Subquery(commands.order_by("-seq").values("actor")[:1]))
    return [(run, run.last_actor) for run in rows if run.last_actor != run.owner_id]


def _pause(run: Run, why: str) -> None:
    # It may have ended, or been deleted, since it was read.
    with suppress(Conflict, Run.DoesNotExist), warning_of([why]):
        control_run(run=run, user=None, action="pause")
