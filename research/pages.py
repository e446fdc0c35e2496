"""A research session's page, the form that starts one, and the sources."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models.functions import Substr
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from engine.models import Status
from research import limits
from research.access import access_batch, access_research, access_source, batches_of
from research.display import cells, graph
from research.models import KIND, Batch, Source
from research.sheet import Sheet
from web.kinds import Kind, register_kind
from web.shell import page, paged, run_list, search_words

VIEWS = ("plan", "report", "sources")
MOST_BATCHES = 200
# A source can hold millions of characters. A page shows this many, or this many on each side of a quote.
PART_CHARACTERS = 20_000
AROUND_QUOTE = 3_000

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
def research_list(request: HttpRequest) -> HttpResponse:
    return render(request, "research/list.html", run_list(request, KIND))


def _sources(request: HttpRequest, batch: Batch | None) -> dict[str, Any]:
    """The context of `research/sources.html`."""
    rows = batch.sources.defer("text").order_by("-id") if batch else Source.objects.none()
    return {"batch": batch, "sources": paged(request, rows), "most_bytes": limits.SOURCE_BYTES}


@page
def new_research(request: HttpRequest) -> HttpResponse:
    try:
        batch = access_batch(request.user, UUID(request.GET.get("batch", "")))
    except ValueError:
        batch = None
    recent = list(Batch.objects.filter(owner=request.user.pk).order_by("-id")[:MOST_BATCHES])
    context = {"batches": [batch, *recent] if batch and batch not in recent else recent, "web": settings.SEARXNG_URL}
    return render(request, "research/new.html", context | _sources(request, batch))


@page
def research_page(request: HttpRequest, session_id: UUID) -> HttpResponse:
    sheet = Sheet.load(access_research(request.user, session_id).run)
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
    return render(request, "research/session.html", context | _sources(request, sheet.session.batch))


@page
def batches(request: HttpRequest) -> HttpResponse:
    rows = batches_of(request.user).order_by("-id")
    for word in search_words(request):
        rows = rows.filter(name__icontains=word)
    return render(request, "research/batches.html", {"batches": paged(request, rows)})


@page
def batch_page(request: HttpRequest, batch_id: UUID) -> HttpResponse:
    batch = access_batch(request.user, batch_id)
    sessions = batch.sessions.select_related("run").order_by("-pk")[:30]
    return render(request, "research/batch.html", {"sessions": sessions} | _sources(request, batch))


def _offset(request: HttpRequest, name: str, most: int) -> int:
    text = request.GET.get(name, "")
    return min(int(text), most) if text.isdecimal() and len(text) < 12 else 0


@page
def source_page(request: HttpRequest, source_id: UUID, template: str = "research/source.html") -> HttpResponse:
    """The text around the quote from `?start=` to `?end=`, or else the part that begins at `?at=`."""
    source = access_source(request.user, source_id)
    start, end, first = (_offset(request, name, source.characters) for name in ("start", "end", "at"))
    if start < end:
        end = min(end, start + PART_CHARACTERS)
        first, last = max(0, start - AROUND_QUOTE), end + AROUND_QUOTE
    else:
        start, end, last = first, first, first + PART_CHARACTERS
    text = Source.objects.values_list(Substr("text", first + 1, last - first), flat=True).get(id=source.id)
    context = {
        "source": source,
        "before": text[: start - first],
        "quote": text[start - first : end - first],
        "after": text[end - first :],
        "page_number": sum(offset <= start for offset in source.page_starts),
        "earlier": max(0, first - PART_CHARACTERS) if first else None,
        "later": last if last < source.characters else None,
    }
    return render(request, template, context)


urlpatterns = [
    path("research", research_list, name="research-list"),
    path("research/new", new_research, name="new-research"),
    path("research/<uuid:session_id>", research_page, name="research"),
    path("batches", batches, name="batches"),
    path("batches/<uuid:batch_id>", batch_page, name="batch"),
    path("sources/<uuid:source_id>", source_page, name="source"),
    path("sources/<uuid:source_id>/quote", source_page, {"template": "research/quote.html"}, name="source-quote"),
]
