from uuid import UUID

from django.core.exceptions import PermissionDenied

from projects.files.snapshot import Snapshot
from projects.models import KIND, Generation, Origin, Project
from projects.versions import parent_files
from projects.versions.shown import Shown, without_secrets
from projects.versions.steps import files_around
from web.access import RUNS, Access, Verb, may, require
from web.finding import holds, register_result
from web.models import User

PROJECTS = Access(Project, shared_as="project")
# Through its run, which a share of either the run or the project opens.
GENERATIONS = Access(Generation, parent=("run", RUNS), load=lambda rows: rows.select_related("run", "project"))
RUNS.open_with("project", "generation__project_id")
register_result(KIND, lambda word: holds("generation__message", word) | holds("generation__answer", word))
ONLY_THE_CHANGE = "Only this change was shared with you. Ask its owner to share the project."


def access_files(user: User, generation_id: UUID | str) -> Generation:
    """A generation whose every file may be read. A share of the run alone shows only what it changes."""
    generation = GENERATIONS.find(user, generation_id, Verb.VIEW)
    if not may(user, Verb.VIEW, generation.project):
        raise PermissionDenied(ONLY_THE_CHANGE)
    return generation


def access_change(user: User, generation: Generation, files: Snapshot) -> Shown:
    """What this user may see of the change that led to these, its files. An import's change is the whole project."""
    if may(user, Verb.VIEW, generation.project):
        return Shown(parent_files(generation), files, generation.renames)
    if generation.source == Origin.IMPORT:
        raise PermissionDenied(ONLY_THE_CHANGE)
    return without_secrets(generation, parent_files(generation), files, generation.renames)


def access_step(user: User, generation: Generation, step: int) -> Shown:
    """What this user may see of one step's change."""
    before, after = files_around(generation, step)
    if may(user, Verb.VIEW, generation.project):
        return Shown(before, after, generation.renames)
    return without_secrets(generation, before, after, generation.renames)


def access_parent(user: User, generation_id: UUID | str) -> Generation:
    """A generation to start another from. That adds to its project, which a share of the run alone does not allow."""
    generation = access_files(user, generation_id)
    require(user, Verb.EDIT, generation.project)
    return generation
