"""The calls of one reply, made one at a time in the order that the model gave them.

All that decides what happens next is in committed rows: the model's request with each call's target, a log for each
try, and the gates. So a key names a call by its place alone, and means the same call after any restart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine.actions import record_step
from engine.conversation.long_results import result_room
from engine.conversation.thread import Exchange
from engine.conversation.tools import CallStatus, Told, Tool, Use
from engine.models import Decision, Gate, Run, StepExecutionLog, StepKind
from engine.text.clean import clean
from engine.workflow import Ask, Child, Effect, InDoubt, Result, Step, Work, make_key

GATE_KINDS = ("tool", "tool_unknown")
_DECIDED = {
    CallStatus.REJECTED: "A person rejected this call, so it was not made.",
    CallStatus.HAPPENED: (
        "The tool's answer was lost. A person checked: the call did take effect. Do not make it again."
    ),
    CallStatus.DID_NOT_HAPPEN: (
        "The tool's answer was lost. A person checked: the call had no effect, and was not resent."
    ),
}


@dataclass
class NextCall:
    """The first call of an exchange that has no result."""

    run: Run
    exchange: Exchange
    place: str  # The thread's name and the exchange's number.
    step_id: str
    labels: dict[str, Any]
    about: dict[str, Any]  # For its gates.

    def __post_init__(self) -> None:
        exchange, index = self.exchange, len(self.exchange.results)
        self.call, self.target, self.doubts = exchange.calls[index], exchange.data["targets"][index], exchange.doubts
        self.key = make_key(f"{self.place}.{index + 1}.{len(self.doubts) + 1}", "tool")
        self.title = clean(self.call["name"])[:200]
        room, arguments = exchange.data["room"], self.call["arguments"]
        alike, was_sent = sum(call["name"] == self.call["name"] for call in exchange.calls), bool(self.doubts)
        rooms = result_room(room), room
        self.use = Use(self.run, self.key, arguments, self.target, *rooms, alike, was_sent, self._answer)

    def by(self, tool: Tool) -> list[Step] | Ask:
        self.title = clean(tool.title(self.use.arguments))[:200] or self.title
        self.step_id = tool.step_id or self.step_id
        task = tool.start(self.use)
        if isinstance(task, Ask):
            return task
        if isinstance(task, Effect) and not self._is_approved():
            return self._ask(tool)

        def save(result: Result) -> None:
            lost = isinstance(result.value, InDoubt)
            told = Told(result.value.cause, CallStatus.UNKNOWN) if lost else tool.told(self.use, result.value)
            self._fill(result.log, told)

        return self._as_step(task, save, tool.kind, tool.logs_only)

    def _is_approved(self) -> bool:
        return self.run.gates.filter(kind__in=GATE_KINDS, decision=Decision.APPROVE, content__key=self.key).exists()

    def refused(self, problem: str) -> list[Step]:
        async def nothing() -> None:
            return None

        told = Told(f"This call was not made. {problem}", CallStatus.NOT_RUN)
        return self._as_step(Work(nothing), lambda result: self._fill(result.log, told), StepKind.TOOL_CALL)

    def _as_step(
        self, task: Work | Callable[[], Work] | Effect | Child, save: Any, kind: StepKind, logs_only: bool = False
    ) -> list[Step]:
        prepare, quick = (task, False) if callable(task) else (lambda: task, True)
        named = self.title, self.labels
        return [Step(self.step_id, self.key, prepare, save, *named, quick=quick, kind=kind, logs_only=logs_only)]

    def _fill(self, log: StepExecutionLog, told: Told) -> None:
        log.output, log.data = clean(told.text), self._shown | told.data
        if told.parts:
            log.data["parts"] = list(map(clean, told.parts))
        elif not log.output:
            log.output = "(nothing)"
        log.labels, log.result_type = self.labels | {"status": told.status.value}, told.result_type

    def _answer(self, told: Told) -> StepExecutionLog:
        log = StepExecutionLog(kind=StepKind.TOOL_CALL, step_id=self.step_id, key=self.key, title=self.title)
        self._fill(log, told)
        record_step(self.run, log)
        return log

    @property
    def _shown(self) -> dict[str, Any]:
        return {"server": self.target["server"], "tool": self.target["tool"], "arguments": self.call["arguments"]}

    def _ask(self, tool: Tool) -> Ask:
        def decided(gate: Gate) -> None:
            if gate.decision == Decision.APPROVE:
                tool.check_approval(self.use, gate)
                return
            status = CallStatus.DID_NOT_HAPPEN if self.doubts else CallStatus.REJECTED
            if gate.decision == Decision.FINISH:
                status = CallStatus.HAPPENED
            feedback = f" They said: {gate.feedback}" if gate.feedback.strip() else ""
            self._answer(Told(_DECIDED[status] + feedback, status))

        content = self._shown | self.about | {"key": self.key}
        kind, decisions = "tool", [Decision.APPROVE, Decision.REJECT]
        if self.doubts:
            kind, decisions = "tool_unknown", [Decision.APPROVE, Decision.FINISH, Decision.REJECT]
            content |= {"cause": self.doubts[-1], "times_sent": len(self.doubts)}
        return Ask(kind, content, decided, tuple(decisions), unused_feedback=(Decision.APPROVE,), is_step=False)
