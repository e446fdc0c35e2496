from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.utils import timezone

from engine.actions import change_terms, command, decide_gate, new_run, take_edit
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.events import Warned, emit
from engine.models import Run, Status
from engine.offered_models import choose_model
from planning.agents import memory_budget
from planning.memory import Memory, recall
from planning.models import KIND, Note, Plan, Stage
from planning.workflow import PlanWorkflow


def start_plan(
    *,
    user: Any,
    goal: str,
    memory: Sequence[Memory],
    max_iterations: int = 1,
    checkpoint_interval: int = 2,
    model: str | None = None,
    budget: Budget | None = None,
) -> Plan:
    """`memory` comes from `planning.memory.choose_memory`."""
    spec = choose_model(model)
    entries = recall(user.pk, memory, memory_budget(spec.context - spec.max_output)).entries
    with new_run(user=user, kind=KIND, title=goal, model=model, budget=budget) as run:
        Plan.objects.create(
            run=run,
            goal=goal,
            max_iterations=max_iterations,
            checkpoint_interval=checkpoint_interval,
            memory=[entry for entry in entries if entry["selected"] or entry["use"] != "left_out"],
            stage=Stage.PROPOSE,
        )
        if lost := sum(entry["selected"] and entry["use"] != "whole" for entry in entries):
            message = f"{lost} of the {len(entries)} selected notes and plans do not fit the memory budget whole."
            emit(run, Warned(f"{message} Select fewer, or use a model with a larger context."))
        workflow = PlanWorkflow(run)
        if max_iterations == 1:
            workflow.go_on()
    return workflow.plan


def decide_proposal(
    *, plan: Plan, user: Any, decision: str, feedback: str = "", text: str = "", gate_id: UUID | None = None
) -> Run:
    """A proposal cannot be edited, so `text` is refused rather than lost."""
    gates = plan.run.gates.filter(kind="proposal")
    if gate_id:
        gate = gates.filter(id=gate_id).first()
        if gate is None:
            raise Conflict("gate_id is not a proposal of this plan.")
    else:
        gate = gates.filter(closed_at=None).first()
        if gate is None:
            raise Conflict(f"This plan is {plan.run.status}, and no proposal of it waits for a decision.")
        # Otherwise a second click on the first proposal would decide one that nobody has read.
        if gate.content["version"] > 1:
            raise Conflict("The proposal was rewritten. Read it, and send its gate_id with your decision.")
    return decide_gate(gate=gate, user=user, decision=decision, feedback=feedback, text=text)


def decide_checkpoint(
    *, plan: Plan, user: Any, checkpoint: int, decision: str, feedback: str = "", text: str = ""
) -> Run:
    asked = plan.checkpoints.filter(gate__closed_at=None).select_related("gate").first()
    if asked is None:
        raise Conflict(f"Checkpoint {checkpoint} is not open: no checkpoint of this plan waits for a decision.")
    if asked.number != checkpoint:
        raise Conflict(f"Checkpoint {checkpoint} is not open: this plan waits at checkpoint {asked.number}.")
    return decide_gate(gate=asked.gate, user=user, decision=decision, feedback=feedback, text=text)


def refine_plan(*, plan: Plan, feedback: str, model: str | None = None, budget: Budget | None = None) -> Run:
    """Run one more iteration on a plan that has ended, and end it again."""
    if not feedback.strip():
        raise BadInput("feedback: Say what to refine.", field="feedback")
    with command(plan.run_id) as run:
        if run.status not in (Status.COMPLETED, Status.REJECTED):
            advice = " Retry it to go on." if run.status in (Status.FAILED, Status.CANCELLED) else ""
            raise Conflict(f"This plan is {run.status}, and only a completed or rejected one can be refined.{advice}")
        change_terms(run, budget or {}, model)
        PlanWorkflow(run).refine(feedback)
        take_edit(run)
    return run


def add_note(*, user: Any, content: str, title: str = "") -> Note:
    return Note.objects.create(owner=user, title=title, content=content)


def change_note(*, note: Note, **changes: str) -> Note:
    """Change its `title` or `content`. A lesson that a person has rewritten is no longer routine."""
    routine = note.routine and changes.get("content", note.content) == note.content
    Note.objects.filter(id=note.id).update(**changes, routine=routine, updated_at=timezone.now())
    note.refresh_from_db()
    return note


def delete_note(*, note: Note) -> None:
    note.delete()
