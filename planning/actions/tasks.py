from uuid import UUID

from engine.actions import command, send_message, start_child
from engine.errors import BadInput, Conflict
from engine.events import emit
from engine.ids import new_id
from engine.models import ENDED, Run
from engine.offered_models import choose_model
from engine.workflow import Child
from knowledge.access import BATCHES
from planning.access import PLANS
from planning.events import TaskChanged
from planning.excerpts import fit_together
from planning.models import Plan, Task, uncited
from web.access import Verb
from web.models import User

PLAN_TOKENS = 4000  # Of the plan, for a run that does one of its tasks.
LONGEST_REQUEST = 4000


def change_task(*, plan: Plan, user: User, number: int, status: str | None = None, **chosen: str) -> Task:
    """An `owner` or a `due` that a person has chosen outlasts every later version of the plan."""
    PLANS.find(user, plan.pk, Verb.EDIT)
    with command(plan.run_id, user) as run:
        task = plan.tasks.get(number=number)
        task.status = status or task.status
        for name, value in chosen.items():
            if value != getattr(task, name):
                setattr(task, name, value)
                task.chosen = sorted({*task.chosen, name})
        _save(run, task, user)
    return task


def start_task(
    *, plan: Plan, user: User, number: int, project_id: UUID | None = None, batch_id: UUID | None = None
) -> Task:
    """As a change to a project, which may read a batch, or else as research."""
    PLANS.find(user, plan.pk, Verb.EDIT)
    if not (project_id or batch_id):
        raise BadInput("Give a project_id for a change, or a batch_id for research.", field="project_id")
    inputs = {"batch_id": str(BATCHES.find(user, batch_id, Verb.VIEW).id)} if batch_id else {}
    with command(plan.run_id, user) as run:
        task = plan.tasks.get(number=number)
        if task.run and task.run.status not in ENDED:
            raise Conflict(f"Task {number} already has a run that is {task.run.status}. Cancel that one first.")
        request = f"{task.title}\n\nDone when: {task.done_when}" if task.done_when else task.title
        if project_id:
            kind, inputs = "generation", inputs | {"project_id": str(project_id), "prompt": request[:LONGEST_REQUEST]}
        else:
            kind, inputs = "research", inputs | {"question": request[:LONGEST_REQUEST]}
        task.run = start_child(run, f"task.{new_id()}", Child(kind, task.title, inputs))
        send_message(run=task.run, user=user, text=_background(plan, task, task.run))
        task.status = Task.Status.DOING if task.status == Task.Status.TODO else task.status
        _save(run, task, user)
    return task


def _background(plan: Plan, task: Task, child: Run) -> str:
    """As a message, so that every prompt has it and no search is made with its words."""
    model = choose_model(child.model)
    text = uncited(plan.current)
    [shown] = fit_together([text], min(PLAN_TOKENS, (model.context - model.max_output) // 8))
    return f"This is task {task.number} of the plan below. Do that task alone: the rest is background.\n\n{shown}"


def _save(run: Run, task: Task, user: User) -> None:
    task.save()
    emit(run, TaskChanged(task.number, task.status, task.owner, task.due, task.run_id, user.get_username()))
