from collections.abc import Mapping, Sequence
from uuid import UUID

from engine.actions import change_terms, command, decide_gate, new_run, take_edit
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.events import Warned, emit
from engine.models import Run, Status
from engine.offered_models import choose_model
from knowledge.access import BATCHES
from knowledge.actions import lock_batch
from knowledge.search.readiness import is_indexed
from planning.access import PLANS
from planning.memory.entries import Memory
from planning.memory.recalling import recall
from planning.models import KIND, Plan, Stage
from planning.team.agents import PLANNER
from planning.team.briefing import memory_budget
from planning.workflow import PlanWorkflow
from web.access import Verb
from web.models import User

STOPPED = (Status.FAILED, Status.CANCELLED)


def start_plan(
    *,
    user: User,
    goal: str,
    memory: Sequence[Memory],
    max_iterations: int = 1,
    checkpoint_interval: int = 2,
    batch_id: UUID | None = None,
    model: str | None = None,
    models: Mapping[str, str | None] | None = None,
    budget: Budget | None = None,
) -> Plan:
    """`memory` comes from `planning.memory.choosing.choose_memory`."""
    own = {agent: choose_model(name, field=f"models.{agent}").id for agent, name in (models or {}).items() if name}
    spec = choose_model(own.get(PLANNER.name) or model)
    entries = recall(user.pk, memory, memory_budget(spec.context - spec.max_output)).entries
    has_long_note = any(entry["type"] == "note" and entry["use"] == "shortened" for entry in entries)
    with new_run(user=user, kind=KIND, title=goal, model=model, budget=budget) as run:
        batch = lock_batch(BATCHES.find(user, batch_id, Verb.VIEW).id) if batch_id else None
        if batch and not batch.sources.exists():
            raise BadInput("This batch has no sources. Add one, or start without it.", field="batch_id")
        Plan.objects.create(
            run=run,
            goal=goal,
            max_iterations=max_iterations,
            checkpoint_interval=checkpoint_interval,
            memory=[entry for entry in entries if entry["selected"] or entry["use"] != "left_out"],
            batch=batch,
            agent_models=own,
            stage=Stage.PROPOSE,
            awaits_search=bool(batch and not is_indexed(batch.id)) or (has_long_note and not is_indexed(user.pk)),
        )
        if lost := sum(entry["selected"] and entry["use"] != "whole" for entry in entries):
            message = f"{lost} of the {len(entries)} selected notes and plans do not fit the memory budget whole."
            if has_long_note:
                message += " Of a long note, each agent is shown the passages that bear on its task."
            emit(run, Warned(f"{message} To show more, select fewer, or use a model with a larger context."))
        workflow = PlanWorkflow(run)
        if max_iterations == 1:
            workflow.go_on()
    return workflow.plan


def decide_proposal(
    *, plan: Plan, user: User, decision: str, feedback: str = "", text: str = "", gate_id: UUID | None = None
) -> Run:
    """A proposal cannot be edited, so `text` is refused rather than lost."""
    PLANS.find(user, plan.pk, Verb.DECIDE)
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
    *, plan: Plan, user: User, checkpoint: int, decision: str, feedback: str = "", text: str = ""
) -> Run:
    PLANS.find(user, plan.pk, Verb.DECIDE)
    asked = plan.checkpoints.filter(gate__closed_at=None).select_related("gate").first()
    if asked is None:
        raise Conflict(f"Checkpoint {checkpoint} is not open: no checkpoint of this plan waits for a decision.")
    if asked.number != checkpoint:
        raise Conflict(f"Checkpoint {checkpoint} is not open: this plan waits at checkpoint {asked.number}.")
    return decide_gate(gate=asked.gate, user=user, decision=decision, feedback=feedback, text=text)


def refine_plan(
    *,
    plan: Plan,
    user: User,
    feedback: str,
    model: str | None = None,
    replace_models: Mapping[str, str] | None = None,
    budget: Budget | None = None,
) -> Run:
    """Run one more iteration on a plan that has ended, and end it again."""
    PLANS.find(user, plan.pk, Verb.EDIT)
    if not feedback.strip():
        raise BadInput("feedback: Say what to refine.", field="feedback")
    with command(plan.run_id, user) as run:
        if run.status not in (Status.COMPLETED, Status.REJECTED):
            advice = " Retry it to go on." if run.status in STOPPED else ""
            raise Conflict(f"This plan is {run.status}, and only a completed or rejected one can be refined.{advice}")
        change_terms(run, budget or {}, model, replace_models)
        PlanWorkflow(run).refine(feedback)
        take_edit(run)
    return run
