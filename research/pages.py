"""A research session's page, and the form that starts one."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from engine.models import Status
from knowledge.answers import answers_of
from knowledge.citations import Cited
from knowledge.pages import sources_context
from knowledge.versions import replaced_notices
from research import limits
from research.access import RESEARCH
from research.coverage import coverage_of
from research.display import cells, layout
from research.models import KIND
from research.sheet import Sheet
from web.access import Verb, may
from web.kinds import Kind, register_kind
from web.shell import PageRequest, list_page, page, paged

VIEWS = ("plan", "report", "questions", "sources")
VERSIONS_PER_PAGE = 10
FEW_STEPS = 8  # Each editor lists the other steps, so a longer plan's page has only those that were opened.
PHASE_NAMES = {"plan": "Plan", "step": "Steps", "verify": "Checks", "report": "Report and answers"}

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
def new_research(request: PageRequest) -> HttpResponse:
    return render(request, "research/new.html", {"web": settings.SEARXNG_URL, "phases": PHASE_NAMES})


@page
def research_page(request: PageRequest, session_id: UUID) -> HttpResponse:
    sheet = Sheet.load(RESEARCH.find(request.user, session_id, Verb.VIEW).run)
    steps, report = cells.steps_of(sheet), cells.report_of(sheet)
    usual = "report" if sheet.run.status == Status.COMPLETED else "plan"
    has_read = any(step.cell.artifact for step in steps) and not sheet.plan.due
    refresh, new = sheet.session.last_refresh, sheet.new_sources()
    coverage, opened = coverage_of(sheet), request.GET.getlist("edit")
    context = {
        "run": sheet.run,
        "session": sheet.session,
        "gate": sheet.run.open_gate,
        "view": request.GET["view"] if request.GET.get("view") in VIEWS else usual,
        "steps": steps,
        "report": report,
        "graph": layout.lay_out(steps, report) if steps else None,
        "answers": answers_of(sheet.run).count(),
        "may_edit": may(request.user, Verb.EDIT, sheet.run),
        "editors": [step.step_id for step in steps if len(steps) <= FEW_STEPS or str(step.step_id) in opened],
        "new_columns": cells.column_fields(),
        "column_types": cells.COLUMN_TYPES.items(),
        "can_add": len(steps) < limits.PLAN_STEPS,
        "new_sources": set(new.values_list("id", flat=True)),
        "added": new.exclude(lineage__in=sheet.session.sources.values("lineage")).count(),
        "sources_changed": sheet.sources_changed,
        "replaced_notice": "".join(replaced_notices(sheet.all_replaced)),
        "stale_steps": any(step.state.stale for step in steps),
        "refresh": refresh,
        "changes": cells.changes_of(refresh) if refresh else [],
        "coverage": coverage,
        "unread": {UUID(source.source_id) for source in coverage.unread} if has_read else (),
        "in_part": {UUID(source.source_id) for source in coverage.in_part} if has_read else (),
    }
    return render(request, "research/session.html", context | _sources(request, sheet))


def _sources(request: PageRequest, sheet: Sheet) -> dict[str, Any]:
    """Someone who may see the research and not its batch gets only the titles of the sources that it has."""
    session = sheet.session
    taken_out = set(sheet.removed_sources().values_list("id", flat=True))
    context = {"taken_out": taken_out, "source_extras": "research/source_marks.html"}
    if may(request.user, Verb.VIEW, session.batch):
        return context | sources_context(request, session.batch)
    own = session.batch.sources.filter(Q(lineage__in=session.sources.values("lineage")) | Q(id__in=taken_out))
    return context | {"sources": paged(request, own.only("id", "batch", "title", "replaces").order_by("-id"))}


@page
def history_page(request: PageRequest, session_id: UUID, step_id: int | None = None) -> HttpResponse:
    """The versions of a step's findings, or of the report."""
    sheet = Sheet.load(RESEARCH.find(request.user, session_id, Verb.VIEW).run)
    cell = sheet.cell(step_id)
    versions = paged(request, sheet.versions(cell).select_related("written_by").order_by("-version"), VERSIONS_PER_PAGE)
    context = {
        "run": sheet.run,
        "session": sheet.session,
        "cell": cell,
        "step_id": step_id,
        "steps": cells.steps_of(sheet),
        "report": cells.report_of(sheet),
        "page": versions,
        "versions": [(row, Cited.from_citations(row.content, row.data["citations"])) for row in versions],
        "may_edit": may(request.user, Verb.EDIT, sheet.run),
    }
    return render(request, "research/history.html", context)


urlpatterns = [
    path("research", list_page(KIND, "research/list.html"), name="research-list"),
    path("research/new", new_research, name="new-research"),
    path("research/<uuid:session_id>", research_page, name="research"),
    path("research/<uuid:session_id>/report/history", history_page, name="report-history"),
    path("research/<uuid:session_id>/steps/<int:step_id>/history", history_page, name="findings-history"),
]
