"""Every write to a run that is not the driver's. Callers have checked that the user may do it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from engine.blobs import sweep_blobs
from engine.budget import Budget, budget_of, require_price, set_budget
from engine.errors import BadInput, Conflict, Outdated
from engine.events import ChildStarted, GateDecided, Renamed, StepCompleted, TermsChanged, Warned, emit
from engine.models import BUSY, ENDED, Gate, Outcome, PauseReason, Run, Status, StepExecutionLog, User
from engine.offered_models import choose_model, find_model
from engine.process_log import current_run
from engine.steering import Remark, remarks_to, room_for
from engine.store.commit import append_log, write_run
from engine.store.copies import this_copy
from engine.store.gates import check_answer, still_asks, withdraw_gate
from engine.store.news import tell_parents
from engine.store.states import On, begin, move
from engine.text.tidy import one_line
from engine.workflow import WORKFLOWS, Ask, Child, follow_up_kinds, load_workflow, models_of

Control = Literal["pause", "resume", "cancel", "retry", "update"]

MAX_DEPTH = 3  # Of children below a run.

_warnings: ContextVar[list[str]] = ContextVar("warnings")


@contextmanager
def warning_of(messages: list[str]) -> Iterator[None]:
    """The first run that the block starts or commands emits what the list holds by then, in its own transaction."""
    token = _warnings.set(messages)
    try:
        yield
    finally:
        _warnings.reset(token)


def _emit_warnings(run: Run) -> None:
    messages = _warnings.get([])
    while messages:
        emit(run, Warned(messages.pop(0)))


@contextmanager
def new_run(
    *,
    user: User,
    kind: str,
    title: str,
    model: str | None = None,
    budget: Budget | None = None,
    status: Status = Status.QUEUED,
    owner: User | None = None,
    **family: Any,
) -> Iterator[Run]:
    """Create a run. The block adds the app's own rows and events, in the same transaction.

    It is the user's own, unless they act on something that an `owner` has shared.
    """
    spec = choose_model(model)
    run = Run(
        owner=owner or user,
        kind=kind,
        workflow_version=WORKFLOWS[kind].version,
        title=one_line(title, 200),
        model=spec.id,
        cost_known=spec.price is not None,
        **family,
    )
    set_budget(run, budget or {})
    require_price(run, spec)
    paused = status == Status.PAUSED
    run.allowance = 0 if paused else None
    run.status, run.actor = status, user
    # Clients stop listening at a status that ends the run, so that event goes last.
    ended = status == Status.COMPLETED
    with transaction.atomic():
        if not ended:
            begin(run, status, pause_reason=PauseReason.PERSON if paused else "")
        run.save(force_insert=True)
        _emit_warnings(run)
        yield run
        if ended:
            begin(run, status)
        else:
            _require_prices(run)
        write_run(run)


def finish_commands() -> None:
    """For one that is sent again. Its first process may have died after the commit, before a child told its parent."""
    transaction.on_commit(tell_parents)


def start_child(parent: Run, key: str, child: Child, *, awaited: bool = False) -> Run:
    """Under the parent's lock. One that is not `awaited` works on the side, and never moves its parent's status.

    An awaited child is told all that people have said to its parent.
    """
    if earlier := parent.children.filter(parent_key=key).first():
        # Its step was superseded, and is listed again.
        Run.objects.filter(id=earlier.id).update(awaited=awaited)
        steer_child(earlier, "retry")
        with command(earlier.id, parent.actor) as earlier:
            known = {(remark.author, remark.text) for remark in remarks_to(earlier)}
            for remark in remarks_to(parent) if awaited and earlier.status not in ENDED else ():
                if (remark.author, remark.text) not in known:
                    _add_remark(earlier, remark.author, remark.text)
        return earlier
    if _depth(parent) >= MAX_DEPTH:
        raise Conflict(f"Runs may start each other only {MAX_DEPTH} deep.")
    status = Status.PAUSED if awaited and parent.allowance == 0 else Status.QUEUED
    family: dict[str, Any] = {"parent": parent, "parent_key": key, "root": parent.payer, "awaited": awaited}
    family["told"] = {"status": Status.RUNNING.value}
    terms: dict[str, Any] = {"kind": child.kind, "title": child.title, "model": parent.model_for(child.model)}
    with new_run(user=parent.actor or parent.owner, owner=parent.owner, status=status, **terms, **family) as run:
        run.actor = parent.actor
        remarks = remarks_to(parent) if awaited else []
        for remark in remarks:
            _add_remark(run, remark.author, remark.text)
        run.heard = run.said
        WORKFLOWS[child.kind].start(run, child.inputs)
        if remarks:
            _require_room(run, remarks)
    parent.has_children, parent.answering = True, parent.answering or WORKFLOWS[child.kind].is_follow_up
    emit(parent, ChildStarted(run.id, run.kind, run.title))
    return run


def _depth(run: Run) -> int:
    return _depth(run.parent) + 1 if run.parent else 0


def lock_run(run_id: UUID) -> Run:
    """Take the run's lock until the transaction ends. To change the run, use `command`."""
    current_run.set(str(run_id))
    return Run.objects.select_for_update(no_key=True).get(id=run_id)


@contextmanager
def command(run_id: UUID, user: User | None = None) -> Iterator[Run]:
    """One transaction under the run's lock. Raising the counter makes its driver reload before the next commit."""
    with transaction.atomic():
        run = lock_run(run_id)
        run.commands, run.actor = run.commands + 1, user
        _emit_warnings(run)
        yield run
        write_run(run)


def rename_run(*, run: Run, user: User, title: str) -> Run:
    if not (title := one_line(title, 200)):
        raise BadInput("A title needs at least one visible character.", field="title")
    with command(run.id, user) as run:
        if title != run.title:
            run.title = title
            emit(run, Renamed(title))
    return run


def result_of(run: Run) -> tuple[str, Any]:
    """As its workflow gives it. It takes no lock: only a command changes a completed run, and then it is read again."""
    while (run := Run.objects.get(id=run.id)).status == Status.COMPLETED:
        result = load_workflow(run).result()
        if Run.objects.filter(id=run.id, commands=run.commands).exists():
            return result
    raise Conflict(f"This run is {run.status}, and has a result only once it has completed.")


def take_edit(run: Run) -> None:
    """Inside a command that leaves work to do: withdraw the gate, or reopen the run, and wake it."""
    if run.status == Status.WAITING:
        withdraw_gate(run)
    elif run.status not in (*BUSY, Status.PAUSED):
        _start_afresh(run)
        run.allowance = None
        _pass_down(run, "retry")
    move(run, On.EDIT)


def record_step(run: Run, log: StepExecutionLog) -> None:
    """Under the run's lock: log a step that was never listed, such as one that a person did."""
    log.outcome = Outcome.SUCCEEDED
    append_log(run, log)
    emit(run, StepCompleted(log))


def send_message(*, run: Run, user: User, text: str, interrupt: bool = False) -> Run:
    """A person's word, which every later prompt of the run and of the children that it waits for will hold."""
    with command(run.id, user) as run:
        if run.status in ENDED:
            raise Conflict(f"This run is {run.status}, so it takes no more messages.")
        _say(run, user, text, interrupt)
    return run


def _require_room(run: Run, remarks: list[Remark]) -> None:
    # Where no step has a model, the run's own answers the message.
    specs = filter(None, map(find_model, models_of(run) or [run.model_for()]))
    if (model := min(specs, key=lambda spec: spec.context - spec.max_output, default=None)) is None:
        return
    if room_for(remarks) > (most := (model.context - model.max_output) // 4):
        message = f"Every prompt holds all of a run's messages, and {model.id} has room for {most:,} tokens of them."
        raise BadInput(f"{message} Say it more briefly, or change to a model with a larger context.", field="text")


def _say(run: Run, user: User, text: str, interrupt: bool) -> None:
    _require_room(run, [*remarks_to(run), Remark(0, user.get_username(), text)])
    was_heard = not run.has_unheard
    _add_remark(run, user.get_username(), text, interrupt)
    for child_id in run.children.filter(awaited=True).exclude(status__in=ENDED).values_list("id", flat=True):
        with command(child_id, user) as child:
            if child.status not in ENDED:
                _say(child, user, text, interrupt)
                run.heard = run.said if was_heard else run.heard
    if run.status in BUSY:
        move(run, On.EDIT)


def _add_remark(run: Run, author: str, text: str, interrupt: bool = False) -> None:
    run.said = run.last_log + 1
    record_step(run, Remark(run.said, author, text, interrupt).as_log())


def control_run(
    *,
    run: Run,
    user: User | None,
    action: Control,
    budget: Budget | None = None,
    model: str | None = None,
    replace_models: Mapping[str, str] | None = None,
) -> Run:
    """A retry with a `model` also puts it in place of the failed steps' own models."""
    with command(run.id, user) as run:
        status, terms = run.status, _terms(run)
        if action == "retry" and model:
            replace_models = dict.fromkeys(failing_models(run), model) | dict(replace_models or {})
        if run.awaited and action in ("pause", "resume", "retry"):
            raise Conflict(f"This is a part of the run {run.parent_id}. {action.capitalize()} that one.")
        _act(run, action)
        if model or budget or replace_models:
            change_terms(run, budget or {}, model, replace_models)
        if (changed := _terms(run)) != terms and (run.status == status or model or budget or replace_models):
            emit(run, changed)
    return run


def _act(run: Run, action: Control) -> None:
    if action == "pause":
        move(run, On.PAUSE, pause_reason=PauseReason.PERSON)
        run.allowance = 0
    elif action == "resume":
        move(run, On.RESUME)
        run.allowance = None
    elif action == "cancel":
        withdraw_gate(run)
        _warn_of_unanswered_effects(run)
        move(run, On.CANCEL)
        run.epoch += 1
    elif action == "retry":
        move(run, On.RETRY)
        _start_afresh(run)
        # A single step that failed is retried as a single step.
        run.allowance = run.allowance or None
    elif run.status in BUSY:
        # Its driver may be holding a step back for the old budget, or sleeping out the old model's backoff.
        move(run, On.EDIT)
    if action != "update":
        _pass_down(run, action)


# The children that each action reaches. One that failed is a result, and is not tried again.
_REACHES: dict[Control, tuple[Status, ...]] = {
    "pause": (*BUSY, Status.WAITING),
    "resume": (*BUSY, Status.WAITING, Status.PAUSED),
    "cancel": (*BUSY, Status.WAITING, Status.PAUSED),
    "retry": (Status.CANCELLED,),
}


def _pass_down(run: Run, action: Control) -> None:
    if run.has_children:
        # Work on the side, such as a plan's task, has controls of its own.
        follow_ups = [] if action == "retry" else follow_up_kinds()
        for child in run.children.filter(Q(awaited=True) | Q(kind__in=follow_ups), status__in=_REACHES[action]):
            steer_child(child, action, run.actor)


def steer_child(child: Run, action: Control, user: User | None = None) -> None:
    """Under its parent's lock. It does nothing to a child that has gone past the action's reach."""
    with command(child.id, user) as child:
        if action == "resume" and child.status == Status.QUEUED:
            # It is on its way, but may have been told to pause while it was at a gate.
            child.allowance = None
            _pass_down(child, action)
        elif child.status in _REACHES[action]:
            _act(child, action)


def has_unanswered_effects(run: Run) -> bool:
    return run.started_effects.exclude(key__in=run.logs.filter(outcome=Outcome.SUCCEEDED).values("key")).exists()


def _warn_of_unanswered_effects(run: Run) -> None:
    """A cancelled run asks nobody, and may never be retried."""
    if has_unanswered_effects(run):
        doubt = "At the cancel, an approved call had been sent and not answered, so it may have taken effect."
        emit(run, Warned(f"{doubt} A retry asks what became of it."))


def _terms(run: Run) -> TermsChanged:
    pausing = run.allowance == 0 and run.status in (Status.RUNNING, Status.WAITING)
    return TermsChanged(run.model, dict(run.replaced_models), budget_of(run), pausing)


def failing_models(run: Run) -> list[str]:
    given_up = run.pending_steps.filter(next_try_at=None).values("key")
    failed = set(run.logs.filter(key__in=given_up).values_list("model", flat=True))
    return [name for name in models_of(run) if name in failed or find_model(name) is None]


def allow_one_step(run: Run) -> None:
    """Inside a command: let a paused run take one step."""
    move(run, On.STEP)
    run.allowance = 1
    _pass_down(run, "resume")


def decide_gate(
    *, gate: Gate, user: User, decision: str = "", feedback: str = "", text: str = "", result: Any = None
) -> Run:
    """Record a person's answer and let the run go on."""
    with command(gate.run_id, user) as run:
        # Re-read under the lock: two clicks can both have seen an open gate.
        gate.refresh_from_db()
        if not gate.is_open:
            raise Conflict("This gate was withdrawn." if gate.withdrawn else "This gate was already decided.")
        check_answer(gate, decision, feedback, text, result)
        ask = load_workflow(run).next()
        if isinstance(ask, Ask) and still_asks(ask, gate):
            gate.decision = decision if gate.decisions else ""
            gate.feedback, gate.text, gate.result = feedback, text, result
            gate.decided_by, gate.closed_at = user, timezone.now()
            gate.decided_in = this_copy()
            gate.save()
            emit(run, GateDecided(gate.id, gate.kind, str(gate.decision) or None, feedback, user.get_username()))
            if feedback.strip() and (not gate.decision or decision in ask.unused_feedback):
                sent = f"The feedback sent with {gate.decision or 'the answer'}"
                emit(run, Warned(f"{sent} is kept, but no model reads it and it changes nothing."))
            ask.save(gate)
            move(run, On.ANSWER)
            return run
        take_edit(run)
    raise Outdated("What this gate showed has changed, so it was withdrawn. Look at the run again.")


@transaction.atomic
def delete_run(*, run: Run) -> None:
    """A driver that holds the run finds it gone, and aborts its calls."""
    run = lock_run(run.id)
    if run.parent_id:
        raise Conflict(f"This is a part of the run {run.parent_id}, and is deleted with it.")
    # All below it are locked, so that none commits meanwhile. Parents' locks are always taken first.
    family = [run]
    for member in family:
        if workflow := WORKFLOWS.get(member.kind):
            workflow.before_delete(member)
        if member.has_children:
            family += member.children.select_for_update(no_key=True)
    run.delete()
    sweep_blobs(run.owner_id)


def set_free(child: Run) -> None:
    """From its parent's `before_delete`: a child that has ended, and started none itself, is to outlive it."""
    Run.objects.filter(id=child.id).update(parent=None, parent_key="", root=None, told={}, news_told=F("news"))


def _start_afresh(run: Run) -> None:
    run.pending_steps.all().delete()
    run.crashes = 0


def change_terms(run: Run, budget: Budget, model: str | None, replace_models: Mapping[str, str] | None = None) -> None:
    """Inside a command. `replace_models` maps models that the run calls now to those that it is to call instead."""
    if budget and run.root_id:
        raise BadInput(f"This run spends from the budget of the run {run.root_id}. Change that one.", field="budget")
    set_budget(run, budget)
    old_model = run.model
    _change_models(run, model, replace_models)
    replaced = ({old_model: run.model} if run.model != old_model else {}) | dict(replace_models or {})
    if budget or replaced:
        _pass_terms_down(run, replaced, new_budget=bool(budget))


def _pass_terms_down(run: Run, replaced: Mapping[str, str], *, new_budget: bool) -> None:
    """Its children take its new models, and ask the new budget again."""
    if not run.has_children:
        return
    is_going = run.status in (*BUSY, Status.WAITING) and run.allowance != 0
    for child_id in run.children.exclude(status__in=ENDED).values_list("id", flat=True):
        with command(child_id, run.actor) as child:
            if child.status in ENDED:
                continue
            resumes = new_budget and child.pause_reason == PauseReason.BUDGET and (is_going or not child.awaited)
            _act(child, "resume" if resumes else "update")
            if theirs := {old: replaced[old] for old in (child.model, *models_of(child)) if old in replaced}:
                _change_models(child, None, theirs)
                emit(child, _terms(child))
            _pass_terms_down(child, replaced, new_budget=new_budget)


def _change_models(run: Run, model: str | None, replace_models: Mapping[str, str] | None) -> None:
    before = run.model, dict(run.replaced_models)
    if replace_models:
        _replace_models(run, replace_models)
    if model:
        run.model = choose_model(model).id
    _require_prices(run)
    if (run.model, run.replaced_models) != before:
        # The last model's backoff and context size say nothing about this one.
        run.pending_steps.all().delete()
        if not run.calls and (spec := find_model(run.model)):
            run.cost_known = spec.price is not None


def _replace_models(run: Run, replacements: Mapping[str, str]) -> None:
    playing = {own: run.model_for(own) for own in ["", *load_workflow(run).models()]}
    for old, new in replacements.items():
        if old not in playing.values():
            names = ", ".join(dict.fromkeys(playing.values()))
            raise BadInput(f'This run does not call "{old}". It calls {names}.', field="replace_models")
        chosen = choose_model(new, field="replace_models").id
        run.replaced_models |= {own: chosen for own, name in playing.items() if own and name == old}
        if playing[""] == old:
            run.model = chosen


def _require_prices(run: Run) -> None:
    if run.payer.budget_cost is not None:
        for spec in filter(None, map(find_model, models_of(run))):
            require_price(run, spec)
