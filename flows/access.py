from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from engine.models import Outcome, StepKind
from flows.models import KIND, Flow, Message, Role, Session
from web.access import RUNS, Access
from web.finding import holds, register_result
from web.prompts import sees_prompts

FLOWS = Access(Flow, shared_as="flow")
ROLES = Access(Role)
SESSIONS = Access(Session, parent=("run", RUNS), load=lambda sessions: sessions.select_related("run"))
RUNS.open_with("run", "session__shared_as")


def _was_said(word: str) -> Q:
    said = Message.objects.filter(run=OuterRef("pk"), outcome=Outcome.SUCCEEDED, kind=StepKind.MESSAGE)
    return Q(Exists(said.filter(holds("output", word))))


register_result(KIND, _was_said)


def definition_for(user_id: UUID | None, session: Session) -> dict[str, Any]:
    """Its roles' prompts and its steps' instructions are what its exact prompts are made of."""
    flow = session.definition
    if sees_prompts(user_id, session.run):
        return flow
    roles = [role | {"prompt": ""} for role in flow["roles"]]
    return flow | {"roles": roles, "steps": [step | {"instruction": ""} for step in flow["steps"]]}
