"""The Session theater."""

import re
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from engine.models import Gate
from engine.store.stored_prompts import read_prompt
from flows.access import FLOWS, SESSIONS
from flows.definition import FlowDefinition
from flows.loops import Route
from flows.models import Message, Session, move_of
from flows.pages import diagram
from web.access import Verb
from web.models import User
from web.shell import PageRequest, page, paged

TURNS = 50
# A page that is watching keeps its first turn in place as more arrive, up to so many.
MOST_WATCHED = 200
ACCEPT_FLAG = re.compile(r'(`{0,3})(?:(?<=```)json)?\s*\{\s*"accept"\s*:\s*(?P<accept>true|false)\s*\}\s*\1\s*$')


@page
def theater(request: PageRequest, session_id: UUID) -> HttpResponse:
    session = SESSIONS.find(request.user, session_id, Verb.VIEW)
    flow = FlowDefinition.model_validate(session.definition)
    route, hues = Route(flow.steps), diagram.hues(flow)
    # Only what the run's row already counts, so that the page is of one moment and its socket brings the rest.
    messages = session.messages.filter(number__lte=session.run.last_log).defer("prompt", "reasoning")
    last = messages.only("step_id", "labels").last()
    played = last.labels["turn"] if last else 0
    order = move_of(last.step_id, last.labels).next_order if last else route.start().order

    context: dict[str, Any] = {"run": session.run, "session": session, "played": played}
    if "page" in request.GET:
        context["history"] = shown = paged(request, messages, TURNS)
    else:
        since = request.GET.get("since", "")
        skipped = int(since) if since.isdecimal() and len(since) < 9 else played - TURNS
        skipped = min(max(skipped, played - MOST_WATCHED, 0), played)
        shown = messages[skipped:]
        context |= {"skipped": skipped, "earlier_page": (skipped - 1) // TURNS + 1}
    context |= {
        "turns": [(message, hues[message.title], *_verdict(message, route)) for message in shown],
        "coming": None if order is None else _coming(session, route, order, hues),
        "diagram": diagram.draw(flow, order),
    }
    return render(request, "flows/theater.html", context | _relatives(request.user, session))


def _relatives(user: User, session: Session) -> dict[str, Any]:
    """A share of a session opens neither its flow nor the other branches."""
    visible = SESSIONS.visible_to(user)
    verbs = (verb for verb in (Verb.EDIT, Verb.VIEW) if FLOWS.open_to(user, verb).filter(id=session.flow_id).exists())
    branches = visible.filter(origin=session).select_related("run").defer("definition", "topic")
    return {
        "flow_link": next((verb.name.capitalize() for verb in verbs), None),
        "shows_origin": session.origin_id and visible.filter(pk=session.origin_id).exists(),
        "branches": branches.order_by("-run_id")[:20],
    }


def _verdict(message: Message, route: Route) -> tuple[str, bool | None]:
    """The text without a closing accept flag, which shows as a badge instead, and the flag."""
    if route.configs[message.step_order].wants_accept_flag and (flag := ACCEPT_FLAG.search(message.output[-100:])):
        return message.output.removesuffix(flag[0]), flag["accept"] == "true"
    return message.output, None


def _coming(session: Session, route: Route, order: int, hues: dict[str, int]) -> dict[str, Any]:
    """The turn that plays next, or is being written now."""
    step = route.steps[order]
    gate: Gate | None = session.run.open_gate
    coming = {"step": step, "hue": hues[step.speaker], "gate": gate}
    if loop := route.innermost_loop(order):
        closing = session.messages.filter(step_id=str(loop.order), number__lte=session.run.last_log)
        row = closing.values_list("step_id", "labels").last()
        move = move_of(*row) if row else None
        passes = move.loop["executed_loops"] if move and move.loop and move.repeats else 0
        coming |= {"loop_iteration": passes + 1, "max_loops": loop.passes}
    return coming


@page
def turn_details(request: PageRequest, session_id: UUID, message_id: UUID) -> HttpResponse:
    message = get_object_or_404(SESSIONS.find(request.user, session_id, Verb.VIEW).messages, id=message_id)
    return render(request, "flows/turn_details.html", {"log": message, "prompt": read_prompt(message)})


@page
def branch_form(request: PageRequest, session_id: UUID, message_id: UUID) -> HttpResponse:
    session = SESSIONS.find(request.user, session_id, Verb.EDIT)
    message = get_object_or_404(session.messages, id=message_id)
    return render(request, "flows/branch_form.html", {"run": session.run, "message": message})


urlpatterns = [
    path("sessions/<uuid:session_id>", theater, name="session"),
    path("sessions/<uuid:session_id>/turns/<uuid:message_id>", turn_details, name="turn-details"),
    path("sessions/<uuid:session_id>/turns/<uuid:message_id>/branch", branch_form, name="branch-form"),
]
