"""The checks on a draft: static ones, then the project's command, then the same on the parent if that failed.

`judge` decides after each whether the model is to repair something.
"""

import re
from functools import partial
from typing import Any

from engine.actions import record_step
from engine.models import Decision, Gate, StepExecutionLog, StepKind
from engine.workflow import Ask, Result, Step, Work, make_key
from projects.code.review import MAX_FINDINGS
from projects.context.output import useful_part
from projects.models import DEFAULT_CHECK_SECONDS, Runner
from projects.versions import parent_files
from projects.workflow.commands import MOST_OUTPUT_TOKENS, in_sandbox, log_run, ran_by_client
from projects.workflow.dialogue import Dialogue
from projects.workflow.progress import Ran

MAX_REPAIR_ROUNDS = 3
MAX_FINDINGS_AT_ONCE = 20
APPLIED = "Your edits are applied, so write further edits against the files as they now are."


class Checker:
    def __init__(self, work: Dialogue) -> None:
        self.work, self.generation, self.progress = work, work.generation, work.progress
        self.checks = work.generation.checks or {}
        self.command = self.checks.get("command", "")

    @property
    def failing(self) -> bool:
        return bool(self.progress.draft_ran and self.progress.draft_ran.status != "passed")

    def next(self) -> list[Step] | Ask | None:
        progress = self.progress
        of_parent = self._needs_parent
        if not (of_parent or (self.command and progress.draft_ran is None)):
            return None
        if self.checks["runner"] == Runner.CLIENT:
            content = {
                "generation_id": str(self.generation.parent_id if of_parent else self.generation.pk),
                "command": self.command,
                "setup": self.checks.get("setup"),
                "timeout": self.checks.get("timeout", DEFAULT_CHECK_SECONDS),
            }
            return Ask("check", content, partial(self._hear, of_parent), (Decision.REJECT,), takes_result=True)
        if progress.new_setup and progress.new_setup.hash != progress.accepted_setup:
            content = {"setup": self.checks["setup"], "paths": progress.new_setup.paths}
            decisions = (Decision.APPROVE, Decision.REJECT)
            return Ask("dependencies", content, self._accept, decisions, unused_feedback=(Decision.APPROVE,))
        log, prepare = self._log(of_parent), partial(self._prepare, of_parent)
        return [Step(log.step_id, log.key, prepare, partial(self._save, of_parent), log.title, kind=StepKind.CHECK)]

    def judge(self) -> None:
        progress, ran, before = self.progress, self.progress.draft_ran, self.progress.parent_ran
        known, progress.repairing, progress.fault = progress.fault, "", ""
        if progress.repairs < MAX_REPAIR_ROUNDS and not progress.settled:
            if ran is None and (findings := self._new_findings()):
                progress.repairing, progress.fault = "static", self._about_findings(findings)
            elif ran and self.failing and not self._needs_parent and self._is_repairable(ran):
                progress.repairing, progress.fault = "tests", self.about_failure()
        if progress.fault not in ("", known):
            progress.news.append(progress.fault)
        self.generation.check_result = ran and ran.model_dump() | {
            "command": self.command,
            "rounds": progress.repairs,
            "failed_before": bool(before and before.status != "passed"),
        }

    def about_failure(self) -> str:
        ran, before = self.progress.draft_ran, self.progress.parent_ran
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
        return self.failing and self.progress.parent_ran is None and self.generation.parent_id is not None

    def _is_repairable(self, ran: Ran) -> bool:
        """A command that cannot run on the parent either is at fault itself."""
        before = self.progress.parent_ran
        return ran.status == "failed" or (before.status != "error" if before else ran.exit_code is None)

    def _new_findings(self) -> list[dict[str, Any]]:
        """Those of a change get one round, and only if it has checks: some are false alarms."""
        findings, parent = self.generation.review_feedback, self.generation.parent
        if parent is None:
            return findings
        if not self.command or self.progress.repairs or len(parent.review_feedback) >= MAX_FINDINGS:
            return []
        moved = self.generation.renames
        old = {(moved.get(finding["path"], finding["path"]), finding["message"]) for finding in parent.review_feedback}
        return [finding for finding in findings if (finding["path"], finding["message"]) not in old]

    def _about_findings(self, findings: list[dict[str, Any]]) -> str:
        applied = f"{APPLIED} " if self.generation.parent_id or self.progress.repairs else ""
        return f"{applied}Static checks found these faults. Repair them, and change nothing else:\n{listed(findings)}"

    def _log(self, of_parent: bool) -> StepExecutionLog:
        step_id, title = ("test-parent", "Test the parent") if of_parent else ("test", "Test the draft")
        key = make_key(f"{step_id}-{self.progress.runs + 1}")
        return StepExecutionLog(kind=StepKind.CHECK, step_id=step_id, key=key, title=title)

    def _prepare(self, of_parent: bool) -> Work:
        files = parent_files(self.generation) if of_parent else self.work.files()
        return in_sandbox(self.generation, self.progress, self.command, files)

    def _save(self, of_parent: bool, result: Result) -> None:
        self._record(of_parent, result.log, result.value)

    def _hear(self, of_parent: bool, gate: Gate) -> None:
        if gate.decision == Decision.REJECT:
            self.generation.rejected = True
            self.work.save()
            return
        self._record(of_parent, log := self._log(of_parent), ran_by_client(gate.result))
        record_step(self.work.run, log)

    def _record(self, of_parent: bool, log: StepExecutionLog, ran: Ran) -> None:
        log_run(log, self.command, ran)
        self.progress.runs += 1
        if of_parent:
            self.progress.parent_ran = ran
        else:
            self.progress.draft_ran = ran
        self.judge()
        self.work.save()

    def _accept(self, gate: Gate) -> None:
        assert self.progress.new_setup
        self.generation.rejected = gate.decision == Decision.REJECT
        self.progress.accepted_setup = self.progress.new_setup.hash
        self.work.save()


def listed(findings: list[dict[str, Any]]) -> str:
    shown = findings[:MAX_FINDINGS_AT_ONCE]
    return "\n".join(f"- {finding['path']}, line {finding['line']}: {finding['message']}" for finding in shown)


def _gist(output: str) -> str:
    """Without the times and addresses that differ from one run to the next."""
    return re.sub(r"0x[0-9a-f]+|[\d.]+ ?m?s\b", "", output)
