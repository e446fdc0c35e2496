from uuid import UUID

from projects.models import Generation, Project
from web.access import RUNS, Access, Verb, require
from web.models import User

PROJECTS = Access(Project, shared_as="project")
# Through its run, which a share of either the run or the project opens.
GENERATIONS = Access(Generation, parent=("run", RUNS), load=lambda rows: rows.select_related("run", "project"))
RUNS.open_with("project", "generation__project_id")


def access_parent(user: User, generation_id: UUID | str) -> Generation:
    """A generation to start another from. That adds to its project, which a share of the run alone does not allow."""
    generation = GENERATIONS.find(user, generation_id, Verb.VIEW)
    require(user, Verb.EDIT, generation.project)
    return generation
