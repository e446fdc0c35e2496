"""Plays a flow. A turn is a search of the documents, any tool calls with their approvals, and then one message."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db.models import Q

from engine.actions import record_step
from engine.conversation import Conversation, Growth, Said, Sequel, Tool, ToolSet
from engine.events import Warned, emit
from engine.models import Gate, Outcome, ResultType, Run, StepExecutionLog, StepKind
from engine.prompts import Entry, Prompt, Shared
from engine.workflow import Ask, Call, End, Next, Result, Step, Work, Workflow, make_key, register
from flows.definition import FlowDefinition, FlowRole, FlowStep
from flows.events import LoopBroken, LoopContinued
from flows.loops import Move, Route
from flows.models import KIND, Session, move_labels, move_of
from flows.transcript.references import with_references
from flows.workflow import documents, outputs
from flows.workflow.beginning import begin_as_child
from flows.workflow.briefing import TOPIC, RoleBriefing, thread_of
from flows.workflow.children import ChildTool
from flows.workflow.subject import SessionSubject
from flows.workflow.toolbox import RESEARCH, reads_documents
from flows.workflow.tools import ServerTools
from flows.workflow.transcript import Spoken
from knowledge.answers import register_subject
from knowledge.citations import unmarked
from knowledge.claims.proposals import how_to_cite
from knowledge.reading import Reading, Shelf, document_tools
from knowledge.reading.choosing import QUERY_CHARACTERS
from knowledge.search.readiness import is_indexed
from knowledge.uses import Use, register_use

logger = logging.getLogger(__name__)

register_use(KIND, Use("session", lambda batch: Q(session__batches=batch), documents.cites, move=documents.move))
register_subject(KIND, SessionSubject)


@register
class FlowWorkflow(Workflow):
    kind = KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.session = session = Session.objects.get(run=run)
        flow = FlowDefinition.model_validate(session.definition)
        self.roles, self.route = {role.name: role for role in flow.roles}, Route(flow.steps)
        self.position, self.transcript = self.route.start(), Spoken(flow.steps)
        self._threads: dict[Any, Said] = {}
        # Of the turn that is being played: the search that its speaker was given unasked, and their calls.
        self._passages: dict[str, Any] | None = None
        self._turn: Conversation | None = None
        self._warnings: set[str] = set()
        self._by_people: list[str] = []
        self._last_by_a_model: int | None = None  # The order of that step.

        last = 0
        for row in session.messages.values_list("number", "step_id", "title", "output", "labels", "model"):
            self._remember(*row)
            last = row[0]
        batches = {batch_id for role in flow.roles if (batch_id := self._batch_of(role))}
        self.reading = Reading(run) if batches else None
        self._titles = {batch_id: documents.titles(Shelf(run.owner_id, batch_id)) for batch_id in batches}
        self._unready = {batch_id for batch_id in batches if not is_indexed(batch_id)}
        if batches or any(role.tools for role in flow.roles):
            logs = list(run.logs.filter(outcome=Outcome.SUCCEEDED, number__gt=last).order_by("number"))
            for log in logs:
                self._note_passages(log)
            if any(log.kind == StepKind.TOOL_REQUEST for log in logs):
                self._turn = self._conversation(logs)

    @classmethod
    def start(cls, run: Run, inputs: dict[str, Any]) -> None:
        begin_as_child(run, inputs["flow_id"], inputs["topic"], inputs["batch_id"])

    def result(self) -> tuple[str, Any]:
        """The last typed value, or else the last message. The data is for a parent that cites."""
        last = self.session.last_typed or self.session.messages.defer("prompt").latest("number")
        typed = {"value": last.value} if last.is_typed else {}
        return with_references(last), {"content": last.content, "citations": last.citations} | typed

    def models(self) -> list[str]:
        speakers = (self.roles[step.speaker] for step in self.route.steps.values())
        return list(dict.fromkeys(role.model or "" for role in speakers if not role.human))

    def absorb(self, log: StepExecutionLog) -> bool:
        turn = self._turn if self._turn and self._turn.absorb(log) else None
        if self.reading:
            self.reading.absorb(log)
            self._note_passages(log)
        if log.kind == StepKind.MESSAGE:
            thread = self._remember(log.number, log.step_id, log.title, log.output, log.labels, log.model)
            if thread and turn:
                self._threads[thread] = turn.so_far.exchanges[-1].said
            self._passages = self._turn = None
        return True

    def _note_passages(self, log: StepExecutionLog) -> None:
        if log.step_id.endswith(".search") and "passages" in (log.data or {}):
            self._passages = log.data

    def _remember(
        self, number: int, step_id: str, speaker: str, content: str, labels: dict[str, Any], model: str
    ) -> Any:
        """Gives the thread of prompts that the message is now the last of."""
        self.transcript.add(Entry.of(number, speaker, content))
        self.position.apply(move_of(step_id, labels))
        if not model:
            self._by_people.append(content)
            return None
        self._last_by_a_model = int(step_id)
        if thread := thread_of(self.route.steps[int(step_id)]):
            self._threads[thread] = Said(number, content)
        return thread

    def _batch_of(self, role: FlowRole) -> Any:
        """The id of the documents that the role reads or searches, if any."""
        batch_id = role.batch_id or self.session.batch_id
        researches = RESEARCH.name in role.tools and RESEARCH.name in self.session.child_tools
        reads = role.documents or any(map(reads_documents, role.tools)) or researches
        return str(batch_id) if batch_id and reads and not role.human else None

    @property
    def _step(self) -> FlowStep:
        """After the flow's end, the last one that a model played: it takes up what a person has said since."""
        order = self._last_by_a_model if self._is_over else self.position.order
        assert order is not None
        return self.route.steps[order]

    @property
    def _is_over(self) -> bool:
        return self.position.order is None

    def next(self) -> Next:
        if self._is_over and (self._last_by_a_model is None or not (self.run.has_unheard or self._turn)):
            return End()
        step, number = self._step, self.position.played + 1
        role = self.roles[step.speaker]
        if role.human:
            return self._ask(step)
        batch_id = self._batch_of(role)
        # Never inside a turn, where it would take the place of a call that is approved or on its way.
        if self.reading and batch_id in self._unready - self.reading.searched and not self._turn:
            wait = Shelf(self.run.owner_id, batch_id).wait()
            return self._search(make_key("index", batch_id), "Waiting for the documents' index", wait, self._save_wait)
        if batch_id and role.documents and self._passages is None:
            shelf, model = Shelf(self.run.owner_id, batch_id), self.run.model_for(role.model or "")
            find = Work(partial(documents.find, shelf, self._queries(step), model))
            return self._search(make_key(str(number), "search"), f"Documents for {role.name}", find, self._save_search)
        self._turn = self._turn or self._conversation()
        return self._turn.next()

    def _conversation(self, logs: Sequence[StepExecutionLog] = ()) -> Conversation:
        step, number = self._step, self.position.played + 1
        role = self.roles[step.speaker]
        briefing, batch_id, said = self._briefing(step, role), self._batch_of(role), self._threads.get(thread_of(step))
        shelf = Shelf(self.run.owner_id, batch_id) if batch_id else None
        own = list(filter(reads_documents, role.tools))
        tools: list[Tool | ToolSet] = [*document_tools(self.reading, shelf, own, is_public=True)]
        children = self.session.child_tools
        for entry in dict.fromkeys(entry for entry in role.tools if entry in children):
            tools.append(ChildTool.of(entry, children[entry], role.model or "", batch_id, self.reading))
        if entries := [entry for entry in role.tools if entry not in own and entry not in children]:
            tools.append(ServerTools(self.run.owner_id, entries, cites=self.reading is not None))
        return Conversation(
            self.run,
            str(number),
            opening=lambda: Call(briefing.opening, role.model or "", schema=step.output, grows=briefing.grows),
            finish=self._save,
            tools=tools,
            limit=role.max_tool_calls,
            growth=Growth(Sequel(said, partial(briefing.since, said.number)) if said else None),
            noted=partial(self._note_reply, tools),
            step_id=str(step.number),
            title=role.name,
            labels=self._loops(step),
            quick=not (batch_id or step.output is not None),
            logs_only=self.reading is None,
            call_labels={"turn": number, "speaker": role.name},
            about={"speaker": role.name, "step_order": step.number},
            logs=logs,
        )

    def _loops(self, step: FlowStep) -> dict[str, Any]:
        return {"extra": True} if self._is_over else self.route.loop_labels(self.position, step.number)

    def _queries(self, step: FlowStep) -> list[str]:
        shown = self.transcript.shown(step)
        said = [*self._by_people[-1:], shown[-1].text] if shown else []
        # A question often follows the background that it is about.
        topic = [self.session.topic[:QUERY_CHARACTERS], self.session.topic[-QUERY_CHARACTERS:]]
        return list(dict.fromkeys(filter(None, [*topic, *said, step.instruction])))

    def _search(self, key: str, title: str, work: Work, save: Any) -> list[Step]:
        labels = {"turn": self.position.played + 1}
        step_id = f"{self._step.number}.search"
        return [Step(step_id, key, lambda: work, save, title, labels, quick=True, kind=StepKind.SEARCH)]

    def _save_wait(self, result: Result) -> None:
        result.log.data = {"batch_id": self._batch_of(self.roles[self._step.speaker])}
        self._warn_once(result.value)

    def _save_search(self, result: Result) -> None:
        assert self.reading
        result.log.data = self.reading.keep(result.value)
        result.log.output = f"Passages found: {len(result.value.passages)}."
        self._warn_once(result.value.notice)

    def _briefing(self, step: FlowStep, role: FlowRole) -> RoleBriefing:
        entries, found, known = self.transcript.shown(step), self._passages, self.reading
        context = {
            "speaker": role.name,
            "persona": Shared(role.prompt),
            "how_to_cite": Shared(how_to_cite(self.session.topic) if known else ""),
            "titles": Shared(self._titles.get(self._batch_of(role), "")),
            "target": step.target,
            "instruction": Shared(step.task),
            "accept_flag": self._wants_accept_flag(step),
            "has_tools": bool(role.tools),
        }
        return RoleBriefing(
            step,
            context,
            unmarked(self.session.topic) if known else self.session.topic,
            entries,
            partial(documents.sentences, known, found, entries) if known and found else None,
            grows=bool(thread_of(step)) and not self._is_over and self.route.may_speak_again(self.position),
        )

    def _wants_accept_flag(self, step: FlowStep) -> bool:
        return self.route.configs[step.number].wants_accept_flag and step.output is None and not self._is_over

    def _note_reply(self, tools: Sequence[Tool | ToolSet], result: Result) -> None:
        log = result.log
        if self.reading:
            self.reading.note(result)
        if result.prompt and result.prompt.cuts(TOPIC):
            self._warn_once(
                f"The topic is too long for {log.model}, so {log.title} saw only its start. "
                "Use a model with a larger context, or give the text as a document."
            )
        for warning in (warning for each in tools if isinstance(each, ServerTools) for warning in each.warnings):
            self._warn_once(warning)
        if log.kind == StepKind.TOOL_REQUEST:
            log.labels = {"turn": self.position.played + 1}

    def _save(self, result: Result) -> None:
        self._finish(result.log, result.value, result.prompt)
        self._announce(result.log)

    def _warn_once(self, message: str) -> None:
        if message and message not in self._warnings:
            self._warnings.add(message)
            if not self.run.events.filter(type=Warned.type, data__message=message).exists():
                emit(self.run, Warned(message))

    def _ask(self, step: FlowStep) -> Ask:
        loops = self._loops(step)
        content = {"speaker": step.speaker, "target": step.target, "step_order": step.number, "instruction": step.task}
        content |= {name: loops.get(name) for name in ("loop_iteration", "max_loops")}
        extra: dict[str, Any] = {"output": step.output, "accept_flag": self._wants_accept_flag(step) or None}
        content |= {name: value for name, value in extra.items() if value is not None}
        return Ask("turn", content, self._save_turn, takes_text=True, takes_result=step.output is not None)

    def _save_turn(self, gate: Gate) -> None:
        if gate.result is None:
            self.add_message(gate.text, "text")
        else:
            self.add_message(outputs.as_text(gate.result), "result")

    def add_message(self, content: str, field: str) -> None:
        """Play the next step with a person's text, which came in this field of their request. Inside a command."""
        step = self._step
        key = make_key(f"{self.position.played + 1}.by-hand", step.number)
        log = StepExecutionLog(step_id=str(step.number), key=key, title=step.speaker, output=content)
        self._finish(log, None if step.output is None else outputs.read_value(content, step.output, field), None)
        if self.run.actor:
            log.labels["author"] = self.run.actor.get_username()
        record_step(self.run, log)
        self._announce(log)
        self.absorb(log)

    def _finish(self, log: StepExecutionLog, value: Any, prompt: Prompt | None) -> None:
        """Write into the log its value, its citations and where the flow goes next, so that they are one row."""
        step = self._step
        if step.output is not None:
            outputs.keep_value(log, value)
        if self.reading:
            if step.output is not None:
                log.output = outputs.as_text(value)
            documents.cite(self.reading, log, prompt, self.session.topic, self._by_people)
            if log.data and step.output is not None:
                log.data["value"] = json.loads(log.data.get("content", log.output))
        loops, position = self._loops(step), self.position
        move = (
            Move(step.number, None, position.current_round) if self._is_over else self.route.move(position, log.output)
        )
        log.labels = {"turn": self.position.played + 1} | loops | move_labels(move)
        log.loop_iteration = loops.get("loop_iteration")
        if move.loop:
            log.result_type = ResultType.LOOP_CONTINUE.value if move.repeats else ResultType.LOOP_BREAK.value
        if move.bad_target is not None:
            message = f"Step {move.order} goes to step {move.bad_target}, which does not exist. Going on in order."
            logger.warning(message)
            emit(self.run, Warned(message))

    def _announce(self, log: StepExecutionLog) -> None:
        if decision := log.labels.get("loop"):
            emit(self.run, (LoopContinued if log.result_type == ResultType.LOOP_CONTINUE else LoopBroken)(**decision))
