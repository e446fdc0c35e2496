"""The flow editor and the role library."""

from typing import Any, get_args
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path

from flows import diagram
from flows.access import access_flow
from flows.actions import ensure_library
from flows.definition import TaskType
from flows.models import Flow, Role
from flows.validation import parse_flow
from flows.workflow import TASKS
from flows.yaml_files import dump_yaml
from web.downloads import download
from web.shell import PageRequest, page, page_action, paged

PERSONA_FIELDS = ("name", "prompt", "model", "human")
BLANK = {
    "name": "",
    "roles": [{"name": "Writer"}, {"name": "Critic"}],
    "steps": [{"order": 1, "speaker": "Writer"}, {"order": 2, "speaker": "Critic", "task_type": "review"}],
}


@page
def flows(request: PageRequest) -> HttpResponse:
    ensure_library(user=request.user)
    rows = Flow.objects.filter(owner=request.user.pk).order_by("-id")
    return render(request, "flows/flows.html", {"flows": paged(request, rows)})


@page
def editor(request: PageRequest, flow_id: UUID | None = None, copy: bool = False) -> HttpResponse:
    flow = access_flow(request.user, flow_id) if flow_id else None
    definition = flow.definition if flow else BLANK
    if flow and copy:
        definition = definition | {"name": f"{flow.name[:190]} (copy)"}
    context = {
        "flow": None if copy else flow,
        "definition": definition,
        "tasks": {task: TASKS[task] for task in get_args(get_args(TaskType)[0])},
        "personas": list(Role.objects.filter(owner=request.user.pk).order_by("name").values(*PERSONA_FIELDS)),
    }
    return render(request, "flows/editor.html", context)


@page_action
def preview(request: PageRequest, data: dict[str, Any]) -> dict[str, Any]:
    """Checks a flow as saving would, and draws it. It needs no name yet."""
    drawn = diagram.draw(parse_flow(data | {"name": "Preview"}))
    return {"html": render_to_string("flows/diagram.html", {"diagram": drawn})}


@page
def export(request: PageRequest, flow_id: UUID) -> HttpResponse:
    flow = access_flow(request.user, flow_id)
    return download(dump_yaml(flow.definition), "application/yaml", title=flow.name, extension="yaml")


@page
def roles(request: PageRequest) -> HttpResponse:
    rows = Role.objects.filter(owner=request.user.pk).order_by("name", "id")
    return render(request, "flows/roles.html", {"roles": paged(request, rows)})


urlpatterns = [
    path("flows", flows, name="flows"),
    path("flows/new", editor, name="new-flow"),
    path("flows/preview", preview, name="preview-flow"),
    path("flows/<uuid:flow_id>", editor, name="flow"),
    path("flows/<uuid:flow_id>/copy", editor, {"copy": True}, name="copy-flow"),
    path("flows/<uuid:flow_id>/export.yaml", export, name="export-flow"),
    path("roles", roles, name="roles"),
]
