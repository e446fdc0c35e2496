import logging
from functools import partial
from typing import Any

from engine.actions import record_step
from engine.events import Warned, emit
from engine.models import Gate, ResultType, Run, StepExecutionLog
from engine.prompts import Entry, Flexible, History, Shared, render_prompt
from engine.workflow import Ask, Call, End, Next, Result, Step, Workflow, make_key, register
from flows.definition import FlowDefinition, FlowStep, LastMessages, RoleMessages
from flows.events import LoopBroken, LoopContinued
from flows.loops import Route
from flows.models import KIND, Session, move_labels, move_of

TASKS = {
    None: "Take your turn.",
    "ask": "Ask the one question that would move this forward most.",
    "answer": "Answer the last question directly, and give your reasons.",
    "review": "Review the latest work. Say what is weak and how to fix it.",
    "challenge": "Challenge the last point with the strongest objection that you have.",
    "support": "Support the last point with evidence or an example that has not been given.",
    "suggest": "Suggest a concrete improvement or next step.",
    "evaluate": "Weigh what has been proposed, and give a verdict with your reasons.",
    "summarize": "Summarize so far: what is agreed, what is disputed and what is open.",
    "conclude": "Conclude. Give the final result in full, so that it stands on its own.",
}

logger = logging.getLogger(__name__)


@register
class FlowWorkflow(Workflow):
    kind = KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        session = Session.objects.get(run=run)
        flow = FlowDefinition.model_validate(session.definition)
        self.topic, self.roles, self.route = session.topic, {role.name: role for role in flow.roles}, Route(flow.steps)
        self.position = self.route.start()
        self.transcript: list[Entry] = []
        self.last_spoke: dict[str, int] = {}
        self.by_roles: dict[tuple[str, ...], list[Entry]] = {
            tuple(step.context_scope.roles): [] for step in flow.steps if isinstance(step.context_scope, RoleMessages)
        }
        for row in session.messages.values_list("number", "step_id", "title", "output", "labels"):
            self._remember(*row)

    def models(self) -> list[str]:
        speakers = (self.roles[step.speaker] for step in self.route.steps.values())
        return list(dict.fromkeys(role.model or "" for role in speakers if not role.human))

    def absorb(self, log: StepExecutionLog) -> bool:
        self._remember(log.number, log.step_id, log.title, log.output, log.labels)
        return True

    def _remember(self, number: int, step_id: str, speaker: str, content: str, labels: dict[str, Any]) -> None:
        entry = Entry.of(number, speaker, content)
        self.last_spoke[speaker] = len(self.transcript)
        self.transcript.append(entry)
        for roles, entries in self.by_roles.items():
            if speaker in roles:
                entries.append(entry)
        self.position.apply(move_of(step_id, labels))

    def next(self) -> Next:
        if self.position.order is None:
            return End()
        step = self.route.steps[self.position.order]
        if self.roles[step.speaker].human:
            about = {"speaker": step.speaker, "target": step.target, "step_order": step.number}
            loop = {"loop_iteration": None, "max_loops": None} | self._loop_labels(step)
            return Ask("turn", about | {"instruction": _instruction(step)} | loop, self._save_turn)
        prepare = partial(self._prepare, step)
        labels = self._loop_labels(step)
        return [Step(str(step.number), self._key(), prepare, self._save, step.speaker, labels, quick=True)]

    def _key(self) -> str:
        return make_key(str(self.position.played + 1), self.position.order)

    def _loop_labels(self, step: FlowStep) -> dict[str, Any]:
        if loop := self.route.innermost_loop(step.number):
            return {"loop_iteration": self.position.passes.get(loop.order, 0) + 1, "max_loops": loop.passes}
        return {}

    def _prepare(self, step: FlowStep) -> Call:
        role = self.roles[step.speaker]
        context = {
            "speaker": role.name,
            "persona": Shared(role.prompt),
            "topic": Flexible(self.topic, "the topic"),
            "history": self._history(step),
            "target": step.target,
            "instruction": Shared(_instruction(step)),
            "accept_flag": self.route.configs[step.number].wants_accept_flag,
        }
        return Call(partial(render_prompt, "flows/turn", context), role.model or "")

    def _history(self, step: FlowStep) -> History:
        scope, transcript = step.context_scope, self.transcript
        if isinstance(scope, RoleMessages):
            return History(self.by_roles[tuple(scope.roles)], tuple(scope.roles))
        if isinstance(scope, LastMessages):
            return History(transcript[max(0, len(transcript) - scope.last) :])
        if scope == "last_round":
            return History(transcript[self.last_spoke.get(step.speaker, 0) :])
        return History({"all": transcript, "last_message": transcript[-1:], "none": []}[scope])

    def _save(self, result: Result) -> None:
        self._decide(result.log)
        self._announce(result.log)

    def _save_turn(self, gate: Gate) -> None:
        self.add_message(gate.text)

    def add_message(self, content: str) -> None:
        """Play the next step with a person's text. Inside a command."""
        assert self.position.order is not None
        step = self.route.steps[self.position.order]
        log = StepExecutionLog(step_id=str(step.number), key=self._key(), title=step.speaker, output=content)
        self._decide(log)
        if self.run.actor:
            log.labels["author"] = self.run.actor.get_username()
        record_step(self.run, log)
        self._announce(log)
        self.absorb(log)

    def _decide(self, log: StepExecutionLog) -> None:
        """Write into the log where the flow goes next, so that the message and the count are one row."""
        move = self.route.move(self.position, log.output)
        loop = self._loop_labels(self.route.steps[move.order])
        log.labels = {"turn": self.position.played + 1} | loop | move_labels(move)
        log.loop_iteration = loop.get("loop_iteration")
        if move.loop:
            log.result_type = ResultType.LOOP_CONTINUE.value if move.repeats else ResultType.LOOP_BREAK.value
        if move.bad_target is not None:
            message = f"Step {move.order} goes to step {move.bad_target}, which does not exist. Going on in order."
            logger.warning(message)
            emit(self.run, Warned(message))

    def _announce(self, log: StepExecutionLog) -> None:
        if decision := log.labels.get("loop"):
            emit(self.run, (LoopContinued if log.result_type == ResultType.LOOP_CONTINUE else LoopBroken)(**decision))


def _instruction(step: FlowStep) -> str:
    return step.instruction or TASKS[step.task_type]
