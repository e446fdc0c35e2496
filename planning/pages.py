"""A plan's page, the form that starts one, and the notes."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from engine.actions import result_of
from engine.errors import Conflict
from engine.offered_models import offered_models
from knowledge.access import BATCHES
from planning.access import NOTES, PLANS, notes_of
from planning.display import facts, gates, progress
from planning.display.coverage import coverage_of
from planning.memory.entries import listed
from planning.models import KIND, MAX_ITERATIONS, Plan, Reason, Stage, Task
from planning.serializers import MAX_SELECTED
from planning.team.agents import NAMES
from web.access import RUNS, SHAREABLE, Verb
from web.api.pagination import search_words
from web.choices import choices
from web.kinds import Kind, register_kind
from web.models import User
from web.shell import PageRequest, list_page, page, paged

MOST_PLACES = 50  # The newest projects, and batches, that a task offers.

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
def new_plan(request: PageRequest) -> HttpResponse:
    finished = RUNS.owned_by(request.user).filter(plan__stage=Stage.ACCEPTED)
    context = {
        "notes": notes_of(request.user).order_by("routine", "-updated_at")[:MAX_SELECTED],
        "earlier": finished.order_by("-id")[:MAX_SELECTED],
        "most_iterations": MAX_ITERATIONS,
        "agents": NAMES,
        "models": offered_models(),
    }
    return render(request, "planning/new_plan.html", context)


@page
def plan_page(request: PageRequest, plan_id: UUID) -> HttpResponse:
    plan = PLANS.find(request.user, plan_id, Verb.VIEW)
    last, metadata, refinements = plan.iterations.last(), facts.metadata(plan), facts.refinements(plan)
    refining = plan.iterations.filter(reason=Reason.REFINE).values_list("position", flat=True)
    requests = dict(zip(refining, refinements, strict=False))
    context: dict[str, Any] = {
        "run": plan.run,
        "plan": plan,
        "gate": plan.run.open_gate,
        "proposal": gates.proposal_content(plan.proposal) if plan.proposal else None,
        "summary": progress.summary(plan, len(refinements)),
        "history": [(*entry, requests.get(entry[0].position)) for entry in progress.history(plan)],
        "facts": metadata,
        "coverage": coverage_of(plan),
        "trend": progress.trend(metadata["scores"]),
        "memory": listed(request.user.pk, plan),
        "lessons": notes_of(request.user).filter(plan=plan).order_by("created_at"),
        "batch": plan.batch_id and BATCHES.visible_to(request.user).filter(id=plan.batch_id).first(),
        # What was said of the plan before it was refined, such as "Refine to work it in", no longer holds.
        "warnings_after": refinements[-1]["seq"] if refinements else 0,
    }
    if last and plan.stage == Stage.ITERATE:
        context |= {"working": last, "title": progress.title(last.number, last.reason), "agents": progress.agents(last)}
        context["asked"] = requests.get(last.position)
    return render(request, "planning/plan.html", context | _document(request, plan) | _tasks(request, plan))


def _tasks(request: PageRequest, plan: Plan) -> dict[str, Any]:
    """Only the task that the address opens has its result and its forms drawn."""
    if not (tasks := list(plan.tasks.select_related("run"))):
        return {}
    user, owner_id = request.user, plan.run.owner_id
    readable = set(RUNS.visible_to(user).filter(parent=plan.run).values_list("id", flat=True))
    done = sum(task.status == Task.Status.DONE for task in tasks)
    context: dict[str, Any] = {"tasks": tasks, "tasks_done": done, "readable": readable}
    if not (opened := next((task for task in tasks if str(task.number) == request.GET.get("task")), None)):
        return context
    if opened.run and opened.run.id in readable:
        with suppress(Conflict):  # It has no result yet.
            context["task_result"], _ = result_of(opened.run)
    shares = RUNS.shares_of(plan.pk)
    people = Q(id=owner_id) | Q(id__in=shares.values("user")) | Q(id__in=shares.values("group__user"))
    projects = SHAREABLE["project"].open_to(user, Verb.EDIT).filter(owner=owner_id)
    batches = BATCHES.visible_to(user) & BATCHES.visible_to(owner_id)
    return context | {
        "opened": opened,
        "task_statuses": Task.Status.choices,
        "colleagues": User.objects.filter(people).order_by("username").values_list("username", flat=True),
        "projects": choices(projects.order_by("-id")[:MOST_PLACES]),
        "batches": choices(batches.order_by("-id")[:MOST_PLACES]),
    }


def _document(request: PageRequest, plan: Plan) -> dict[str, Any]:
    """The version of the plan's text that the address asks for, the one before it, and the last verdict up to it."""
    if not plan.current:
        return {}
    versions = plan.run.artifacts.filter(name=plan.current.name)
    rows = list(versions.order_by("-version").values("version", "author", "written_by__username"))
    wanted = next((row["version"] for row in rows if str(row["version"]) == request.GET.get("version")), None)
    shown = versions.get(version=wanted) if wanted else plan.current
    view = request.GET.get("view", "")
    previous = versions.filter(version__lt=shown.version).order_by("version").last() if view == "changes" else None
    judged = plan.iterations.exclude(verdict=None).filter(draft__version__lte=shown.version).last()
    return {"shown": shown, "versions": rows, "view": view, "previous": previous, "judged": judged}


@page
def iteration(request: PageRequest, plan_id: UUID, position: int) -> HttpResponse:
    """What each agent wrote in one iteration."""
    row = get_object_or_404(PLANS.find(request.user, plan_id, Verb.VIEW).iterations, position=position)
    work = [(name, artifact) for name, field, _ in progress.AGENTS if (artifact := getattr(row, field))]
    return render(request, "planning/iteration.html", {"work": work})


@page
def notes(request: PageRequest, note_id: UUID | None = None) -> HttpResponse:
    origin, words = request.GET.get("origin", ""), search_words(request)
    rows = notes_of(request.user, origin=origin, words=words).order_by("-id")
    if note_id:
        rows = rows.filter(id=NOTES.find(request.user, note_id, Verb.VIEW).id)
    context = {"notes": paged(request, rows), "alone": bool(note_id), "filtered": bool(origin or words)}
    return render(request, "planning/notes.html", context)


urlpatterns = [
    path("plans", list_page(KIND, "planning/plans.html"), name="plans"),
    path("plans/new", new_plan, name="new-plan"),
    path("plans/<uuid:plan_id>", plan_page, name="plan"),
    path("plans/<uuid:plan_id>/iterations/<int:position>", iteration, name="plan-iteration"),
    path("notes", notes, name="notes"),
    path("notes/<uuid:note_id>", notes, name="note"),
]
