"""Every write to a run that is not the driver's. Callers have checked that the user may reach the run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from engine.blobs import sweep_blobs
from engine.budget import Budget, require_price, set_budget
from engine.catalog import choose_model, find_model
from engine.commit import append_log, write_run
from engine.errors import Conflict
from engine.events import GateDecided, StepCompleted, emit
from engine.gates import check_answer, withdraw_gate
from engine.logs import current_run
from engine.models import BUSY, Gate, Outcome, PauseReason, Run, Status, StepExecutionLog
from engine.states import On, begin, move
from engine.text.tidy import one_line
from engine.workflow import WORKFLOWS, Ask, load_workflow

Control = Literal["pause", "resume", "cancel", "retry"]


@contextmanager
def new_run(
    *,
    user: Any,
    kind: str,
    title: str,
    model: str | None = None,
    budget: Budget | None = None,
    status: Status = Status.QUEUED,
) -> Iterator[Run]:
    """Create a run. The block adds the app's own rows and events, in the same transaction."""
    spec = choose_model(model)
    run = Run(
        owner=user,
        kind=kind,
        workflow_version=WORKFLOWS[kind].version,
        title=one_line(title, 200),
        model=spec.id,
        cost_known=spec.price is not None,
    )
    set_budget(run, budget or {})
    require_price(run, spec)
    paused = status == Status.PAUSED
    run.allowance = 0 if paused else None
    with transaction.atomic():
        begin(run, status, pause_reason=PauseReason.PERSON if paused else "")
        run.save(force_insert=True)
        yield run
        write_run(run)


def lock_run(run_id: UUID) -> Run:
    """Take the run's lock until the transaction ends. To change the run, use `command`."""
    current_run.set(str(run_id))
    return Run.objects.select_for_update(no_key=True).get(id=run_id)


@contextmanager
def command(run_id: UUID) -> Iterator[Run]:
    """One transaction under the run's lock. Raising the counter makes its driver reload before the next commit."""
    with transaction.atomic():
        run = lock_run(run_id)
        run.commands += 1
        yield run
        write_run(run)


def take_edit(run: Run) -> None:
    """Inside a command that leaves work to do: withdraw the gate, or reopen the run, and wake it."""
    if run.status == Status.WAITING:
        withdraw_gate(run)
    elif run.status not in (*BUSY, Status.PAUSED):
        _start_afresh(run)
        run.allowance = None
    move(run, On.EDIT)


def record_step(run: Run, log: StepExecutionLog) -> None:
    """Inside a command: log a step that a person did."""
    log.outcome = Outcome.SUCCEEDED
    append_log(run, log)
    emit(run, StepCompleted(log))


def control_run(*, run: Run, action: Control, budget: Budget | None = None, model: str | None = None) -> Run:
    with command(run.id) as run:
        if action == "pause":
            move(run, On.PAUSE, pause_reason=PauseReason.PERSON)
            run.allowance = 0
        elif action == "resume":
            move(run, On.RESUME)
            run.allowance = None
        elif action == "cancel":
            withdraw_gate(run)
            move(run, On.CANCEL)
            run.epoch += 1
        else:
            move(run, On.RETRY)
            _start_afresh(run)
            # A single step that failed is retried as a single step.
            run.allowance = run.allowance or None
        if model or budget:
            change_terms(run, budget or {}, model)
    return run


def allow_one_step(run: Run) -> None:
    """Inside a command: let a paused run take one step."""
    move(run, On.STEP)
    run.allowance = 1


def decide_gate(*, gate: Gate, user: Any, decision: str = "", feedback: str = "", text: str = "") -> Run:
    """Record a person's answer and let the run go on."""
    with command(gate.run_id) as run:
        # Re-read under the lock: two clicks can both have seen an open gate.
        gate.refresh_from_db()
        if not gate.is_open:
            raise Conflict("This gate was withdrawn." if gate.withdrawn else "This gate was already decided.")
        check_answer(gate, decision, feedback, text)
        ask = load_workflow(run).next()
        gate.decision = decision if gate.decisions else ""
        gate.feedback, gate.text, gate.decided_by, gate.closed_at = feedback, text, user, timezone.now()
        gate.save()
        emit(run, GateDecided(gate.id, gate.kind, str(gate.decision) or None, feedback))
        if not isinstance(ask, Ask):
            raise Conflict("This run no longer asks that question. Cancel it and retry to go on.")
        ask.save(gate)
        move(run, On.ANSWER)
    return run


@transaction.atomic
def delete_run(*, run: Run) -> None:
    """A driver that holds the run finds it gone, and aborts its calls."""
    run = lock_run(run.id)
    if workflow := WORKFLOWS.get(run.kind):
        workflow.before_delete(run)
    run.delete()
    sweep_blobs(run.owner_id)


def _start_afresh(run: Run) -> None:
    run.pending_steps.all().delete()
    run.crashes = 0


def change_terms(run: Run, budget: Budget, model: str | None) -> None:
    set_budget(run, budget)
    spec = choose_model(model) if model else find_model(run.model)
    if spec is None:
        return
    require_price(run, spec)
    if spec.id != run.model:
        run.model = spec.id
        # The last model's backoff and context size say nothing about this one.
        run.pending_steps.all().delete()
        if not run.calls:
            run.cost_known = spec.price is not None
