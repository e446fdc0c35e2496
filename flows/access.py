from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404

from flows.models import Flow, Role, Session


def access_flow(user: Any, flow_id: UUID) -> Flow:
    return get_object_or_404(Flow, id=flow_id, owner=user)


def access_role(user: Any, role_id: UUID) -> Role:
    return get_object_or_404(Role, id=role_id, owner=user)


def access_session(user: Any, session_id: UUID) -> Session:
    return get_object_or_404(Session.objects.select_related("run"), run_id=session_id, run__owner=user)
