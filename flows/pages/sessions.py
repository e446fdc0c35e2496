"""The list of sessions, and the form that starts one."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from flows.access import FLOWS, ROLES
from flows.actions import ensure_library
from flows.definition import FlowDefinition
from flows.models import KIND
from flows.pages import diagram
from web.shell import PageRequest, list_page, page

FLOWS_OFFERED = 12


@page
def new_session(request: PageRequest) -> HttpResponse:
    ensure_library(user=request.user)
    usable = FLOWS.visible_to(request.user).order_by("-id")
    flows = list(usable.defer("roles", "steps")[:FLOWS_OFFERED])
    try:
        flow = usable.filter(id=UUID(request.GET.get("flow", ""))).first() or usable.first()
    except ValueError:
        flow = usable.first()
    context: dict[str, Any] = {"flow": flow}
    if flow:
        context |= {
            "flows": flows if flow in flows else [flow, *flows[:-1]],
            "personas": ROLES.visible_to(request.user).order_by("name").only("name"),
            "diagram": diagram.draw(FlowDefinition.model_validate(flow.definition)),
        }
    return render(request, "flows/new_session.html", context)


urlpatterns = [
    path("sessions", list_page(KIND, "flows/sessions.html"), name="sessions"),
    path("sessions/new", new_session, name="new-session"),
]
