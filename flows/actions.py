from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import transaction

from engine.actions import allow_one_step, command, lock_run, new_run
from engine.budget import Budget, require_price
from engine.errors import BadInput, Conflict
from engine.events import StepCompleted, emit
from engine.ids import new_id
from engine.models import BUSY, Outcome, PromptBlob, Run, Status, StepExecutionLog
from engine.offered_models import choose_model, find_model
from flows.definition import word
from flows.models import KIND, Flow, Library, Role, Session
from flows.validation import parse_flow, refusal
from flows.workflow import FlowWorkflow
from flows.yaml_files import load_yaml

BUNDLED = Path(__file__).parent / "bundled"

# What the API adds to a flow, so that one can be read, changed and sent back.
READ_ONLY = ("id", "created_at", "updated_at")


def save_flow(*, user: Any, data: dict[str, Any], flow: Flow | None = None) -> Flow:
    """Create a flow, or replace one. Its sessions keep the definition that they started with."""
    definition = parse_flow({key: value for key, value in data.items() if key not in READ_ONLY}).as_json()
    for index, role in enumerate(definition["roles"]):
        if role.get("model"):
            try:
                role["model"] = choose_model(role["model"]).id
            except BadInput as error:
                raise refusal([(f"roles.{index}.model", f"Role {role['name']}, model: {error.message}")]) from None
    flow = flow or Flow(owner=user)
    flow.name, flow.description = definition["name"], definition.get("description", "")
    flow.roles, flow.steps = definition["roles"], definition["steps"]
    flow.save()
    return flow


@transaction.atomic
def change_flow(*, flow: Flow, changes: dict[str, Any]) -> Flow:
    flow = Flow.objects.select_for_update(no_key=True).get(id=flow.id)
    data = flow.definition | {word(key): value for key, value in changes.items()}
    return save_flow(user=flow.owner, data=data, flow=flow)


def delete_flow(*, flow: Flow) -> None:
    flow.delete()


def ensure_library(*, user: Any) -> None:
    """Give a user their own copies of the bundled flows, once."""
    if Library.objects.filter(owner=user).exists():
        return
    with transaction.atomic():
        if Library.objects.get_or_create(owner=user)[1]:
            for path in sorted(BUNDLED.glob("*.yaml"), reverse=True):
                save_flow(user=user, data=load_yaml(path.read_text("utf-8")))


def bundled_flow(user: Any, name: str) -> Flow:
    """The user's unchanged copy of a bundled flow, made anew if they have none."""
    ensure_library(user=user)
    data = load_yaml((BUNDLED / f"{name}.yaml").read_text("utf-8"))
    definition = parse_flow(data).as_json()
    copies = Flow.objects.filter(owner=user, name=definition["name"])
    return next((flow for flow in copies if flow.definition == definition), None) or save_flow(user=user, data=data)


def save_role(*, user: Any, role: Role | None = None, **fields: Any) -> Role:
    role = role or Role(owner=user)
    if "model" in fields:
        fields["model"] = choose_model(fields["model"]).id if fields["model"] else ""
    for name, value in fields.items():
        setattr(role, name, value)
    role.save()
    return role


def delete_role(*, role: Role) -> None:
    role.delete()


def start_session(
    *,
    user: Any,
    flow: Flow,
    topic: str,
    autoplay: bool = False,
    cast: dict[str, str] | None = None,
    model: str | None = None,
    budget: Budget | None = None,
) -> Session:
    definition = flow.definition | {"roles": _cast(user, flow.roles, cast or {})}
    status = Status.QUEUED if autoplay else Status.PAUSED
    with new_run(user=user, kind=KIND, title=topic, model=model, budget=budget, status=status) as run:
        _require_prices(run, definition)
        return Session.objects.create(run=run, flow=flow, definition=definition, topic=topic)


def _cast(user: Any, roles: list[dict[str, Any]], cast: dict[str, str]) -> list[dict[str, Any]]:
    """A persona takes over a role's prompt and model. The role keeps its name, which the steps refer to."""
    by_name = {role["name"].casefold(): dict(role) for role in roles}
    for name, player in cast.items():
        role = by_name.get(name.strip().casefold())
        if role is None:
            names = ", ".join(role["name"] for role in roles)
            raise BadInput(f'cast: "{name}" is not a role of this flow. It has {names}.', field=f"cast.{name}")
        if word(player) == "human":
            role["human"] = True
            continue
        try:
            persona = Role.objects.get(owner=user, id=UUID(player))
        except (ValueError, Role.DoesNotExist):
            message = f'cast: Give "{name}" the id of one of your roles, or "human".'
            raise BadInput(message, field=f"cast.{name}") from None
        role.update(prompt=persona.prompt, model=persona.model or None, human=persona.human)
    return list(by_name.values())


def _require_prices(run: Run, definition: dict[str, Any]) -> None:
    for role in definition["roles"]:
        if not role.get("human") and (model := find_model(role.get("model") or "")):
            require_price(run, model)


def run_next_step(*, session: Session) -> tuple[Run, int]:
    """Let a paused session play one step. Also gives the number of its last step log before that step."""
    with command(session.run_id) as run:
        if run.status == Status.PAUSED:
            allow_one_step(run)
        elif run.status in BUSY:
            raise Conflict("This session is playing. Pause it, or wait for its step to end.")
        elif run.status != Status.WAITING:
            advice = " Retry it to go on." if run.status in (Status.FAILED, Status.CANCELLED) else ""
            raise Conflict(f"This session is {run.status}.{advice}")
        return run, run.last_log


@transaction.atomic
def branch_session(
    *,
    session: Session,
    message_id: UUID,
    content: str | None = None,
    autoplay: bool = False,
    model: str | None = None,
    budget: Budget | None = None,
) -> Session:
    """A new session that goes on after a message. A rewritten message is judged again by its loop's exit condition."""
    # The lock keeps the origin, and so its blobs, from being deleted halfway through the copy.
    origin = lock_run(session.run_id)
    message = session.messages.filter(id=message_id).first()
    if message is None:
        raise BadInput("message_id: This session has no such message.", field="message_id")
    kept = origin.logs.filter(outcome=Outcome.SUCCEEDED, number__lte=message.number - (content is not None))
    model = model or (origin.model if find_model(origin.model) else None)
    status = Status.QUEUED if autoplay else Status.PAUSED

    with new_run(user=origin.owner, kind=KIND, title=origin.title, model=model, budget=budget, status=status) as run:
        _require_prices(run, session.definition)
        branch = Session.objects.create(
            run=run, flow_id=session.flow_id, definition=session.definition, topic=session.topic, origin=session
        )
        # Copies keep their numbers, which the stored prompts refer to.
        logs = list(kept.order_by("number"))
        for log in logs:
            log.id, log.run, run.last_log = new_id(), run, log.number
            emit(run, StepCompleted(log))
        StepExecutionLog.objects.bulk_create(logs, batch_size=500)
        blob_ids = origin.prompt_blobs.values_list("blob_id", flat=True)
        PromptBlob.objects.bulk_create([PromptBlob(run=run, blob_id=blob_id) for blob_id in blob_ids], batch_size=500)
        workflow = FlowWorkflow(run)
        if content is not None:
            workflow.add_message(content)
        if workflow.position.order is None and not autoplay:
            # Nothing is left to step through, so let it end.
            allow_one_step(run)
    return branch
