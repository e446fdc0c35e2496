"""The tool calls of one turn, made one at a time in the order that the model gave them.

All that decides what happens next is in committed rows: the model's request with each call's target, a log for each
try, and the gates. So a key names a call by its place alone, and means the same call after any restart.
"""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any

from django.core.exceptions import PermissionDenied

from engine.actions import record_step
from engine.events import Warned, emit
from engine.llm import ToolCall
from engine.models import Decision, Gate, Run, StepExecutionLog, StepKind
from engine.prompts import Answers, Flexible, Output, Prompt
from engine.store.stored_prompts import read_calls
from engine.text.clean import clean
from engine.tools import mcp
from engine.workflow import Ask, Effect, InDoubt, Result, Step, Work, make_key
from flows.definition import FlowStep
from flows.workflow.conversations import Said
from flows.workflow.documents import Documents, search
from flows.workflow.toolbox import bars_approval, server_for
from knowledge.citations import unmarked

SEARCH_TOKENS = 5000
GATE_KINDS = ("tool", "tool_unknown")


class Status(StrEnum):
    """What became of one try of a call."""

    DONE = "done"
    FAILED = "failed"
    NOT_RUN = "not_run"
    REJECTED = "rejected"
    UNKNOWN = "unknown"  # It was sent and not answered. A person is asked, and one more log follows.
    HAPPENED = "happened"
    DID_NOT_HAPPEN = "did_not_happen"


TOLD = {
    Status.REJECTED: "A person rejected this call, so it was not made.",
    Status.HAPPENED: "The tool's answer was lost. A person checked: the call did take effect. Do not make it again.",
    Status.DID_NOT_HAPPEN: "The tool's answer was lost. A person checked: the call had no effect, and was not resent.",
}


@dataclass
class Exchange:
    """One reply that called tools, and their results so far."""

    said: Said
    data: dict[str, Any]
    results: list[StepExecutionLog] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # Why each try of the next call went unanswered.

    def answered(self, prompt: Prompt) -> Prompt:
        """The reply's own prompt, grown by the reply and every result."""
        calls = read_calls(self.said.number, self.data)
        prompt = prompt.then("assistant", Output(self.said.number, self.said.output), calls)
        for call, log in zip(calls.calls, self.results, strict=True):
            failed = log.labels["status"] not in (Status.DONE, Status.HAPPENED)
            prompt = prompt.then("tool", Output(log.number, log.output), Answers(call.id, failed))
        return prompt


class Turn:
    """What has happened since the last message."""

    def __init__(self) -> None:
        self.passages: dict[str, Any] | None = None  # The search that the speaker was given unasked.
        self.exchanges: list[Exchange] = []
        self.approved: set[str] = set()  # The keys that a person has let be sent.

    def take(self, log: StepExecutionLog, prompt: Prompt | None = None) -> None:
        data = log.data or {}
        if log.kind == StepKind.TOOL_REQUEST:
            self.exchanges.append(Exchange(Said.of(log, prompt), data))
        elif log.labels.get("status") == Status.UNKNOWN:
            self.exchanges[-1].doubts.append(log.output)
        elif "status" in log.labels:
            self.exchanges[-1].results.append(log)
            self.exchanges[-1].doubts.clear()
        elif "passages" in data:
            self.passages = data

    def load_approvals(self, run: Run, number: int) -> None:
        gates = run.gates.filter(kind__in=GATE_KINDS, decision=Decision.APPROVE, content__key__startswith=f"{number}.")
        self.approved = set(gates.values_list("content__key", flat=True))

    @property
    def calls_made(self) -> int:
        return sum(len(exchange.results) for exchange in self.exchanges)

    @property
    def awaits_results(self) -> bool:
        return any(len(last.results) < len(last.data["tool_calls"]) for last in self.exchanges[-1:])

    def in_words(self) -> list[dict[str, Any]]:
        """For a prompt that is written afresh, which must not hold turns that a provider has signed."""
        return [
            {
                "name": log.title,
                "arguments": Flexible(json.dumps(call["arguments"], ensure_ascii=False), f"a call of {log.title}"),
                "status": log.labels["status"].replace("_", " "),
                "result": Flexible(log.output, f"a result of {log.title}"),
            }
            for exchange in self.exchanges
            for call, log in zip(exchange.data["tool_calls"], exchange.results, strict=True)
        ]


@dataclass
class NextCall:
    """The first call of a turn that has no result."""

    run: Run
    step: FlowStep
    number: int  # Of the turn.
    turn: Turn
    limit: int
    documents: Documents | None
    batch_id: str | None

    def __post_init__(self) -> None:
        exchange = self.turn.exchanges[-1]
        index, self.doubts = len(exchange.results), exchange.doubts
        self.call, self.target = ToolCall(**exchange.data["tool_calls"][index]), exchange.data["targets"][index]
        self.key = make_key(f"{self.number}.{len(self.turn.exchanges)}.{index + 1}.{len(self.doubts) + 1}", "tool")
        self.step_id, self.title = f"{self.step.number}.tool", clean(self.call.name)[:200]

    def next(self) -> list[Step] | Ask:
        if self.turn.calls_made >= self.limit:
            return self._refusal(f"A turn may make {self.limit} tool calls. Write your message with what you have.")
        if problem := self.target.get("problem"):
            return self._refusal(problem)
        if self.target["server"] is None:
            if not self.batch_id:
                return self._refusal("This session has no documents to search.")
            find = partial(search, self.run.owner_id, self.batch_id, [self.call.arguments["query"]])
            return self._as_step(Work(find), self._save_search, StepKind.SEARCH)
        if self.target["read_only"]:
            return self._as_step(Work(self._send), self._save)
        if self.key in self.turn.approved:
            return self._as_step(Effect(self._send), self._save)
        return self._ask()

    def _as_step(
        self, task: Work | Effect, save: Callable[[Result], None], kind: StepKind = StepKind.TOOL_CALL
    ) -> list[Step]:
        labels = {"turn": self.number, "speaker": self.step.speaker}
        return [Step(self.step_id, self.key, lambda: task, save, self.title, labels, quick=True, kind=kind)]

    def _refusal(self, problem: str) -> list[Step]:
        async def nothing() -> None:
            return None

        text = f"This call was not made. {problem}"
        return self._as_step(Work(nothing), lambda result: self._fill(result.log, Status.NOT_RUN, text))

    async def _send(self, sending: Callable[[], Awaitable[None]] | None = None) -> mcp.ToolResult | Exception:
        server = await server_for(self.run.owner_id, self.target["server"])
        try:
            return await mcp.call_tool(
                server,
                self.target["tool"],
                self.call.arguments,
                fingerprint=self.target["fingerprint"],
                sending=sending,
            )
        except mcp.ToolChanged as error:
            return error
        except mcp.NoAnswer as error:
            if sending:
                raise
            return error

    def _save(self, result: Result) -> None:
        value = result.value
        if isinstance(value, InDoubt):
            self._fill(result.log, Status.UNKNOWN, value.cause)
        elif isinstance(value, mcp.ToolChanged):
            emit(self.run, Warned(str(value)))
            earlier = " An earlier try was sent, and may have taken effect." if self.doubts else ""
            self._fill(result.log, Status.NOT_RUN, f"{value}{earlier}")
        elif isinstance(value, mcp.NoAnswer):
            emit(self.run, Warned(str(value)))
            self._fill(result.log, Status.FAILED, str(value))
        else:
            text = unmarked(value.text) if self.documents else value.text
            self._fill(result.log, Status.FAILED if value.is_error else Status.DONE, text or "(nothing)", cut=value.cut)

    def _save_search(self, result: Result) -> None:
        assert self.documents and self.batch_id
        text, data = self.documents.record(self.batch_id, result.value, SEARCH_TOKENS)
        self._fill(result.log, Status.DONE, text or "Nothing matches. Try other words.", **data)

    def _fill(self, log: StepExecutionLog, status: Status, text: str, **more: Any) -> None:
        log.output, log.data = clean(text), self._shown | more
        log.labels = {"turn": self.number, "speaker": self.step.speaker, "status": status.value}

    @property
    def _shown(self) -> dict[str, Any]:
        return {"server": self.target["server"], "tool": self.target["tool"], "arguments": self.call.arguments}

    def _ask(self) -> Ask:
        content = self._shown | {"speaker": self.step.speaker, "step_order": self.step.number, "key": self.key}
        kind, decisions = "tool", [Decision.APPROVE, Decision.REJECT]
        if self.doubts:
            kind, decisions = "tool_unknown", [Decision.APPROVE, Decision.FINISH, Decision.REJECT]
            content |= {"cause": self.doubts[-1], "times_sent": len(self.doubts)}
        return Ask(kind, content, self._decided, tuple(decisions), unused_feedback=(Decision.APPROVE,), is_step=False)

    def _decided(self, gate: Gate) -> None:
        if gate.decision == Decision.APPROVE:
            if gate.decided_by_id and (reason := bars_approval(gate.decided_by_id, self.target["server"])):
                raise PermissionDenied(reason)
            return
        status = Status.DID_NOT_HAPPEN if self.doubts else Status.REJECTED
        if gate.decision == Decision.FINISH:
            status = Status.HAPPENED
        feedback = f" They said: {gate.feedback}" if gate.feedback.strip() else ""
        log = StepExecutionLog(kind=StepKind.TOOL_CALL, step_id=self.step_id, key=self.key, title=self.title)
        self._fill(log, status, TOLD[status] + feedback)
        record_step(self.run, log)
