from engine.errors import Conflict
from engine.models import Run, StepExecutionLog
from engine.workflow import Next, Workflow, register
from projects.models import KIND, Generation, Origin
from projects.workflow.answer import Answer
from projects.workflow.change import Editing
from projects.workflow.dialogue import Dialogue
from projects.workflow.new_project import NewProject
from projects.workflow.review import Review


@register
class GenerationWorkflow(Workflow):
    kind = KIND
    version = 2

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        generation = Generation.objects.select_related("project").get(run=run)
        generation.run = run
        self.work: NewProject | Dialogue | Review
        if generation.findings is not None:
            self.work = Review(run, generation)
        elif generation.source == Origin.ASK:
            self.work = Answer(run, generation)
        elif generation.source == Origin.GENERATE and generation.changes is None:
            self.work = NewProject(run, generation)
        else:
            self.work = Editing(run, generation)

    def next(self) -> Next:
        return self.work.next()

    def absorb(self, log: StepExecutionLog) -> bool:
        return isinstance(self.work, Dialogue) and self.work.absorb(log)

    @classmethod
    def before_delete(cls, run: Run) -> None:
        generation = Generation.objects.get(run=run)
        if generation.version:
            raise Conflict(f"This run is version {generation.version} of a project. Delete the project to remove it.")
        if generation.parent_id is None:
            # The project never got a first version, and now cannot.
            generation.project.delete()
