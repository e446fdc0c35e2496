"""Opening, checking and withdrawing gates. The caller holds the run's lock."""

from typing import Any

from django.utils import timezone

from engine.errors import BadInput
from engine.events import GateOpened, GateWithdrawn, emit
from engine.models import Decision, Gate, Run
from engine.workflow import Ask, digest


def open_gate(run: Run, ask: Ask) -> None:
    gate = Gate.objects.create(
        run=run,
        kind=ask.kind,
        content=ask.content,
        content_hash=digest(ask.content),
        decisions=[str(decision) for decision in ask.decisions],
        takes_text=ask.takes_text or not (ask.decisions or ask.takes_result),
        takes_result=ask.takes_result,
        unused_feedback=[str(decision) for decision in ask.unused_feedback],
    )
    emit(run, GateOpened(gate))
    if ask.opened:
        ask.opened(gate)


def withdraw_gate(run: Run) -> None:
    for gate in run.gates.filter(closed_at=None):
        gate.closed_at, gate.withdrawn = timezone.now(), True
        gate.save(update_fields=["closed_at", "withdrawn"])
        emit(run, GateWithdrawn(gate.id))


def still_asks(ask: Ask, gate: Gate) -> bool:
    """A later release may show more than the one that opened the gate, so only what was shown is compared."""
    shown = {name: value for name, value in ask.content.items() if name in gate.content}
    return ask.kind == gate.kind and digest(shown) == gate.content_hash


def check_answer(gate: Gate, decision: str, feedback: str, text: str, result: Any) -> None:
    if result is not None:
        if not gate.takes_result:
            raise BadInput(f"A {gate.kind} gate takes no result.", field="result")
        if decision or text:
            raise BadInput("Send the result alone, without a decision or text.", field="result")
        return
    text_answers = gate.takes_text and Decision.APPROVE not in gate.decisions
    if text_answers and not (decision and gate.decisions):
        if not text.strip():
            raise BadInput("This gate waits for a message. Send it as text.", field="text")
        return
    if gate.takes_result and not (decision and gate.decisions):
        raise BadInput(f"A {gate.kind} gate waits for a result.", field="result")
    if decision not in gate.decisions:
        raise BadInput(f"A {gate.kind} gate takes one of: {', '.join(gate.decisions)}.", field="decision")
    if decision == Decision.ADJUST and not feedback.strip():
        raise BadInput("Say what to adjust.", field="feedback")
    if text and not gate.takes_text:
        raise BadInput(f"A {gate.kind} gate takes no text. Use feedback.", field="text")
