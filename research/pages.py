"""A research session's page, and the form that starts one."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from engine.models import Status
from knowledge.pages import sources_context
from research import limits
from research.access import RESEARCH
from research.display import cells, graph
from research.models import KIND
from research.sheet import Sheet
from web.access import Verb
from web.kinds import Kind, register_kind
from web.shell import PageRequest, page, run_list

VIEWS = ("plan", "report", "sources")

register_kind(
    Kind(
        name=KIND,
        label="Research",
        section="Research",
        icon="book",
        pitch="A cited report from your sources, in steps you can edit.",
        start_label="New research",
        list_page="research-list",
        start_page="new-research",
        run_page="research",
        paths=("/research", "/batches", "/sources"),
    )
)


@page
def research_list(request: PageRequest) -> HttpResponse:
    return render(request, "research/list.html", run_list(request, KIND))


@page
def new_research(request: PageRequest) -> HttpResponse:
    return render(request, "research/new.html", {"web": settings.SEARXNG_URL})


@page
def research_page(request: PageRequest, session_id: UUID) -> HttpResponse:
    sheet = Sheet.load(RESEARCH.find(request.user, session_id, Verb.VIEW).run)
    steps, report = cells.steps_of(sheet), cells.report_of(sheet)
    usual = "report" if sheet.run.status == Status.COMPLETED else "plan"
    has_read = any(step.cell.artifact for step in steps) and not sheet.plan.due
    context = {
        "run": sheet.run,
        "session": sheet.session,
        "gate": sheet.run.open_gate,
        "view": request.GET["view"] if request.GET.get("view") in VIEWS else usual,
        "steps": steps,
        "report": report,
        "graph": graph.lay_out(steps, report) if steps else None,
        "can_add": len(steps) < limits.PLAN_STEPS,
        "new_sources": set(sheet.new_sources().values_list("id", flat=True)),
        "unread": {source["id"] for source in sheet.unused_sources()} if has_read else (),
    }
    return render(request, "research/session.html", context | sources_context(request, sheet.session.batch))


urlpatterns = [
    path("research", research_list, name="research-list"),
    path("research/new", new_research, name="new-research"),
    path("research/<uuid:session_id>", research_page, name="research"),
]
