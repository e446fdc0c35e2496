"""Opening, checking and withdrawing gates. The caller holds the run's lock."""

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
        takes_text=ask.takes_text or not ask.decisions,
    )
    emit(run, GateOpened(gate))
    if ask.opened:
        ask.opened(gate)


def withdraw_gate(run: Run) -> None:
    for gate in run.gates.filter(closed_at=None):
        gate.closed_at, gate.withdrawn = timezone.now(), True
        gate.save(update_fields=["closed_at", "withdrawn"])
        emit(run, GateWithdrawn(gate.id))


def check_answer(gate: Gate, decision: str, feedback: str, text: str) -> None:
    if not gate.decisions:
        if not text.strip():
            raise BadInput("This gate waits for a message. Send it as text.", field="text")
        return
    if decision not in gate.decisions:
        raise BadInput(f"A {gate.kind} gate takes one of: {', '.join(gate.decisions)}.", field="decision")
    if decision == Decision.ADJUST and not feedback.strip():
        raise BadInput("Say what to adjust.", field="feedback")
    if text and not gate.takes_text:
        raise BadInput(f"A {gate.kind} gate takes no text. Use feedback.", field="text")
