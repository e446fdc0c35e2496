"""Where two versions parted, and telling people when a change and its project have."""

from collections.abc import Mapping
from functools import partial, update_wrapper
from uuid import UUID

from django.db import transaction

from engine.actions import command
from engine.events import WarnedForNow, emit
from engine.models import Run, Status, User
from projects.models import Generation, Project

# The gates whose approval makes a version.
FINAL_GATES = ("review", "removal", "checks_failed")


def held_by(version: Generation, *, since: int = 1) -> dict[UUID, int]:
    """The versions whose changes it holds, with their numbers: itself, its ancestors, and all that those merged."""
    rows = Generation.objects.filter(project_id=version.project_id, version__range=(since, version.version))
    wanted, held = {version.pk}, {}
    for pk, number, *sources in rows.order_by("-version").values_list("pk", "version", "parent", "merged_from"):
        if pk in wanted and number:
            held[pk] = number
            wanted.update(sources)
    return held


def undone_in(version: Generation) -> dict[UUID, int]:
    """The versions that it holds but has taken back, each with the number of the one that did so."""
    undos = version.project.versions.exclude(reverts=None).filter(version__lte=version.version).reverse()
    rows = list(undos.values_list("pk", "version", "reverts"))
    held = held_by(version, since=rows[-1][1] or 1) if rows else {}
    undone: dict[UUID, int] = {}
    for pk, _, target in rows:
        if pk in held and pk not in undone:
            undone.setdefault(target, held[pk])
    return undone


def parted(version: Generation, onto: Generation) -> tuple[UUID, list[Generation]]:
    """The newest version that both hold, and those that only `version` does, oldest first."""
    theirs, ours = held_by(version), held_by(onto)
    base = max(theirs.keys() & ours.keys(), key=ours.__getitem__)
    only_theirs = theirs.keys() - ours.keys()
    newer = version.project.versions.filter(version__gte=min(map(theirs.__getitem__, only_theirs), default=0))
    return base, [row for row in newer.select_related("run") if row.pk in only_theirs] if only_theirs else []


def followed_by(renames: Mapping[str, str], later: Mapping[str, str]) -> dict[str, str]:
    """Two rounds of renames as one, from each file's first path to its last."""
    origins = {new: old for old, new in renames.items()}
    return dict(renames) | {origins.get(old, old): new for old, new in later.items()}


def moved_on(generation: Generation) -> str:
    """A warning if the generation neither starts from the active version nor merges it, and otherwise empty."""
    active, parent = generation.project.active_generation, generation.parent
    if active is None or parent is None or active.pk in (parent.pk, generation.pk, generation.merged_from_id):
        return ""
    return (
        f"The project has moved on: this change starts from version {parent.version}, and version {active.version} "
        "is active. As a version it is a branch, and not the active one. Merge it to get a version that holds both."
    )


def warn_if_moved(run: Run, generation: Generation) -> None:
    if warning := moved_on(generation):
        emit(run, WarnedForNow(warning))


def warn_of_move(project: Project, user: User | None) -> None:
    """Call it just before the active version changes. The changes that wait on the old one hear after the commit."""
    waiting = Generation.objects.filter(project=project, parent=project.active_generation_id)
    waiting = waiting.filter(run__status=Status.WAITING, run__gates__closed_at=None, run__gates__kind__in=FINAL_GATES)
    for run_id in waiting.values_list("pk", flat=True):
        # A run's lock is never taken under its project's.
        transaction.on_commit(update_wrapper(partial(_warn, run_id, user), _warn), robust=True)


def _warn(run_id: UUID, user: User | None) -> None:
    try:
        with command(run_id, user) as run:
            if run.status == Status.WAITING:
                warn_if_moved(run, run.generation)
    except Run.DoesNotExist:
        return
