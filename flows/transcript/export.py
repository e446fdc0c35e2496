import json

from engine.models import StepExecutionLog
from flows.definition import FlowDefinition
from flows.loops import Route
from flows.models import Session
from flows.transcript.badges import badge_of
from flows.transcript.calls import ShownCall, calls_by_turn
from flows.transcript.references import references
from flows.transcript.remarks import remarks_by_turn
from flows.workflow.outputs import as_text
from knowledge.citations import escape_markdown


def as_markdown(session: Session) -> str:
    route, calls = Route(FlowDefinition.model_validate(session.definition).steps), calls_by_turn(session.run)
    parts = [f"# {session.definition['name']}", session.topic]
    remarks = remarks_by_turn(session)
    for message in session.messages.defer("prompt", "reasoning"):
        parts += map(_remark, remarks.pop(message.labels["turn"], ()))
        heading = [" ".join(message.title.split()), badge_of(route, message.step_order, message.labels)]
        parts += [f"## {' · '.join(filter(None, heading))}", "\n".join(map(_call, calls[message.labels["turn"]]))]
        parts.append(f"```json\n{as_text(message.value)}\n```" if message.is_typed else message.content)
        if message.cut:
            parts.append("*(Cut off at the model's output limit.)*")
        parts.append(references(message))
    parts += [_remark(remark) for last in remarks.values() for remark in last]
    return "\n\n".join(filter(None, parts)) + "\n"


def _remark(remark: StepExecutionLog) -> str:
    return f"## A message from {escape_markdown(remark.labels['author'])}\n\n{remark.output}"


def _call(call: ShownCall) -> str:
    called = f"{call.log.title} {json.dumps(call.arguments, ensure_ascii=False)}"
    outcome = ". ".join(filter(None, [call.status, call.decision]))
    return f"> - Tool call: {escape_markdown(called)}. {escape_markdown(outcome)}."
