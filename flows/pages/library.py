"""The flow editor and the role library."""

from typing import Any, get_args
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path

from engine.offered_models import offered_models
from flows.access import FLOWS, ROLES
from flows.actions import ensure_library
from flows.definition import TASKS, TaskType
from flows.definition.validation import parse_flow
from flows.definition.yaml_files import dump_yaml
from flows.pages import diagram
from knowledge.access import BATCHES
from web.access import Verb, may
from web.choices import choices
from web.downloads import download
from web.shell import PageRequest, page, page_action, paged

MOST_BATCHES = 200
PERSONA_FIELDS = ("name", "prompt", "model", "human")
BLANK = {
    "name": "",
    "roles": [{"name": "Writer"}, {"name": "Critic"}],
    "steps": [{"order": 1, "speaker": "Writer"}, {"order": 2, "speaker": "Critic", "task_type": "review"}],
}


@page
def flows(request: PageRequest) -> HttpResponse:
    ensure_library(user=request.user)
    rows = FLOWS.visible_to(request.user).select_related("owner").order_by("-id")
    shown = paged(request, rows)
    editable = FLOWS.open_to(request.user, Verb.EDIT).filter(id__in=[flow.id for flow in shown])
    return render(request, "flows/flows.html", {"flows": shown, "editable": set(editable.values_list("id", flat=True))})


@page
def editor(request: PageRequest, flow_id: UUID | None = None, copy: bool = False) -> HttpResponse:
    flow = FLOWS.find(request.user, flow_id, Verb.VIEW) if flow_id else None
    definition = flow.definition if flow else BLANK
    if flow and copy:
        definition = definition | {"name": f"{flow.name[:190]} (copy)"}
    context = {
        "flow": None if copy else flow,
        "editable": copy or not flow or may(request.user, Verb.EDIT, flow),
        "definition": definition,
        "saved": {"revision": flow.revision if flow and not copy else None, "flow": definition},
        "batches": choices(BATCHES.visible_to(request.user).order_by("-id")[:MOST_BATCHES]),
        "tasks": {task: TASKS[task] for task in get_args(get_args(TaskType)[0])},
        "personas": list(ROLES.visible_to(request.user).order_by("name").values(*PERSONA_FIELDS)),
    }
    return render(request, "flows/editor.html", context)


@page_action
def preview(request: PageRequest, data: dict[str, Any]) -> dict[str, Any]:
    """Checks a flow as saving would, and draws it. It needs no name yet."""
    drawn = diagram.draw(parse_flow(data | {"name": "Preview"}))
    return {"html": render_to_string("flows/diagram.html", {"diagram": drawn})}


@page
def export(request: PageRequest, flow_id: UUID) -> HttpResponse:
    flow = FLOWS.find(request.user, flow_id, Verb.VIEW)
    return download(dump_yaml(flow.definition), "application/yaml", title=flow.name, extension="yaml")


@page
def roles(request: PageRequest) -> HttpResponse:
    rows = ROLES.visible_to(request.user).order_by("name", "id")
    offered = [model.id for model in offered_models()]
    return render(request, "flows/roles.html", {"roles": paged(request, rows), "model_ids": offered})


urlpatterns = [
    path("flows", flows, name="flows"),
    path("flows/new", editor, name="new-flow"),
    path("flows/preview", preview, name="preview-flow"),
    path("flows/<uuid:flow_id>", editor, name="flow"),
    path("flows/<uuid:flow_id>/copy", editor, {"copy": True}, name="copy-flow"),
    path("flows/<uuid:flow_id>/export.yaml", export, name="export-flow"),
    path("roles", roles, name="roles"),
]
