from typing import Any

from django.db.models import Q

from engine.errors import BadInput, Conflict
from engine.models import Run, StepExecutionLog
from engine.workflow import Next, Workflow, register
from knowledge.access import BATCHES
from knowledge.models import Batch
from knowledge.uses import Use, register_use
from projects.access import PROJECTS
from projects.context.intent import detect_intent
from projects.models import KIND, Generation, Origin
from projects.versions import lock_project
from projects.workflow.answer import Answering
from projects.workflow.change import Editing
from projects.workflow.dialogue import Dialogue
from projects.workflow.history import touched
from projects.workflow.new_project import NewProject
from projects.workflow.review import Reviewing
from web.access import Verb

MOST_NAMED = 100


def _move(run: Run, old: Batch, new: Batch) -> None:
    Generation.objects.filter(run=run).update(batch=new)


register_use(KIND, Use("change", lambda batch: Q(generation__batch=batch), lambda run, source: False, move=_move))


@register
class GenerationWorkflow(Workflow):
    kind = KIND
    version = 3

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        generation = Generation.objects.select_related("project").get(run=run)
        generation.run, self.generation = run, generation
        self.work: NewProject | Dialogue | Reviewing
        if generation.findings is not None:
            self.work = Reviewing(run, generation)
        elif generation.source == Origin.ASK:
            self.work = Answering(run, generation)
        elif generation.source == Origin.GENERATE and generation.changes is None:
            self.work = NewProject(run, generation)
        else:
            self.work = Editing(run, generation)

    def next(self) -> Next:
        return self.work.next()

    def absorb(self, log: StepExecutionLog) -> bool:
        return isinstance(self.work, Dialogue) and self.work.absorb(log)

    @classmethod
    def start(cls, run: Run, inputs: dict[str, Any]) -> None:
        """A change to a project's active version: `project_id`, `prompt`, and optionally `batch_id`."""
        user, prompt = run.actor or run.owner, inputs["prompt"]
        project = lock_project(PROJECTS.find(user, inputs["project_id"], Verb.EDIT).id)
        if project.owner_id != run.owner_id:
            raise BadInput("This work and that project have different owners.", field="project_id")
        if not (parent := project.active_generation):
            raise Conflict("That project has no version yet.")
        request = {"prompt": prompt, "intent": detect_intent(prompt).value, "checks": project.checks}
        request |= {name: getattr(parent, name) for name in ("tech_stack", "domain", "constraints")}
        request["batch"] = inputs.get("batch_id") and BATCHES.find(run.owner, inputs["batch_id"], Verb.VIEW)
        Generation.objects.create(
            run=run, project=project, parent=parent, source=Origin.ITERATE, author=user, **request
        )

    def result(self) -> tuple[str, Any]:
        generation = self.generation
        paths = touched(generation) if generation.changes and generation.parent_id else []
        listed = f"It changed {', '.join(paths[:MOST_NAMED])}{' and more' if paths[MOST_NAMED:] else ''}."
        said = [generation.answer or generation.message]
        if generation.version:
            said.append(f"This is version {generation.version} of {generation.project.name}.")
        data = {"project_id": str(generation.project_id), "version": generation.version, "changes": generation.changes}
        return "\n\n".join(filter(None, [*said, listed if paths else ""])), data

    @classmethod
    def require_review(cls, run: Run) -> None:
        Generation.objects.filter(run=run).update(review=True)

    @classmethod
    def before_delete(cls, run: Run) -> None:
        generation = Generation.objects.get(run=run)
        if generation.version:
            raise Conflict(f"This run is version {generation.version} of a project. Delete the project to remove it.")
        if generation.parent_id is None and not generation.project.generations.exclude(pk=generation.pk).exists():
            # The project never got a first version, and now cannot.
            generation.project.delete()
