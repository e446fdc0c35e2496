"""Tells people when a change and its project have parted ways."""

from functools import partial, update_wrapper
from uuid import UUID

from django.db import transaction

from engine.actions import command
from engine.events import Warned, emit
from engine.models import Run, Status, User
from projects.models import Generation, Origin, Project

# The gates whose approval makes a version.
FINAL_GATES = ("review", "removal", "checks_failed")


def moved_on(generation: Generation) -> str:
    """A warning if the generation's parent is not the active version, and otherwise empty."""
    active, parent = generation.project.active_generation, generation.parent
    if active is None or parent is None or active.pk in (parent.pk, generation.pk):
        return ""
    return (
        f"The project has moved on: this change starts from version {parent.version}, and version {active.version} "
        "is active. As a version it is a branch, and not the active one. Merge it to get a version that holds both."
    )


def warn_of_move(project: Project, user: User | None) -> None:
    """Call it just before the active version changes. The changes that wait on the old one hear after the commit."""
    waiting = Generation.objects.filter(project=project, parent=project.active_generation_id, source=Origin.ITERATE)
    waiting = waiting.filter(run__status=Status.WAITING, run__gates__closed_at=None, run__gates__kind__in=FINAL_GATES)
    for run_id in waiting.values_list("pk", flat=True):
        # A run's lock is never taken under its project's.
        transaction.on_commit(update_wrapper(partial(_warn, run_id, user), _warn), robust=True)


def _warn(run_id: UUID, user: User | None) -> None:
    try:
        with command(run_id, user) as run:
            if run.status == Status.WAITING and (warning := moved_on(run.generation)):
                emit(run, Warned(warning))
    except Run.DoesNotExist:
        return
