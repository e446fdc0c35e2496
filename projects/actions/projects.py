"""Writes to a project as a whole."""

from types import EllipsisType

from django.db import transaction

from engine.blobs import sweep_blobs
from engine.errors import BadInput
from engine.models import Run
from projects.models import Checks, Generation, Project
from projects.versions import lock_project
from projects.versions.branches import warn_of_move
from web.access import Verb, require
from web.models import User


@transaction.atomic
def change_project(
    *,
    user: User,
    project: Project,
    name: str | None = None,
    active: Generation | None = None,
    checks: Checks | EllipsisType | None = ...,
    text_encoding: str | None = None,
) -> Project:
    """Rename it, set its checks or its text encoding, or roll it back or forward to one of its versions."""
    require(user, Verb.EDIT, project)
    project = lock_project(project.id)
    if active and active.pk != project.active_generation_id:
        if active.project_id != project.id or active.version is None:
            raise BadInput("That generation is not a version of this project.", field="active_generation_id")
        warn_of_move(project, user)
        project.active_generation = active
    if checks is not ...:
        project.checks = checks
    if text_encoding is not None:
        project.text_encoding = text_encoding
    project.name = name or project.name
    project.save(update_fields=["name", "active_generation", "checks", "text_encoding"])
    return project


@transaction.atomic
def delete_project(*, user: User, project: Project) -> None:
    """With every version. A driver that holds one of its runs finds it gone, and aborts its calls."""
    require(user, Verb.OWN, project)
    runs = Run.objects.filter(generation__project=project)
    # In the order that a driver takes them: a plan, the run that its task started, and then the project.
    plans = Run.objects.filter(id__in=runs.values("parent"))
    list(plans.select_for_update(no_key=True).order_by("id").values_list("id"))
    list(runs.select_for_update(of=["self"]).order_by("id").values_list("id"))
    project = lock_project(project.id)
    runs.all().delete()
    project.delete()
    sweep_blobs(project.owner_id)
