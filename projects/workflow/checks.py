"""The checks: the project's command on the parent, and on each draft static ones and then that command."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any

from engine.conversation import Told, Tool, Use
from engine.models import Decision, Gate, Outcome, StepExecutionLog, StepKind
from engine.workflow import Ask, Result, Step, Work, make_key
from projects.code.review import MAX_FINDINGS
from projects.context.output import gist, useful_part, without_progress
from projects.context.veil import with_masks
from projects.files.paths import is_lock_file
from projects.files.snapshot import Snapshot
from projects.models import DEFAULT_CHECK_SECONDS, Origin
from projects.workflow.commands import Changes, CommandJob, Ran, has_sandbox, ran_in
from projects.workflow.shell import MOST_RESULT_TOKENS, Done, said_of, taken
from projects.workflow.tools import TEXT, declared
from projects.workflow.transcript import Transcript, as_message, data_of
from projects.workflow.view import View

MAX_REPAIR_ROUNDS = 3
MAX_ROUNDS_WITH_TOOLS = 20  # While the failure keeps changing.
MAX_FINDINGS_AT_ONCE = 20
MOST_OUTPUT_TOKENS = 2_000
APPLIED = "Your edits are applied, so write further edits against the files as they now are."


class Mending(Enum):
    STATIC = auto()
    TESTS = auto()


class Checker:
    def __init__(self, view: View, transcript: Transcript) -> None:
        self.view, self.generation, self.transcript = view, view.generation, transcript
        self.checks = view.generation.checks or {}
        self.command = self.checks.get("command", "")
        self._folder = (view.generation.workspace or {}).get("folder", "")

    @property
    def _ran(self) -> Ran | None:
        return None if self.generation.changes is None else ran_in(self.transcript.draft_test(self.command))

    @property
    def before(self) -> Ran | None:
        return ran_in(self.transcript.parent_test(self.command))

    @property
    def _repairs(self) -> int:
        return self.transcript.repairs(len(self.generation.feedback))

    @property
    def failing(self) -> bool:
        return self._ran is not None and self._ran.status != "passed"

    @property
    def to_repair(self) -> Mending | None:
        # Nobody asked for a model in a clean merge, so none repairs it unless a person does.
        unasked = self.generation.source == Origin.MERGE and not self.transcript.outcomes
        if unasked or self.transcript.was_declined or self._is_stuck:
            return None
        if self._ran is None:
            return Mending.STATIC if self._new_findings() else None
        return Mending.TESTS if self.failing and not self.needs_parent and self._is_repairable(self._ran) else None

    @property
    def _is_stuck(self) -> bool:
        if self._repairs < MAX_REPAIR_ROUNDS or not self.transcript.used_tools:
            return self._repairs >= MAX_REPAIR_ROUNDS
        *earlier, last = [None, *(gist(log.output) for log in self.transcript.tests(self.command))]
        return self._repairs >= MAX_ROUNDS_WITH_TOOLS or last in earlier

    @property
    def needs_parent(self) -> bool:
        """Before a change begins. Otherwise only to tell old failures from new."""
        is_first = self.generation.source == Origin.ITERATE and not self.transcript.replies
        return bool(self.command and self.generation.parent_id and self.before is None and (is_first or self.failing))

    def next(self) -> list[Step] | Ask | None:
        of_parent = self.needs_parent
        if not (of_parent or (self.command and self._ran is None)):
            return None
        step_id, title = ("test-parent", "Test the parent") if of_parent else ("test", "Test the draft")
        key = make_key(f"{step_id}-{self.transcript.checks_made + 1}", self.command)
        known = self._known_of_parent if of_parent else None
        task = partial(Work, partial(Done, known)) if known else self.start(key, of_parent=of_parent)
        return task if isinstance(task, Ask) else [Step(step_id, key, task, self._save, title, kind=StepKind.CHECK)]

    def start(self, key: str, *, of_parent: bool = False) -> Ask | Callable[[], Work]:
        new_setup = self.generation.draft_edit.get("new_setup")
        if has_sandbox(self.generation) and new_setup and new_setup["hash"] != self.generation.accepted_setup:
            content = {"setup": self.checks["setup"], "paths": new_setup["paths"]}
            decisions = (Decision.APPROVE, Decision.REJECT)
            accept = partial(self._accept, new_setup["hash"])
            return Ask("dependencies", content, accept, decisions, unused_feedback=(Decision.APPROVE,))

        def then(ran: Ran, before: Snapshot, changes: Changes) -> Done:
            # A check may bring these up to date, and they are then what it passed with.
            locks: Changes = {
                path: file for path, file in changes.items() if file and path in before and is_lock_file(path)
            }
            return taken(self.view, ran, before, {} if of_parent else locks)

        timeout = self.checks.get("timeout", DEFAULT_CHECK_SECONDS)
        return CommandJob(self.view, key, "check", self.command, then, timeout, of_parent=of_parent).start(
            self.view.reject
        )

    @cached_property
    def _known_of_parent(self) -> Ran | None:
        """From its own last test, or another change's. Only a pass: the machine may since have been mended."""
        parent = self.generation.parent
        assert parent
        logs = StepExecutionLog.objects.filter(outcome=Outcome.SUCCEEDED, data__command=self.command).defer("prompt")
        logs = logs.filter(data__where=self._where).order_by("created_at")
        last = logs.filter(run__in=parent.children.values("pk"), step_id="test-parent").last()
        if last is None and parent.check_result and parent.check_result["status"] == "passed":
            last = logs.filter(run=parent.pk, step_id="test").last()
        return ran_in(last) if last and last.result_type == "passed" else None

    @property
    def _where(self) -> str:
        return f"{self.checks['runner']}:{self._folder}:{self.checks.get('setup', '')}"

    def record(self, log: StepExecutionLog, done: Done) -> None:
        log.output, log.result_type = done.ran.output, done.ran.status
        log.data = done.keep(self.view, log.key, self.command) | {"where": self._where}
        self.transcript.add(log)
        self.sum_up()
        self.generation.save()

    def _save(self, result: Result) -> None:
        self.record(result.log, result.value)

    def sum_up(self) -> None:
        ran, before = self._ran, self.before
        about = {"command": self.command, "rounds": self._repairs, "failed_before": self._fails_as_before}
        about["parent_failed"] = before is not None and before.status != "passed"
        self.generation.check_result = ran._asdict() | about if ran else None

    @property
    def _fails_as_before(self) -> bool:
        """The parent fails, and the draft in no other way."""
        ran, before = self._ran, self.before
        if not (ran and before) or before.status == "passed":
            return False
        return ran.status == "passed" or (ran.exit_code == before.exit_code and gist(ran.output) <= gist(before.output))

    def about_parent(self) -> str:
        if not (before := self.before) or before.status == "passed":
            return ""
        return f"Before any change, `{self.command}` {_ending(before)}:\n\n{_shown(before, MOST_OUTPUT_TOKENS // 2)}"

    def about_failure(self) -> str:
        ran, before = self._ran, self.before
        assert ran
        applied = APPLIED if self.generation.parent_id else "The files are written."
        words = [f"{applied} But `{self.command}` {_ending(ran)}:", _shown(ran, MOST_OUTPUT_TOKENS)]
        if before and before.status == "passed":
            words.append("It passed before your edits.")
        elif self._fails_as_before:
            words.append("It failed in just the same way before your edits.")
        elif before:
            words += ["It failed before your edits too, but like this:", _shown(before, MOST_OUTPUT_TOKENS // 2)]
        words.append("Repair the cause. Change, skip or remove no test and no setting of the tests to make it pass.")
        if before and before.status != "passed":
            words.append("If all that fails is old, and no part of the request, say so and give no edits.")
        return "\n\n".join(words)

    def _is_repairable(self, ran: Ran) -> bool:
        """A command that cannot run on the parent either is at fault itself."""
        before = self.before
        return ran.status == "failed" or (before.status != "error" if before else ran.exit_code is None)

    def _new_findings(self) -> list[dict[str, Any]]:
        """Those of a change get one round, and only if it has checks: some are false alarms."""
        findings, parent = self.generation.review_feedback, self.generation.parent
        if parent is None:
            return findings
        if not self.command or self._repairs or len(parent.review_feedback) >= MAX_FINDINGS:
            return []
        moved = self.generation.renames
        old = {(moved.get(finding["path"], finding["path"]), finding["message"]) for finding in parent.review_feedback}
        return [finding for finding in findings if (finding["path"], finding["message"]) not in old]

    def about_findings(self) -> str:
        applied = f"{APPLIED} " if self.generation.parent_id or self._repairs else ""
        findings = self._new_findings()
        return f"{applied}Static checks found these faults. Repair them, and change nothing else:\n{listed(findings)}"

    @property
    def failed_at(self) -> int | None:
        """The step in which a draft first failed the command, even if the model ran that itself."""
        runs = (log for log in self.transcript.logs if log.step_id in ("test", "run") and log.result_type == "failed")
        first = self.transcript.first_change if self.generation.source == Origin.ITERATE else 0
        failures = (log.number for log in runs if self.command and self.command in data_of(log)["command"])
        return next((number for number in failures if number >= first), None)

    def _accept(self, setup_hash: str, gate: Gate) -> None:
        self.generation.rejected, self.generation.accepted_setup = gate.decision == Decision.REJECT, setup_hash
        self.generation.save()


@dataclass
class TestTool(Tool):
    """With a `summary`, a pass saves the call in which the model would only say that it has finished."""

    kind, step_id = StepKind.CHECK, "test"

    checker: Checker
    may_end: Callable[[], bool]  # Slow.

    def __post_init__(self) -> None:
        words = f"Run `{self.checker.command[:500]}`. With `summary`, a pass ends the work."
        self.declaration, self._ends = declared("test", words, {}, {"summary": TEXT}), False

    def title(self, arguments: dict[str, Any]) -> str:
        return "Test the draft"

    def start(self, use: Use) -> Work | Ask | Callable[[], Work]:
        if self.checker.generation.changes is None:
            return Work(lambda: f"No file is changed yet. {self.checker.about_parent() or 'The check passed before.'}")
        if isinstance(task := self.checker.start(use.key), Ask):
            return task

        def prepare() -> Work:
            self._ends = bool(use.arguments.get("summary", "").strip()) and self.may_end()
            return task()

        return prepare

    def told(self, use: Use, value: Done | str) -> Told:
        if isinstance(value, str):
            return Told(with_masks(value))
        ran, ends = value.ran, self._ends and value.ran.status == "passed"
        if ends:
            self.checker.generation.message = as_message(use.arguments["summary"].strip())
        self.checker.record(log := StepExecutionLog(step_id=self.step_id, key=use.key, kind=self.kind), value)
        if ran.status == "passed":
            text = f"It passes.\n{said_of(value._replace(ran=ran._replace(output=_last_line(ran))), 100)}"
            if "summary" in use.arguments and not ends:
                text += "\nIf all is done, end with a reply that calls nothing."
        else:
            value = value._replace(ran=ran._replace(output=without_progress(ran.output)))
            text = said_of(value, min(use.room, MOST_RESULT_TOKENS))
        data = data_of(log) | ({"ends": True} if ends else {})
        return Told(log.output, data=data, parts=[text], result_type=log.result_type)


def listed(findings: list[dict[str, Any]]) -> str:
    shown = findings[:MAX_FINDINGS_AT_ONCE]
    return "\n".join(f"- {finding['path']}, line {finding['line']}: {finding['message']}" for finding in shown)


def _ending(ran: Ran) -> str:
    return "does not finish" if ran.exit_code is None else f"fails with exit code {ran.exit_code}"


def _shown(ran: Ran, tokens: int) -> str:
    return useful_part(ran.output, tokens).strip() or "(It prints nothing.)"


def _last_line(ran: Ran) -> str:
    return ran.output.strip().rpartition("\n")[2]
