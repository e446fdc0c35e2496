"""The rows of a new session, whether a person or another run starts it."""

from uuid import UUID

from django.http import Http404

from engine.errors import BadInput
from engine.events import Warned, emit
from engine.models import Run
from flows.access import FLOWS
from flows.models import Flow, Session
from flows.workflow.needs import Roles, check_players, find_child_tools, lock_batches, played_by_models
from flows.workflow.toolbox import RESEARCH, reads_documents


def begin_session(run: Run, flow: Flow, roles: Roles, topic: str, batch_id: UUID | None) -> Session:
    """The flow is locked, which keeps it from being deleted before the session points at it."""
    batches = lock_batches(run.owner, batch_id, roles)
    child_tools = find_child_tools(run.owner, flow, roles)
    check_players(run, roles, child_tools)
    definition = flow.definition | {"roles": roles}
    session = Session.objects.create(
        run=run, flow=flow, definition=definition, topic=topic, batch_id=batch_id, child_tools=child_tools
    )
    if batches:
        session.batches.set(batches)
    for role in played_by_models(roles):
        if batch_id or role.get("batch_id"):
            continue
        for name in role.get("tools", ()):
            if reads_documents(name) or (name == RESEARCH.name and name in child_tools):
                emit(run, Warned(f"{role['name']} has the {name} tool, and this session has no documents to search."))
    return session


def begin_as_child(run: Run, flow_id: str, topic: str, batch_id: str | None) -> None:
    """It plays the flow as that is now, if its owner may still see it."""
    flow = FLOWS.visible_to(run.owner_id).select_for_update(no_key=True).filter(id=flow_id).first()
    if flow is None:
        raise BadInput("The flow was deleted, or is no longer shared with this run's owner.")
    try:
        begin_session(run, flow, flow.roles, topic, UUID(batch_id) if batch_id else None)
    except Http404:
        raise BadInput("The batch was deleted, or is no longer shared with this run's owner.") from None
