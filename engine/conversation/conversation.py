"""Ask the model, do what it asked, and again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from django.db.models import Q

from engine import llm
from engine.actions import record_step
from engine.budget import remaining
from engine.conversation.calls import NextCall
from engine.conversation.long_results import More
from engine.conversation.prompts import Growth, Prompter
from engine.conversation.thread import Exchange, Said, Thread
from engine.conversation.tools import CallStatus, Target, Told, Tool, ToolSet
from engine.models import Outcome, PauseReason, Run, StepExecutionLog, StepKind
from engine.prompts import Prompt
from engine.text.clean import clean_json
from engine.workflow import Ask, Call, Pause, Repair, Result, Step, make_key

CALLS_WITHOUT_A_BUDGET = 200


@dataclass(frozen=True)
class _Read:
    """A reply, as the conversation's `parse` hands it to its `save`."""

    calls: Sequence[llm.ToolCall]
    targets: list[Target]
    value: Any


@dataclass(frozen=True)
class Writing:
    """For a model that may write its calls as text. A reply that is sent back stays in the prompt."""

    calls_in: Callable[[Result], Sequence[llm.ToolCall]]  # It may raise NeedsRepair.
    declares: bool  # The tools are declared too. If the server refuses them, the step is prepared again.
    temperatures: Sequence[float]  # By how many replies were sent back. At one, a small model repeats itself.


@dataclass
class Conversation:
    """Make one when the workflow is loaded, and list `next()` for as long as the work needs the model."""

    run: Run
    thread: str  # Its name in the run, which begins no other's before a "." or ":". Its logs and gates are its state.
    # The first call. It is asked for before every reply, for the model and the schema, so keep slow work in its prompt.
    # That is rendered again when the conversation is compacted. Its `parse` reads only the replies that call nothing.
    opening: Callable[[], Call]
    finish: Callable[[Result], Repair | None]  # Saves a reply that calls nothing.
    tools: Sequence[Tool | ToolSet] = ()
    limit: int | None = None  # Of tool calls. After so many the model must answer.
    noted: Callable[[Result], Repair | None] | None = None  # Saves first, and for every reply.
    growth: Growth = field(default_factory=Growth)
    writing: Writing | None = None

    # A reply's step. For a `begin` or a `failed`, `replace` them in the step that `next` gives.
    step_id: str = ""
    title: str = ""
    labels: dict[str, Any] = field(default_factory=dict)
    quick: bool = False
    logs_only: bool = False
    call_labels: dict[str, Any] = field(default_factory=dict)  # For the logs of its tool calls.
    about: dict[str, Any] = field(default_factory=dict)  # For the gates of its tool calls.

    logs: Iterable[StepExecutionLog] | None = None  # The run's succeeded logs, if the app has read those that matter.

    def __post_init__(self) -> None:
        self.step_id, self._own = self.step_id or self.thread, (f"{self.thread}.", f"{self.thread}:")
        self.so_far = Thread()
        self._unabsorbed: tuple[Prompt | None, StepExecutionLog | None] = None, None  # From `_save` to `absorb`.
        if self.logs is None:
            own = Q(key__startswith=self._own[0]) | Q(key__startswith=self._own[1])
            self.logs = self.run.logs.filter(own, outcome=Outcome.SUCCEEDED).defer("prompt").order_by("number")
        for log in self.logs:
            if log.key.startswith(self._own):
                self.so_far.take(log)

    @property
    def _asking(self) -> Exchange | None:
        return last if (last := self.so_far.last) and last.awaits_results else None

    @property
    def is_done(self) -> bool:
        """The model's last reply called nothing, and neither the work nor a person has said anything since."""
        last = self.so_far.last
        return last is not None and not (last.calls or last.notes or self.run.has_unheard)

    def next(self) -> list[Step] | Ask | Pause:
        if exchange := self._asking:
            return self._next_call(exchange)
        if self.limit is None and (pause := self._pause()):
            return pause
        replies = len(self.so_far.exchanges)
        asks_first = any(isinstance(each, ToolSet) for each in self.tools)
        prepare = self._prepare_after_asking if asks_first else partial(self._prepare, self.tools)
        follows = self.growth.follows
        # Otherwise the earlier prompt has to be read.
        in_memory = not replies and (follows is None or follows.said.prompt is not None)
        quick = self.quick and in_memory and not (self.tools or self.writing)
        named = self.title, self.labels
        return [Step(self.step_id, self._key, prepare, self._save, *named, quick=quick, logs_only=self.logs_only)]

    @property
    def _key(self) -> str:
        """Of the next reply."""
        replies = len(self.so_far.exchanges)
        return make_key(f"{self.thread}.{replies}" if replies else self.thread)

    def absorb(self, log: StepExecutionLog) -> bool:
        """For `Workflow.absorb`. False if the log is not this conversation's."""
        if not log.key.startswith(self._own):
            return False
        (prompt, compaction), self._unabsorbed = self._unabsorbed, (None, None)
        if compaction:
            self.so_far.take(compaction)
        self.so_far.take(log, prompt)
        return True

    def drop_calls(self, why: str) -> None:
        """Under the run's lock: those calls of the last reply that have no result are not made."""
        while exchange := self._asking:
            self.so_far.take(self._call_in(exchange).use.answer(Told(why, CallStatus.NOT_RUN)))

    def _note_pause(self, text: str) -> None:
        """The model reads it when the work goes on."""
        key = make_key(f"{self.thread}.note.{self.run.last_log + 1}")
        log = StepExecutionLog(kind=StepKind.NOTE, step_id=f"{self.step_id}.note", key=key, title="Note to the model")
        log.output, log.result_type = text, "paused"
        record_step(self.run, log)

    def _pause(self) -> Pause | None:
        if self.so_far.repeats > 1:
            cause = "The model keeps making the same calls, with the same results. Tell it what to do, and resume."
            told = "The work was paused because you repeated yourself. A person has let it go on: try another way."
            return Pause(PauseReason.STUCK, cause, partial(self._note_pause, told))
        replies = self.so_far.replies_since_pause
        if replies and replies % CALLS_WITHOUT_A_BUDGET == 0 and remaining(self.run.payer) is None:
            cause = f"With no budget, work pauses every {CALLS_WITHOUT_A_BUDGET} model calls. Resume it, or set one."
            return Pause(PauseReason.BUDGET, cause, partial(self._note_pause, "A person has let the work go on."))
        return None

    def _call_in(self, exchange: Exchange) -> NextCall:
        place = f"{self.thread}.{len(self.so_far.exchanges)}"
        return NextCall(self.run, exchange, place, f"{self.step_id}.tool", self.call_labels, self.about)

    def _next_call(self, exchange: Exchange) -> list[Step] | Ask:
        call = self._call_in(exchange)
        if self.limit is not None and self.so_far.calls_made >= self.limit:
            return call.refused(f"You may make {self.limit} tool calls. Answer with what you have.")
        if problem := call.target.get("problem"):
            return call.refused(problem)
        for each in (*self.tools, More(self.so_far)):
            if tool := _tool_for(each, call.target):
                return call.by(tool)
        return call.refused("That tool is no longer there.")

    async def _prepare_after_asking(self) -> Call:
        tools: list[Tool] = []
        for each in self.tools:
            tools += await each.offer() if isinstance(each, ToolSet) else [each]
        return self._prepare(tools)

    def _prepare(self, tools: Sequence[Any]) -> Call:
        call = self.opening()
        writing = self.writing
        declared = () if writing and not writing.declares else tuple(tool.declared() for tool in tools)
        prompter = Prompter(self.run, self.so_far, call.prompt, declared, self.growth, minds_repeats=self.limit is None)
        if writing:
            refused = self._refused()
            # A model that has repeated itself would go on doing so, for as long as it sees its replies.
            afresh = any(said.output == refused[0].output for said in refused[1:])
            call = replace(call, temperature=writing.temperatures[min(len(refused), len(writing.temperatures) - 1)])
            if refused:
                call, prompter = replace(call, afresh=afresh), replace(prompter, refused=refused[-1 if afresh else 0])
        if not tools:
            return replace(call, prompt=prompter)
        must_answer = bool(declared) and self.limit is not None and self.so_far.calls_made >= self.limit
        parse = partial(self._parse, call, {tool.declaration.name: tool for tool in (More(self.so_far), *tools)})
        call = replace(call, prompt=prompter, parse=parse, must_answer=must_answer, grows=True)
        return replace(call, has_text_form=bool(writing and writing.declares))

    def _refused(self) -> list[Said]:
        """The tries of the next reply that were sent back since any retry, newest first."""
        if self.so_far.newest == self.run.last_log:  # Nothing has been tried since.
            return []
        pending = self.run.pending_steps.filter(key=self._key).exclude(problem="").first()
        logs = self.run.logs.filter(key=self._key, outcome=Outcome.INVALID).order_by("-number")
        return [Said(*row) for row in logs.values_list("number", "output")[: pending.repairs]] if pending else []

    def _parse(self, opening: Call, tools: dict[str, Tool], result: Result) -> _Read:
        assert result.reply
        if calls := result.reply.tool_calls or (self.writing.calls_in(result) if self.writing else ()):
            return _Read(calls, [_target(tools, call) for call in calls], result.value)
        return _Read((), [], opening.parse(result) if opening.parse else result.value)

    def _save(self, result: Result) -> Repair | None:
        log, read, prompt = result.log, result.value, result.prompt
        assert prompt
        if not isinstance(read, _Read):
            read = _Read((), [], result.value)
        result = replace(result, value=read.value)
        if read.calls:
            calls = log.data or {"tool_calls": clean_json([asdict(call) for call in read.calls])}
            log.kind, log.data = StepKind.TOOL_REQUEST, calls | {"targets": read.targets, "room": prompt.room}
        repair = (self.noted and self.noted(result)) or (None if read.calls else self.finish(result))
        if isinstance(prompt.notes, dict):
            log.data = (log.data or {}) | {"shown": prompt.notes}
        if repair:
            return repair
        self._unabsorbed = prompt, self._log_compaction(prompt) if prompt.compacted_from else None
        return None

    def _log_compaction(self, prompt: Prompt) -> StepExecutionLog:
        key = make_key(f"{self.thread}.compaction.{len(self.so_far.exchanges)}")
        log = StepExecutionLog(kind=StepKind.COMPACTION, step_id=f"{self.step_id}.compaction", key=key)
        log.title, log.labels = "Compact the conversation", dict(self.call_labels)
        log.output = f"The prompt was written anew, in {prompt.tokens:,} tokens in place of {prompt.compacted_from:,}."
        record_step(self.run, log)
        return log


def _tool_for(tools: Tool | ToolSet, target: Target) -> Tool | None:
    if isinstance(tools, ToolSet):
        return tools.tool_for(target)
    return tools if (target["server"], target["tool"]) == (None, tools.declaration.name) else None


def _target(tools: dict[str, Tool], call: llm.ToolCall) -> Target:
    if call.name not in tools:
        names = ", ".join(name for name in tools if name != More.declaration.name)
        return {"server": None, "tool": call.name, "problem": f"There is no such tool. You have {names}."}
    return tools[call.name].target(call) | ({"problem": call.problem} if call.problem else {})
