"""What a generation's model has replied and what has been run, as its step logs have it."""

from enum import StrEnum
from itertools import takewhile
from typing import Any

from engine.models import Outcome, Run, StepExecutionLog, StepKind
from engine.text.clean import clean
from projects.context.veil import with_masks

MAX_MESSAGE = 10_000
# The steps that write a new project's first files are no part of the dialogue.
_FIRST_FILES = ("design", "file", "readme")


class Replied(StrEnum):
    """The `result_type` of a reply."""

    READ = "read"
    CALLS = "calls"  # Of tools that do more than look.
    QUESTION = "question"
    REMINDED = "reminded"  # Of definitions that its rewrite drops.
    REFUSED = "refused"  # Only a repair. Any other reply is sent back within its step.
    DECLINED = "declined"  # It saw nothing to change in the draft.
    UNCHANGED = "unchanged"  # It ended with no draft.
    PROPOSED = "proposed"
    ANSWER = "answer"


_INTERIM = (Replied.READ, Replied.CALLS, Replied.QUESTION, Replied.REMINDED)


class Transcript:
    """Beside the conversation's own, the `data` of a reply has:

    adjustments   how many a person had asked for by then
    told          what the next prompt is to say of it, if anything
    anew          whether the next prompt is to leave it out
    had_tools     whether its prompt offered any
    blind         whether the server read only a part of its prompt

    That of any step which changed the draft has `changed`, the paths, and `went_well` if its result says no more. That
    of a test has `ends` if it took the place of the model's last reply.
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
        return next((log for log in reversed(self.logs) if log.model), None)

    @property
    def used_tools(self) -> bool:
        """From then on, a reply's text is only text."""
        return any("verbatim" in data_of(reply) for reply in self.logs if reply.model)

    @property
    def open_turn(self) -> StepExecutionLog | None:
        """The last reply, if it called tools."""
        return reply if "tool_calls" in data_of(reply := self.last_reply) else None

    @property
    def has_signed_off(self) -> bool:
        """The last reply ended the work with a test. If more is needed after all, the same conversation goes on."""
        return any("ends" in data_of(log) for log in self.since(self.last_reply))

    @property
    def may_sign_off(self) -> bool:
        """Only a first draft, at the reply's last call, and if no earlier one gave the model anything to read."""
        if not (reply := self.open_turn) or self.outcomes or any("ends" in data_of(log) for log in self.logs):
            return False
        went_well = sum("went_well" in data_of(log) for log in self.since(reply))
        return reply.step_id == "edit" and went_well == len(data_of(reply)["tool_calls"]) - 1

    @property
    def outcomes(self) -> list[StepExecutionLog]:
        """The replies that did not only lead to another."""
        return [reply for reply in self.replies if reply.result_type not in _INTERIM]

    @property
    def owes_reply(self) -> bool:
        return self.last_reply is not None and self.last_reply.result_type in _INTERIM and not self.has_signed_off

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
    def last_change(self) -> StepExecutionLog | None:
        return next((log for log in reversed(self.logs) if "changed" in data_of(log)), None)

    @property
    def first_change(self) -> int:
        """Its number."""
        return next((log.number for log in self.logs if "changed" in data_of(log)), 0)

    @property
    def changed_in_turn(self) -> bool:
        return self.last_change in self.since(next(reversed(self.earlier_turns), None))

    def tests(self, command: str) -> list[StepExecutionLog]:
        return [log for log in self.logs if log.step_id == "test" and data_of(log).get("command") == command]

    def draft_test(self, command: str) -> StepExecutionLog | None:
        """A test may itself have changed the draft's lock files."""
        last = next(reversed(self.tests(command)), None)
        return last if last and (last is self.last_change or last in self.since(self.last_change)) else None

    def parent_test(self, command: str) -> StepExecutionLog | None:
        tests = (log for log in self.logs if log.step_id == "test-parent")
        return next((log for log in tests if data_of(log)["command"] == command), None)

    @property
    def is_formatted(self) -> bool:
        changes = (log for log in reversed(self.logs) if log.step_id != "test")
        last = next((log for log in changes if log.step_id == "format" or "changed" in data_of(log)), None)
        return last is not None and last.step_id == "format"

    @property
    def checks_made(self) -> int:
        return sum(log.kind == StepKind.CHECK for log in self.logs)

    @property
    def has_new_checks(self) -> bool:
        """The draft was made, judged or tested after the model's last prompt."""
        made = self.last_reply is None or self.last_reply.result_type == Replied.PROPOSED
        return made or any(log.step_id == "test" for log in self.since(self.last_reply))

    def since(self, log: StepExecutionLog | None) -> list[StepExecutionLog]:
        return list(takewhile(lambda later: later is not log, reversed(self.logs)))[::-1]


def as_message(said: str) -> str:
    return with_masks(clean(said))[:MAX_MESSAGE]


def data_of(log: StepExecutionLog | None) -> dict[str, Any]:
    return (log and log.data) or {}


def adjustments_before(reply: StepExecutionLog | None) -> int:
    return data_of(reply).get("adjustments", 0)
