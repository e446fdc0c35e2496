"""Home, and the pages that every kind of run has."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from engine.models import PauseReason, Status
from engine.stored_prompts import read_prompt
from web.access import access_run, runs_of
from web.kinds import run_path
from web.shell import page, paged, run_list

MOST_WAITING = 20


@page
def home(request: HttpRequest) -> HttpResponse:
    runs = runs_of(request.user)
    waiting = (runs.filter(status=Status.WAITING) | runs.filter(pause_reason=PauseReason.BUDGET)).order_by("status_at")
    context = {"waiting": waiting[:MOST_WAITING], "waiting_count": waiting.count()}
    return render(request, "web/home.html", context | run_list(request))


@page
def run(request: HttpRequest, run_id: UUID) -> HttpResponse:
    return redirect(run_path(access_run(request.user, run_id)))


@page
def steps(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = access_run(request.user, run_id)
    logs = run.logs.order_by("number").defer("prompt", "output", "reasoning")
    return render(request, "web/steps.html", {"run": run, "logs": paged(request, logs, 100)})


@page
def step(request: HttpRequest, run_id: UUID, log_id: UUID) -> HttpResponse:
    log = get_object_or_404(access_run(request.user, run_id).logs, id=log_id)
    return render(request, "web/parts/step.html", {"log": log, "prompt": read_prompt(log)})
