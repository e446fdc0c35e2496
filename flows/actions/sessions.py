"""Starting, stepping and branching sessions."""

from typing import Any
from uuid import UUID

from django.db import transaction

from engine.actions import allow_one_step, change_terms, command, lock_run, new_run
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.events import StepCompleted, emit
from engine.ids import new_id
from engine.models import BUSY, Outcome, PromptBlob, Run, Status, StepExecutionLog, StepKind
from engine.offered_models import find_model
from flows.access import ROLES
from flows.actions.library import lock
from flows.definition import word
from flows.models import KIND, Flow, Role, Session
from flows.workflow import FlowWorkflow
from flows.workflow.beginning import begin_session
from flows.workflow.needs import check_players
from web.access import Verb, require
from web.models import User

BRANCH = "Branch: "  # In its title, so that every list, link and webhook tells it from its origin.


@transaction.atomic
def start_session(
    *,
    user: User,
    flow: Flow,
    topic: str,
    autoplay: bool = False,
    cast: dict[str, str] | None = None,
    batch_id: UUID | None = None,
    model: str | None = None,
    budget: Budget | None = None,
) -> Session:
    # The lock keeps the flow from being deleted before the session points at it.
    flow = lock(user, Verb.VIEW, flow)
    roles = _cast(user, flow.roles, cast or {})
    status = Status.QUEUED if autoplay else Status.PAUSED
    with new_run(user=user, kind=KIND, title=topic, model=model, budget=budget, status=status) as run:
        return begin_session(run, flow, roles, topic, batch_id)


def _cast(user: User, roles: list[dict[str, Any]], cast: dict[str, str]) -> list[dict[str, Any]]:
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
            persona = ROLES.visible_to(user).get(id=UUID(player))
        except (ValueError, Role.DoesNotExist):
            message = f'cast: Give "{name}" the id of one of your roles, or "human".'
            raise BadInput(message, field=f"cast.{name}") from None
        role.update(prompt=persona.prompt, model=persona.model or None, human=persona.human)
    return list(by_name.values())


def run_next_step(*, user: User, session: Session) -> tuple[Run, int]:
    """Let a paused session play one step. Also gives the number of its last step log before that step."""
    require(user, Verb.EDIT, session)
    with command(session.run_id, user) as run:
        if run.awaited:
            raise Conflict(f"This is a part of the run {run.parent_id}. Step that one.")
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
    user: User,
    session: Session,
    message_id: UUID,
    content: str | None = None,
    autoplay: bool = False,
    model: str | None = None,
    budget: Budget | None = None,
    replace_models: dict[str, str] | None = None,
) -> Session:
    """A new session that goes on after a message. A rewritten message is judged again by its loop's exit condition."""
    require(user, Verb.EDIT, session)
    # The lock keeps the origin, and so its blobs, from being deleted halfway through the copy.
    origin = lock_run(session.run_id)
    flow = Flow.objects.select_for_update(no_key=True).filter(id=session.flow_id).first() if session.flow_id else None
    message = session.messages.filter(id=message_id).first()
    if message is None:
        raise BadInput("message_id: This session has no such message.", field="message_id")
    last_kept = message.number if content is None else message.number - 1
    kept = origin.logs.filter(outcome=Outcome.SUCCEEDED, number__lte=last_kept)
    model = model or (origin.model if find_model(origin.model) else None)
    status = Status.QUEUED if autoplay else Status.PAUSED

    title = BRANCH + origin.title.removeprefix(BRANCH)

    with new_run(
        user=user, owner=origin.owner, kind=KIND, title=title, model=model, budget=budget, status=status
    ) as run:
        run.replaced_models = dict(origin.replaced_models)
        branch = Session.objects.create(
            run=run,
            flow=flow,
            definition=session.definition,
            topic=session.topic,
            origin=session,
            batch_id=session.batch_id,
            child_tools=session.child_tools,
        )
        branch.batches.set(session.batches.all())
        if replace_models:
            change_terms(run, {}, None, replace_models)
        check_players(run, [role for role in session.definition["roles"] if role.get("tools")], session.child_tools)
        if user.pk != origin.owner_id:
            # It is the owner's, so its maker reaches it as they reached its origin, and for as long.
            family = [origin, origin.payer]
            sessions = Session.objects.filter(run__in=family)
            branch.shared_as.set({*family, *(shared for each in sessions for shared in each.shared_as.all())})
        # Copies keep their numbers, which the stored prompts refer to.
        logs = list(kept.order_by("number"))
        for log in logs:
            log.id, log.run, run.last_log = new_id(), run, log.number
            emit(run, StepCompleted(log))
        StepExecutionLog.objects.bulk_create(logs, batch_size=500)
        run.said = run.heard = max((log.number for log in logs if log.kind == StepKind.STEER), default=0)
        blob_ids = origin.prompt_blobs.values_list("blob_id", flat=True)
        PromptBlob.objects.bulk_create([PromptBlob(run=run, blob_id=blob_id) for blob_id in blob_ids], batch_size=500)
        workflow = FlowWorkflow(run)
        if content is not None:
            cited = message.cited.rewritten(content)
            workflow.add_message(workflow.reading.marked(cited) if workflow.reading else content, "content")
        if workflow.position.order is None and not autoplay:
            # Nothing is left to step through, so let it end.
            allow_one_step(run)
    return branch
