"""What a person asks of a model: a new project, a change, or an answer."""

import logging
from collections.abc import Sequence
from types import EllipsisType
from typing import Any
from uuid import UUID

from engine.actions import new_run
from engine.budget import Budget
from engine.errors import BadInput
from engine.events import Warned, emit
from engine.models import Run
from knowledge.access import BATCHES
from knowledge.actions import lock_batch
from knowledge.models import Batch
from loopwright.secrets import has_secret_name
from projects.access import PROJECTS
from projects.actions.children import add_child, as_parent, refusing
from projects.context.intent import detect_intent
from projects.events import IntentDetected
from projects.files import limits
from projects.files.paths import clean_path
from projects.models import KIND, Checks, Generation, Origin, Project, Workspace
from projects.versions import files_of
from web.access import Verb
from web.models import User

logger = logging.getLogger(__name__)


def generate_project(
    *,
    user: User,
    prompt: str,
    name: str = "",
    checks: Checks | None = None,
    workspace: Workspace | None = None,
    checkout: str = "",
    project_id: UUID | None = None,
    review: bool = False,
    conversation: str = "",
    model: str | None = None,
    budget: Budget | None = None,
    **brief: Any,
) -> Generation:
    """Start a new project from a description. `brief` takes those of CARRIED_OVER that are wanted."""
    if project_id:
        PROJECTS.find(user, project_id, Verb.VIEW)
    with new_run(user=user, kind=KIND, title=prompt, model=model, budget=budget) as run:
        own = checks if checks and checks["command"] else None
        project = (project_id and to_start_again(user.pk, project_id)) or Project(owner=user)
        project.name, project.checks, project.design = name or _name_from(run.title), own, None
        project.checkout = checkout or project.checkout
        project.save()
        request = {"prompt": prompt, "checks": checks, "workspace": workspace, "conversation": conversation}
        return Generation.objects.create(
            run=run, project=project, source=Origin.GENERATE, author=user, review=review, **request, **brief
        )


def to_start_again(owner_id: UUID, project_id: UUID) -> Project | None:
    """The project, locked, if every try at its first version was rejected. Any other may yet become that."""
    project = Project.objects.select_for_update(no_key=True).filter(pk=project_id, owner=owner_id).first()
    return project if project and not project.generations.filter(rejected=False).exists() else None


def iterate_project(
    *,
    user: User,
    parent: Generation,
    modification_prompt: str,
    review: bool = False,
    include_paths: Sequence[str] | None = None,
    may_remove: Sequence[str] | None = None,
    checks: Checks | EllipsisType | None = ...,
    git_branch: str = "",
    from_checkout: bool = False,
    workspace: Workspace | None = None,
    conversation: str = "",
    batch_id: UUID | None = None,
    redoing: Generation | None = None,
    model: str | None = None,
    budget: Budget | None = None,
    **brief: Any,
) -> Generation:
    """Start changing a version by prompt. `brief` replaces those of CARRIED_OVER that it has.

    The checks are the project's unless given. `redoing` is a version that made this change somewhere else.
    """
    as_parent(parent)
    intent = detect_intent(modification_prompt).value
    request = {
        "prompt": modification_prompt,
        "intent": intent,
        "review": review,
        "include_paths": _files_at(parent, include_paths),
        "may_remove": _cleaned(may_remove, "may_remove"),
        "checks": parent.project.checks if checks is ... else checks,
        "git_branch": git_branch,
        "from_checkout": from_checkout,
        "workspace": workspace,
        "conversation": conversation,
        "merged_from": redoing,
    }
    owner = parent.run.owner
    with new_run(user=user, owner=owner, kind=KIND, title=modification_prompt, model=model, budget=budget) as run:
        batch = _batch_for(user, owner, batch_id) if batch_id else None
        generation = add_child(user, run, parent, brief, source=Origin.ITERATE, batch=batch, **request)
        emit(run, IntentDetected(intent, parent.file_count or 0))
        _warn_of_secrets(run, generation)
    logger.info("Iterating on version %s, which has %s files. Intent: %s.", parent.version, parent.file_count, intent)
    return generation


def ask_about(
    *,
    user: User,
    parent: Generation,
    question: str,
    include_paths: Sequence[str] | None = None,
    workspace: Workspace | None = None,
    conversation: str = "",
    model: str | None = None,
    budget: Budget | None = None,
) -> Generation:
    """Start answering a question about a version. The project's checks only say whether the model may run commands."""
    included = _files_at(as_parent(parent), include_paths)
    request = {"prompt": question, "include_paths": included, "checks": parent.project.checks}
    request |= {"workspace": workspace, "conversation": conversation}
    with new_run(user=user, owner=parent.run.owner, kind=KIND, title=question, model=model, budget=budget) as run:
        generation = add_child(user, run, parent, {}, source=Origin.ASK, **request)
        _warn_of_secrets(run, generation)
    return generation


def _batch_for(user: User, owner: User, batch_id: UUID) -> Batch:
    batch = lock_batch(BATCHES.find(user, batch_id, Verb.VIEW).id)
    if not BATCHES.visible_to(owner).filter(id=batch_id).exists():
        raise BadInput("The project's owner cannot see this batch. Share it with them first.", field="batch_id")
    if not batch.sources.exists():
        raise BadInput("This batch has no sources. Add one, or start without it.", field="batch_id")
    return batch


def _warn_of_secrets(run: Run, generation: Generation) -> None:
    if secret := [path for path in generation.include_paths if has_secret_name(path)]:
        emit(run, Warned(f"No model is shown a file that looks like a secret: {', '.join(secret[:10])}."))


def _files_at(parent: Generation, wanted: Sequence[str] | None) -> list[str]:
    if not wanted:
        return []
    files = files_of(parent)
    included: list[str] = []
    for root in _cleaned(wanted, "include_paths"):
        if not (found := [root] if root in files else [path for path in files if path.startswith(f"{root}/")]):
            raise BadInput(f"The parent version has no file or folder {root}.", field="include_paths")
        included += found
        if len(included) > limits.MAX_INCLUDED:
            raise BadInput(f"include_paths can name up to {limits.MAX_INCLUDED} files.", field="include_paths")
    return list(dict.fromkeys(included))


def _cleaned(paths: Sequence[str] | None, field: str) -> list[str]:
    with refusing(field):
        return list(dict.fromkeys(clean_path(raw.rstrip("/")) for raw in paths or ()))


def _name_from(title: str) -> str:
    return title if len(title) <= 60 else f"{title[:60].rsplit(' ', 1)[0]}…"
