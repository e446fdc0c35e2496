import json
from typing import Any

from engine.actions import has_unanswered_effects
from engine.conversation import CallStatus
from engine.models import StepExecutionLog
from flows.definition import FlowDefinition
from flows.loops import Route
from flows.models import Session
from flows.transcript.badges import badge_of
from flows.transcript.calls import STATUSES, ShownCall, call_under_way, calls_by_turn
from flows.transcript.coverage import coverage_of
from flows.transcript.references import references
from flows.transcript.remarks import remarks_by_turn
from flows.workflow.outputs import as_text
from knowledge.citations import escape_markdown
from knowledge.wording import ENGLISH


def as_markdown(session: Session) -> str:
    route, calls = Route(FlowDefinition.model_validate(session.definition).steps), calls_by_turn(session.run)
    parts = [f"# {session.definition['name']}", session.topic]
    remarks = remarks_by_turn(session)
    last_number = 0
    for message in session.messages.defer("prompt", "reasoning"):
        last_number = message.number
        parts += map(_remark, remarks.pop(message.labels["turn"], ()))
        heading = [" ".join(message.title.split()), badge_of(route, message.step_order, message.labels)]
        parts.append(f"## {' · '.join(filter(None, heading))}")
        if not message.model:
            parts.append(f"*Written by {escape_markdown(message.author_name or session.run.owner.get_username())}.*")
        parts.append("\n".join(map(_call, calls.pop(message.labels["turn"], ()))))
        parts.append(f"```json\n{as_text(message.value)}\n```" if message.is_typed else message.content)
        if message.cut:
            parts.append("*(Cut off at the model's output limit.)*")
        parts.append(references(message))
    parts += [_remark(remark) for last in remarks.values() for remark in last]
    unfinished = [_call(call) for left in calls.values() for call in left]
    if has_unanswered_effects(session.run) and (call := call_under_way(session.run, last_number)):
        unfinished.append(_line(call["name"], call["arguments"], STATUSES[CallStatus.UNKNOWN][0]))
    if unfinished:
        parts += ["## An unfinished turn", "\n".join(unfinished)]
    if unread := coverage_of(session).statements(ENGLISH):
        parts += ["---", *unread]
    return "\n\n".join(filter(None, parts)) + "\n"


def _remark(remark: StepExecutionLog) -> str:
    return f"## A message from {escape_markdown(remark.labels['author'])}\n\n{remark.output}"


def _call(call: ShownCall) -> str:
    return _line(call.log.title, call.arguments, ". ".join(filter(None, [call.status, call.decision])))


def _line(name: str, arguments: Any, outcome: str) -> str:
    called = f"{name} {json.dumps(arguments, ensure_ascii=False)}"
    return f"> - Tool call: {escape_markdown(called)}. {escape_markdown(outcome)}."
