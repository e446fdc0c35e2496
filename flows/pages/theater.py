"""The Session theater."""

import re
from collections import defaultdict
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from engine.models import BUSY, Outcome, Status, StepExecutionLog, StepKind
from flows.access import SESSIONS, definition_for
from flows.definition import FlowDefinition, FlowStep
from flows.loops import Route
from flows.models import Flow, Message, Session, move_of
from flows.pages import diagram
from flows.transcript.badges import EXTRA, badge_of, loop_badge
from flows.transcript.calls import ShownCall, call_under_way, calls_by_turn
from flows.transcript.coverage import coverage_of
from flows.transcript.remarks import remarks_by_turn
from knowledge.access import BATCHES
from web.access import Verb, may
from web.models import User
from web.prompts import step_for
from web.shell import PageRequest, number_in, page, paged

TURNS = 50
# A page that is watching keeps its first turn in place as more arrive, up to so many.
MOST_WATCHED = 200
ACCEPT_FLAG = re.compile(r'(`{0,3})(?:(?<=```)json)?\s*\{\s*"accept"\s*:\s*(?P<accept>true|false)\s*\}\s*\1\s*$')


@page
def theater(request: PageRequest, session_id: UUID) -> HttpResponse:
    session = SESSIONS.find(request.user, session_id, Verb.VIEW)
    flow = FlowDefinition.model_validate(definition_for(request.user.pk, session))
    route, hues = Route(flow.steps), diagram.hues(flow)
    # Only what the run's row already counts, so that the page is of one moment and its socket brings the rest.
    messages = session.messages.filter(number__lte=session.run.last_log).defer("prompt", "reasoning")
    last = messages.only("number", "step_id", "labels").last()
    played = last.labels["turn"] if last else 0
    order = move_of(last.step_id, last.labels).next_order if last else route.start().order

    context: dict[str, Any] = {"run": session.run, "session": session, "played": played}
    shown: Any
    if "page" in request.GET:
        context["history"] = shown = paged(request, messages, TURNS)
    else:
        since = number_in(request, "since")
        skipped = played - TURNS if since is None else since
        skipped = min(max(skipped, played - MOST_WATCHED, 0), played)
        shown = messages[skipped:]
        context |= {"skipped": skipped, "earlier_page": (skipped - 1) // TURNS + 1}
    shown = list(shown)
    calls = _calls(session, shown, to_the_end="history" not in context)
    remarks = remarks_by_turn(session)
    coming = _coming(session, route, last, hues) if order is not None else _extra(session, route, last, hues)

    if coming and session.run.status in BUSY and _has_tools(session):
        coming["call"] = call_under_way(session.run, last.number if last else 0)

    context |= {
        "turns": [_turn(message, route, hues, calls, remarks) for message in shown],
        "coming": coming and coming | {"calls": calls[played + 1]},
        "last_remarks": remarks[played + 1],
        "coverage": coverage_of(session),
        "diagram": diagram.draw(flow, order),
        "batches": BATCHES.visible_to(request.user).filter(id__in=session.batches.values("id")).only("name"),
    }
    return render(request, "flows/theater.html", context | _relatives(request.user, session))


def _relatives(user: User, session: Session) -> dict[str, Any]:
    """A share of a session opens neither its flow nor the other branches."""
    visible = SESSIONS.visible_to(user)
    flow = Flow.objects.filter(sessions=session).only("owner").first()
    verbs = (verb for verb in (Verb.EDIT, Verb.VIEW) if flow and may(user, verb, flow))
    branches = visible.filter(origin=session).select_related("run").defer("definition", "topic")
    return {
        "flow_link": next((verb.name.capitalize() for verb in verbs), None),
        "shows_origin": session.origin_id and visible.filter(pk=session.origin_id).exists(),
        "branches": branches.order_by("-run_id")[:20],
    }


def _has_tools(session: Session) -> bool:
    return any(role.get("tools") for role in session.definition["roles"])


def _calls(session: Session, shown: list[Message], *, to_the_end: bool) -> dict[int, list[ShownCall]]:
    if not _has_tools(session):
        return defaultdict(list)
    earlier = session.messages.filter(number__lt=shown[0].number if shown else session.run.last_log + 1)
    after = earlier.values_list("number", flat=True).last() or 0
    return calls_by_turn(session.run, after, None if to_the_end or not shown else shown[-1].number)


def _turn(
    message: Message, route: Route, hues: dict[str, int], calls: dict[int, Any], remarks: dict[int, Any]
) -> dict[str, Any]:
    """A closing accept flag shows as a badge, and not in the text."""
    turn = {"message": message, "hue": hues[message.title], "text": message.content, "accepts": None}
    turn |= {"calls": calls[message.labels["turn"]], "remarks": remarks[message.labels["turn"]]}
    if route.configs[message.step_order].wants_accept_flag and (flag := ACCEPT_FLAG.search(message.content[-100:])):
        turn |= {"text": message.content.removesuffix(flag[0]), "accepts": flag["accept"] == "true"}
    return turn | {"badge": badge_of(route, message.step_order, message.labels)}


def _coming(session: Session, route: Route, last: Message | None, hues: dict[str, int]) -> dict[str, Any]:
    """The turn that plays next, or is being written now."""
    position = route.start()
    if last:
        position.apply(move_of(last.step_id, last.labels))
    assert position.order is not None
    step = route.steps[position.order]
    for loop in route.loops_around(step.number):
        closing = session.messages.filter(step_id=str(loop.order), number__lte=session.run.last_log)
        if row := closing.values_list("step_id", "labels").last():
            position.count_pass(move_of(*row))
    return _about_to_play(session, step, hues) | {
        "badge": loop_badge(route, step.number, route.loop_labels(position, step.number), position.current_round),
        "accept_flag": route.configs[step.number].wants_accept_flag,
    }


def _extra(session: Session, route: Route, last: Message | None, hues: dict[str, int]) -> dict[str, Any] | None:
    """The turn that takes up a person's message after the flow's end."""
    run = session.run
    if not (last and run.said) or run.status == Status.COMPLETED:
        return None
    is_due = run.has_unheard or _requests(session).filter(number__gt=last.number).exists()
    spoken = session.messages.exclude(model="").only("step_id").last()
    if not (is_due and spoken):
        return None
    return _about_to_play(session, route.steps[spoken.step_order], hues) | {"badge": EXTRA}


def _about_to_play(session: Session, step: FlowStep, hues: dict[str, int]) -> dict[str, Any]:
    gate = session.run.open_gate
    # What the model said beside the call that waits.
    aside = gate and gate.kind != "turn" and _requests(session).values_list("output", flat=True).last()
    return {"step": step, "aside": aside, "hue": hues[step.speaker], "gate": gate}


def _requests(session: Session) -> QuerySet[StepExecutionLog]:
    return session.run.logs.filter(kind=StepKind.TOOL_REQUEST, outcome=Outcome.SUCCEEDED).order_by("number")


@page
def turn_details(request: PageRequest, session_id: UUID, message_id: UUID) -> HttpResponse:
    message = get_object_or_404(SESSIONS.find(request.user, session_id, Verb.VIEW).messages, id=message_id)
    return render(request, "flows/turn_details.html", step_for(request.user.pk, message))


@page
def branch_form(request: PageRequest, session_id: UUID, message_id: UUID) -> HttpResponse:
    session = SESSIONS.find(request.user, session_id, Verb.EDIT)
    message = get_object_or_404(session.messages, id=message_id)
    schema = next(step.get("output") for step in session.definition["steps"] if step["order"] == message.step_order)
    return render(request, "flows/branch_form.html", {"run": session.run, "message": message, "schema": schema})


urlpatterns = [
    path("sessions/<uuid:session_id>", theater, name="session"),
    path("sessions/<uuid:session_id>/turns/<uuid:message_id>", turn_details),
    path("sessions/<uuid:session_id>/turns/<uuid:message_id>/branch", branch_form),
]
