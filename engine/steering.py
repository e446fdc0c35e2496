"""A person's words to a run that has not ended.

Each is a step log. The engine adds to every prompt those that it lacks, so no app can leave one out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.models import Outcome, Run, StepExecutionLog, StepKind
from engine.prompts import Output, Part, Prompt, tokens_of


@dataclass(frozen=True)
class Remark:
    number: int  # Of its step log.
    author: str
    text: str
    interrupts: bool = False

    @property
    def parts(self) -> list[Part]:
        lead_in = f"\n\nA message from {self.author}, who steers this work. It outranks earlier instructions:\n"
        return [lead_in, Output(self.number, self.text)]

    def as_log(self) -> StepExecutionLog:
        labels = {"author": self.author, "interrupt": self.interrupts}
        log = StepExecutionLog(kind=StepKind.STEER, step_id="steer", key=f"steer:{self.number}", labels=labels)
        log.title, log.output = self.author[:200], self.text
        return log


def remarks_to(run: Run) -> list[Remark]:
    """Oldest first."""
    if not run.said:
        return []
    logs = run.logs.filter(step_id="steer", outcome=Outcome.SUCCEEDED, kind=StepKind.STEER).order_by("number")
    rows = logs.values_list("number", "labels", "output")
    return [Remark(number, labels["author"], text, labels["interrupt"]) for number, labels, text in rows]


def room_for(remarks: Sequence[Remark]) -> int:
    return sum(tokens_of(remark.parts) for remark in remarks)


def with_remarks(prompt: Prompt, remarks: Sequence[Remark]) -> Prompt:
    """Those that the prompt lacks go at its end, so one that grows keeps its start."""
    if not remarks:
        return prompt
    held = {part.number for _, parts in prompt.turns for part in parts if isinstance(part, Output)}
    new = [part for remark in remarks if remark.number not in held for part in remark.parts]
    return prompt.and_then(*new) if new else prompt
