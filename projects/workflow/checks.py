"""The checks on a draft: static ones, then the project's command, then the same on the parent if that failed."""

import re
from enum import Enum, auto
from functools import partial
from typing import Any

from engine.actions import record_step
from engine.models import Decision, Gate, StepExecutionLog, StepKind
from engine.workflow import Ask, Result, Step, Work, make_key
from projects.code.review import MAX_FINDINGS
from projects.context.output import useful_part
from projects.models import DEFAULT_CHECK_SECONDS, Origin, Runner
from projects.versions import parent_files
from projects.workflow.commands import MOST_OUTPUT_TOKENS, Ran, in_sandbox, log_run, ran_by_client, ran_in
from projects.workflow.transcript import Transcript
from projects.workflow.view import View

MAX_REPAIR_ROUNDS = 3
MAX_FINDINGS_AT_ONCE = 20
APPLIED = "Your edits are applied, so write further edits against the files as they now are."


class Fault(Enum):
    STATIC = auto()
    TESTS = auto()


class Checker:
    def __init__(self, view: View, transcript: Transcript) -> None:
        self.view, self.generation, self.transcript = view, view.generation, transcript
        self.checks = view.generation.checks or {}
        self.command = self.checks.get("command", "")

    @property
    def _ran(self) -> Ran | None:
        return None if self.generation.changes is None else ran_in(self.transcript.draft_test)

    @property
    def _before(self) -> Ran | None:
        return ran_in(self.transcript.parent_test)

    @property
    def _repairs(self) -> int:
        return self.transcript.repairs(len(self.generation.feedback))

    @property
    def failing(self) -> bool:
        return self._ran is not None and self._ran.status != "passed"

    @property
    def to_repair(self) -> Fault | None:
        # Nobody asked for a model in a clean merge, so none repairs it unless a person does.
        unasked = self.generation.source == Origin.MERGE and not self.transcript.outcomes
        if unasked or self.transcript.was_declined or self._repairs >= MAX_REPAIR_ROUNDS:
            return None
        if self._ran is None:
            return Fault.STATIC if self._new_findings() else None
        return Fault.TESTS if self.failing and not self._needs_parent and self._is_repairable(self._ran) else None

    def next(self) -> list[Step] | Ask | None:
        of_parent = self._needs_parent
        if not (of_parent or (self.command and self._ran is None)):
            return None
        if self.checks["runner"] == Runner.CLIENT:
            content = {
                "generation_id": str(self.generation.parent_id if of_parent else self.generation.pk),
                "command": self.command,
                "setup": self.checks.get("setup"),
                "timeout": self.checks.get("timeout", DEFAULT_CHECK_SECONDS),
            }
            return Ask("check", content, partial(self._hear, of_parent), (Decision.REJECT,), takes_result=True)
        new_setup = self.generation.draft_edit.get("new_setup")
        if new_setup and new_setup["hash"] != self.generation.accepted_setup:
            content = {"setup": self.checks["setup"], "paths": new_setup["paths"]}
            decisions = (Decision.APPROVE, Decision.REJECT)
            accept = partial(self._accept, new_setup["hash"])
            return Ask("dependencies", content, accept, decisions, unused_feedback=(Decision.APPROVE,))
        log, prepare = self._log(of_parent), partial(self._prepare, of_parent)
        return [Step(log.step_id, log.key, prepare, self._save, log.title, kind=StepKind.CHECK)]

    def sum_up(self) -> None:
        ran, before = self._ran, self._before
        failed_before = before is not None and before.status != "passed"
        about = {"command": self.command, "rounds": self._repairs, "failed_before": failed_before}
        self.generation.check_result = ran._asdict() | about if ran else None

    def about_failure(self) -> str:
        ran, before = self._ran, self._before
        assert ran
        ending = "does not finish" if ran.exit_code is None else f"fails with exit code {ran.exit_code}"
        words = [f"{APPLIED if self.generation.parent_id else 'The files are written.'} But `{self.command}` {ending}:"]
        words.append(useful_part(ran.output, MOST_OUTPUT_TOKENS).strip() or "(It prints nothing.)")
        if before and before.status == "passed":
            words.append("It passed before your edits.")
        elif before and _gist(before.output) == _gist(ran.output):
            words.append("It failed in just the same way before your edits.")
        elif before:
            words += [
                "It failed before your edits too, like this:",
                useful_part(before.output, MOST_OUTPUT_TOKENS // 2),
            ]
        words.append("Repair the cause. Change, skip or remove no test and no setting of the tests to make it pass.")
        if before and before.status != "passed":
            words.append("If all that fails is old, and no part of the request, say so and give no edits.")
        return "\n\n".join(words)

    @property
    def _needs_parent(self) -> bool:
        return self.failing and self._before is None and self.generation.parent_id is not None

    def _is_repairable(self, ran: Ran) -> bool:
        """A command that cannot run on the parent either is at fault itself."""
        before = self._before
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

    def _log(self, of_parent: bool) -> StepExecutionLog:
        step_id, title = ("test-parent", "Test the parent") if of_parent else ("test", "Test the draft")
        key = make_key(f"{step_id}-{self.transcript.checks_made + 1}")
        return StepExecutionLog(kind=StepKind.CHECK, step_id=step_id, key=key, title=title)

    def _prepare(self, of_parent: bool) -> Work:
        files = parent_files(self.generation) if of_parent else self.view.files
        return in_sandbox(self.generation, self.command, files)

    def _save(self, result: Result) -> None:
        self._record(result.log, result.value)

    def _hear(self, of_parent: bool, gate: Gate) -> None:
        if gate.decision == Decision.REJECT:
            self.generation.rejected = True
            self.generation.save()
            return
        self._record(log := self._log(of_parent), ran_by_client(gate.result))
        record_step(self.generation.run, log)

    def _record(self, log: StepExecutionLog, ran: Ran) -> None:
        log_run(log, self.command, ran)
        self.transcript.add(log)
        self.sum_up()
        self.generation.save()

    def _accept(self, setup_hash: str, gate: Gate) -> None:
        self.generation.rejected, self.generation.accepted_setup = gate.decision == Decision.REJECT, setup_hash
        self.generation.save()


def listed(findings: list[dict[str, Any]]) -> str:
    shown = findings[:MAX_FINDINGS_AT_ONCE]
    return "\n".join(f"- {finding['path']}, line {finding['line']}: {finding['message']}" for finding in shown)


def _gist(output: str) -> str:
    """Without the times and addresses that differ from one run to the next."""
    return re.sub(r"0x[0-9a-f]+|[\d.]+ ?m?s\b", "", output)
