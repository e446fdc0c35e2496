"""A plan's page, the form that starts one, and the notes."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from engine.models import Status
from planning import memory, progress, report
from planning.access import access_note, access_plan, notes_of
from planning.models import KIND, MAX_ITERATIONS, Plan, Stage
from planning.serializers import MAX_SELECTED
from web.access import runs_of
from web.api.pagination import search_words
from web.kinds import Kind, register_kind
from web.shell import PageRequest, page, paged, run_list

register_kind(
    Kind(
        name=KIND,
        label="Plan",
        section="Plans",
        icon="list",
        pitch="Four agents refine a plan, and stop for your decision.",
        start_label="New plan",
        list_page="plans",
        start_page="new-plan",
        run_page="plan",
        paths=("/plans", "/notes"),
    )
)


@page
def plans(request: PageRequest) -> HttpResponse:
    return render(request, "planning/plans.html", run_list(request, KIND))


@page
def new_plan(request: PageRequest) -> HttpResponse:
    finished = runs_of(request.user).filter(kind=KIND, status=Status.COMPLETED).prefetch_related(None)
    context = {
        "notes": notes_of(request.user).order_by("routine", "-updated_at")[:MAX_SELECTED],
        "earlier": finished.order_by("-id")[:MAX_SELECTED],
        "most_iterations": MAX_ITERATIONS,
    }
    return render(request, "planning/new_plan.html", context)


@page
def plan_page(request: PageRequest, plan_id: UUID) -> HttpResponse:
    plan = access_plan(request.user, plan_id)
    last, facts = plan.iterations.last(), report.metadata(plan)
    context: dict[str, Any] = {
        "run": plan.run,
        "plan": plan,
        "gate": plan.run.open_gate,
        "proposal": report.proposal_content(plan.proposal) if plan.proposal else None,
        "history": progress.history(plan),
        "facts": facts,
        "trend": progress.trend(facts["scores"]),
        "memory": memory.listed(plan),
        "lessons": plan.lessons.order_by("created_at"),
    }
    if last and plan.stage == Stage.ITERATE:
        context |= {"working": last, "title": progress.title(last.number, last.reason), "agents": progress.agents(last)}
    return render(request, "planning/plan.html", context | _document(request, plan))


def _document(request: PageRequest, plan: Plan) -> dict[str, Any]:
    """The version of the plan's text that the address asks for, and the one before it."""
    if not plan.current:
        return {}
    versions = plan.run.artifacts.filter(name=plan.current.name)
    listed = list(versions.order_by("-version").values("version", "author"))
    wanted = next((row["version"] for row in listed if str(row["version"]) == request.GET.get("version")), None)
    shown = versions.get(version=wanted) if wanted else plan.current
    view = request.GET.get("view", "")
    previous = versions.filter(version__lt=shown.version).order_by("version").last() if view == "changes" else None
    return {"shown": shown, "versions": listed, "view": view, "previous": previous}


@page
def iteration(request: PageRequest, plan_id: UUID, position: int) -> HttpResponse:
    """What each agent wrote in one iteration."""
    row = get_object_or_404(access_plan(request.user, plan_id).iterations, position=position)
    work = [(name, artifact) for name, field, _ in progress.AGENTS if (artifact := getattr(row, field))]
    return render(request, "planning/iteration.html", {"work": work})


@page
def notes(request: PageRequest, note_id: UUID | None = None) -> HttpResponse:
    origin, words = request.GET.get("origin", ""), search_words(request)
    rows = notes_of(request.user, origin=origin, words=words).order_by("-id")
    if note_id:
        rows = rows.filter(id=access_note(request.user, note_id).id)
    context = {"notes": paged(request, rows), "alone": bool(note_id), "filtered": bool(origin or words)}
    return render(request, "planning/notes.html", context)


urlpatterns = [
    path("plans", plans, name="plans"),
    path("plans/new", new_plan, name="new-plan"),
    path("plans/<uuid:plan_id>", plan_page, name="plan"),
    path("plans/<uuid:plan_id>/iterations/<int:position>", iteration, name="plan-iteration"),
    path("notes", notes, name="notes"),
    path("notes/<uuid:note_id>", notes, name="note"),
]
