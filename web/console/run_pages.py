"""Home, and the pages that every kind of run has."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from web.access import RUNS, SCHEDULES, Verb, started_by, waiting_for
from web.kinds import run_path
from web.prompts import step_for
from web.shell import PageRequest, number_in, page, paged, run_list

MOST_WAITING = 20


@page
def home(request: PageRequest) -> HttpResponse:
    waiting = waiting_for(request.user).order_by("-status_at", "-id")
    count, shown = waiting.count(), number_in(request, "waiting") or MOST_WAITING
    context = {
        "waiting": waiting[:shown],
        "waiting_count": count,
        "show_more": shown + MOST_WAITING if count > shown else None,
        "stopped_schedules": SCHEDULES.owned_by(request.user).exclude(stopped_because=""),
    }
    return render(request, "web/home.html", context | run_list(request))


@page
def run(request: PageRequest, run_id: UUID) -> HttpResponse:
    return redirect(run_path(RUNS.find(request.user, run_id, Verb.VIEW)))


@page
def steps(request: PageRequest, run_id: UUID) -> HttpResponse:
    run = RUNS.find(request.user, run_id, Verb.VIEW)
    logs = run.logs.order_by("number").defer("prompt", "output", "reasoning")
    return render(request, "web/steps.html", {"run": run, "logs": paged(request, logs, 100)})


@page
def children(request: PageRequest, run_id: UUID) -> HttpResponse:
    run = RUNS.find(request.user, run_id, Verb.VIEW)
    return render(request, "web/children.html", {"run": run, "children": paged(request, started_by(run), 100)})


@page
def step(request: PageRequest, run_id: UUID, log_id: UUID) -> HttpResponse:
    log = get_object_or_404(RUNS.find(request.user, run_id, Verb.VIEW).logs, id=log_id)
    return render(request, "web/parts/step.html", step_for(request.user.pk, log))
