"""What a generation's model has replied and what has been run, as its step logs have it."""

from enum import StrEnum
from typing import Any

from engine.models import Outcome, Run, StepExecutionLog, StepKind

# The steps that write a new project's first files are no part of the dialogue.
_FIRST_FILES = ("design", "file", "readme")


class Replied(StrEnum):
    """The `result_type` of a reply."""

    READ = "read"
    QUESTION = "question"
    REMINDED = "reminded"  # Of definitions that its rewrite drops.
    REFUSED = "refused"  # Only a repair. Any other reply is sent back within its step.
    DECLINED = "declined"  # It saw nothing to change in the draft.
    PROPOSED = "proposed"
    ANSWER = "answer"


_INTERIM = (Replied.READ, Replied.QUESTION, Replied.REMINDED)


class Transcript:
    """Beside the conversation's own, the `data` of a reply has:

    adjustments   how many a person had asked for by then
    told          what the next prompt is to say of it, if anything
    anew          whether the next prompt is to leave it out
    """

    def __init__(self, run: Run) -> None:
        logs = run.logs.filter(outcome=Outcome.SUCCEEDED).exclude(step_id__in=_FIRST_FILES)
        self.logs = list(logs.defer("prompt", "reasoning").order_by("number"))

    def add(self, log: StepExecutionLog) -> None:
        """One that is being saved."""
        self.logs.append(log)

    @property
    def replies(self) -> list[StepExecutionLog]:
        return [log for log in self.logs if log.model]

    @property
    def last_reply(self) -> StepExecutionLog | None:
        return next(reversed(self.replies), None)

    @property
    def outcomes(self) -> list[StepExecutionLog]:
        """The replies that did not only lead to another."""
        return [reply for reply in self.replies if reply.result_type not in _INTERIM]

    @property
    def owes_reply(self) -> bool:
        return self.last_reply is not None and self.last_reply.result_type in _INTERIM

    @property
    def earlier_turns(self) -> list[StepExecutionLog]:
        """The replies up to the last that called no tool. Those after it are one conversation."""
        replies = self.replies
        while replies and "tool_calls" in data_of(replies[-1]):
            replies.pop()
        return replies

    @property
    def was_reminded(self) -> bool:
        return any(reply.result_type == Replied.REMINDED for reply in self.replies)

    @property
    def was_declined(self) -> bool:
        return any(reply.result_type == Replied.DECLINED for reply in self.outcomes[-1:])

    @property
    def adjustments_made(self) -> int:
        return max(map(adjustments_before, self.outcomes), default=0)

    def repairs(self, adjustments: int) -> int:
        """Since the last of so many adjustments, and since the last draft that was not itself a repair."""
        count = 0
        for reply in self.outcomes:
            if reply.step_id == "repair" and adjustments_before(reply) == adjustments:
                count += 1
            elif reply.result_type == Replied.PROPOSED:
                count = 0
        return count

    @property
    def proposal(self) -> StepExecutionLog | None:
        return next((reply for reply in reversed(self.replies) if reply.result_type == Replied.PROPOSED), None)

    @property
    def draft_test(self) -> StepExecutionLog | None:
        return next((log for log in self._after(self.proposal) if log.step_id == "test"), None)

    @property
    def parent_test(self) -> StepExecutionLog | None:
        return next((log for log in self.logs if log.step_id == "test-parent"), None)

    @property
    def checks_made(self) -> int:
        return sum(log.kind == StepKind.CHECK for log in self.logs)

    @property
    def has_new_checks(self) -> bool:
        """The draft was made or tested after the model's last prompt."""
        return self.last_reply is self.proposal or self.draft_test in self._after(self.last_reply)

    def _after(self, log: StepExecutionLog | None) -> list[StepExecutionLog]:
        return self.logs[self.logs.index(log) + 1 :] if log else self.logs


def data_of(log: StepExecutionLog | None) -> dict[str, Any]:
    return (log and log.data) or {}


def adjustments_before(reply: StepExecutionLog | None) -> int:
    return data_of(reply).get("adjustments", 0)
