"""A conversation so far. It is read from step logs alone, so it is the same after any restart."""

from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from engine.conversation.tools import CallStatus
from engine.models import StepExecutionLog, StepKind
from engine.prompts import Prompt
from engine.store.stored_prompts import as_sent, sent_prompt
from engine.workflow import digest


def fitted_parts(log: StepExecutionLog) -> list[str]:
    """Of a call's result: `Told.parts`."""
    return (log.data or {}).get("parts", [])


@dataclass
class Said:
    """A model's reply, and its prompt while that is in memory."""

    number: int
    output: str
    prompt: Prompt | None = None

    @classmethod
    def of(cls, log: StepExecutionLog, prompt: Prompt | None = None) -> "Said":
        return cls(log.number, log.output, prompt and as_sent(prompt, log))

    def sent(self, run_id: UUID) -> Prompt:
        """Reads the database if the prompt is not in memory."""
        if self.prompt is None:
            log = StepExecutionLog.objects.get(run_id=run_id, number=self.number)
            self.prompt = replace(sent_prompt(log), notes=(log.data or {}).get("shown"))
        return self.prompt


@dataclass
class Exchange:
    """One reply, the results of its calls so far, and what the work has said since."""

    said: Said
    data: dict[str, Any]
    results: list[StepExecutionLog] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # Why each try of the next call went unanswered.
    notes: list[StepExecutionLog] = field(default_factory=list)

    @property
    def calls(self) -> list[dict[str, Any]]:
        return self.data.get("tool_calls", [])

    @property
    def is_written(self) -> bool:
        """Its calls were read from the reply's text."""
        return "verbatim" not in self.data

    @property
    def awaits_results(self) -> bool:
        return len(self.results) < len(self.calls)


class Thread:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.calls_made = 0
        self.newest = 0  # The number of its last log.
        self.replies_since_pause = 0
        self.repeats = 0  # How many of the last exchanges in a row had calls and results that an earlier one had.
        self._seen: set[str] = set()

    @property
    def last(self) -> Exchange | None:
        return self.exchanges[-1] if self.exchanges else None

    def take(self, log: StepExecutionLog, prompt: Prompt | None = None) -> None:
        last, self.newest = self.last, log.number
        if log.kind == StepKind.COMPACTION:
            self._seen.clear()  # The model may well need again what was dropped.
        elif last and log.kind == StepKind.NOTE:  # A pause left it.
            last.notes.append(log)
            self.repeats = self.replies_since_pause = 0
        elif log.model:
            if last:
                last.said.prompt = None
            self.exchanges.append(Exchange(Said.of(log, prompt), log.data or {}))
            self.replies_since_pause += 1
        elif last and log.labels.get("status") == CallStatus.UNKNOWN:
            last.doubts.append(log.output)
        elif last and "status" in log.labels:
            self._take_result(last, log)

    def _take_result(self, last: Exchange, log: StepExecutionLog) -> None:
        last.results.append(log)
        last.doubts.clear()
        self.calls_made += 1
        if not last.awaits_results:
            calls = [(call["name"], call["arguments"]) for call in last.calls]
            gist = digest(calls, [fitted_parts(result) or result.output for result in last.results])
            self.repeats = self.repeats + 1 if gist in self._seen else 0
            self._seen.add(gist)

    def result_numbered(self, number: int) -> StepExecutionLog | None:
        results = (log for exchange in reversed(self.exchanges) for log in exchange.results)
        return next((log for log in results if log.number == number), None)
