from uuid import UUID

from django.core.exceptions import PermissionDenied

from projects.models import Generation, Project
from web.access import RUNS, Access, Verb, may, require
from web.models import User

PROJECTS = Access(Project, shared_as="project")
# Through its run, which a share of either the run or the project opens.
GENERATIONS = Access(Generation, parent=("run", RUNS), load=lambda rows: rows.select_related("run", "project"))
RUNS.open_with("project", "generation__project_id")


def access_files(user: User, generation_id: UUID | str) -> Generation:
    """A generation whose every file may be read. A share of the run alone shows only what it changes."""
    generation = GENERATIONS.find(user, generation_id, Verb.VIEW)
    if generation.run.owner_id != user.pk and not may(user, Verb.VIEW, generation.project):
        raise PermissionDenied("Only this change was shared with you. Ask its owner to share the project.")
    return generation


def access_parent(user: User, generation_id: UUID | str) -> Generation:
    """A generation to start another from. That adds to its project, which a share of the run alone does not allow."""
    generation = access_files(user, generation_id)
    require(user, Verb.EDIT, generation.project)
    return generation
