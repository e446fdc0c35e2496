from engine.errors import Conflict
from engine.models import Run
from engine.workflow import Next, Workflow, register
from projects.models import KIND, Generation, Origin
from projects.workflow.change import Change
from projects.workflow.new_project import NewProject


@register
class GenerationWorkflow(Workflow):
    """Imports and a person's own edits are complete from the start, so only two sources are ever played."""

    kind = KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        generation = Generation.objects.select_related("project").get(run=run)
        self.work = (NewProject if generation.source == Origin.GENERATE else Change)(run, generation)

    def next(self) -> Next:
        return self.work.next()

    @classmethod
    def before_delete(cls, run: Run) -> None:
        generation = Generation.objects.get(run=run)
        if generation.version:
            raise Conflict(f"This run is version {generation.version} of a project. Delete the project to remove it.")
        if generation.parent_id is None:
            # The project never got a first version, and now cannot.
            generation.project.delete()
