"""Edits by a model, from the first reply to a version: drafts, their repairs, and the word of a person."""

import sys
from functools import partial

from engine.actions import record_step
from engine.conversation import Tool
from engine.events import emit
from engine.models import Decision, Gate, Status, StepExecutionLog, StepKind
from engine.workflow import Ask, End, Next, Repair, Result, Step, Work, make_key
from projects.context.conventions import conventions_for
from projects.context.veil import with_masks
from projects.edits.apply import Edit
from projects.edits.operations import BadReply, Request
from projects.events import EditsRejected
from projects.models import Origin
from projects.versions import make_version
from projects.versions.branches import warn_if_moved
from projects.workflow.checks import APPLIED, Checker, Mending, TestTool
from projects.workflow.commands import has_shell
from projects.workflow.dialogue import Dialogue
from projects.workflow.drafts import DraftChange, DraftVerdict
from projects.workflow.edit_tools import EDITORS
from projects.workflow.history import shorten
from projects.workflow.refusals import for_people
from projects.workflow.shell import ShellTool, format_step
from projects.workflow.transcript import Replied, adjustments_before, data_of
from projects.workflow.view import Seen
from projects.workflow.written import IN_TEXT, Proposal, Reminder, Words, WrittenReply

NOT_APPLIED = "No edit of that reply was applied. A corrected reply must have all of them again."
REVISE = "The person has sent a message. If it needs no change to the files, say so and give no edits."
NO_CHANGE = "No file has changed. If the request needs no change, say why."


class Editing(Dialogue):
    """A new project comes here once its files are written, as a draft with no parent."""

    goal = "the edits"

    def look(self) -> None:
        super().look()
        self.checker = Checker(self.view, self.transcript)

    def next_turn(self) -> Next:
        generation, transcript = self.generation, self.transcript
        if (reply := transcript.open_turn) and not transcript.has_signed_off:
            return self.converse(reply.step_id, reply.title)
        if generation.changes is None:
            return self._with_no_draft()
        wants_format = (generation.workspace or {}).get("format") and not transcript.is_formatted
        if wants_format and (step := format_step(self.view, transcript.checks_made + 1)):
            return step
        if generation.draft_edit.get("unjudged"):
            return self._judge("guards", make_key(f"guards-{transcript.checks_made + 1}"), "Look over the draft")
        if self.repairing:
            return self.converse("repair", "Repair")
        if check := self.checker.next():
            return check
        if transcript.owes_reply or self._has_a_message:
            return self.converse("revise", "Act on your message")
        return self._last_word() or End(save=partial(make_version, self.run, generation))

    @property
    def _has_a_message(self) -> bool:
        """A gate that is open stays so, and its answer counts."""
        return self.run.has_unheard and self.run.status != Status.WAITING

    def _with_no_draft(self) -> Next:
        transcript, shelf = self.transcript, self.view.shelf
        if self.generation.source == Origin.MERGE and not (transcript.last_change or self.generation.feedback):
            return self._judge("merge", make_key("merge"), "Merge")
        if shelf and not any(log.step_id == "index" for log in transcript.logs):
            return [Step("index", "index", shelf.wait, lambda result: None, "Prepare the search", kind=StepKind.SEARCH)]
        if self.checker.needs_parent and (check := self.checker.next()):
            return check
        if len(idle := self._idle_replies) < 2 or self._has_a_message:
            return self.converse("edit", "Edit the project")
        question = f"No file was changed. The model says:\n\n{data_of(idle[-1])['said'] or '(nothing)'}"
        return Ask("question", {"question": question, "no_change": True}, self._hear, (Decision.REJECT,), True)

    @property
    def _idle_replies(self) -> list[StepExecutionLog]:
        """Since a person last answered one, or there was a draft to judge."""
        logs = self.transcript.logs
        last = next(
            (log for log in reversed(logs) if log.step_id == "told" or log.result_type == Replied.PROPOSED), None
        )
        return [log for log in self.transcript.since(last) if log.result_type == Replied.UNCHANGED]

    def _hear(self, gate: Gate) -> None:
        if gate.decision == Decision.REJECT:
            return self.view.reject(gate)
        log = StepExecutionLog(kind=StepKind.NOTE, step_id="told", key=make_key(f"told-{self.run.last_log + 1}"))
        log.title, log.output = "Your answer", with_masks(f"The person answers: {gate.text}")
        return record_step(self.run, log)

    def _judge(self, step_id: str, key: str, title: str) -> list[Step]:
        def judge() -> tuple[DraftChange, DraftVerdict]:
            changed = DraftChange.by(self.view, Edit({}))
            return changed, DraftVerdict.on(self.view, changed, self.checker.failed_at)

        def save(result: Result) -> None:
            changed, verdict = result.value
            if self.generation.changes is None:
                result.log.data = changed.keep(self.generation, key)
            self.checker.sum_up()
            verdict.keep(self.generation)
            result.log.output = " ".join(loss.message for loss in verdict.losses) or "Nothing is lost."

        return [Step(step_id, key, partial(Work, judge), save, title, kind=StepKind.CHECK)]

    @property
    def repairing(self) -> Mending | None:
        """An adjustment counts as a repair, whether or not the tests fail."""
        if self.generation.changes is None:
            return None
        is_adjusted = len(self.generation.feedback) > self.transcript.adjustments_made
        return Mending.TESTS if is_adjusted else self.checker.to_repair

    def own_tools(self) -> list[Tool]:
        tools: list[Tool] = [editor(self.view, self._seen_by_caller) for editor in EDITORS]
        if has_shell(self.generation):
            tools.append(ShellTool(self.view))
        return [*tools, TestTool(self.checker, self._may_end)] if self.checker.command else tools

    def _may_end(self) -> bool:
        """Not if the next prompt would show the model conventions that it has yet to see."""
        if self.generation.feedback or not self.transcript.may_sign_off:
            return False
        seen = Seen(**data_of(self.transcript.last_reply).get("shown", {}))
        changed = self.generation.file_changes.values_list("path", flat=True)
        conventions = conventions_for(changed, self.view.shown, self.view.shown_facts, sys.maxsize)
        return all(read.path in (*seen.whole, *seen.excerpted) for read in conventions)

    def _seen_by_caller(self) -> set[str]:
        data = data_of(self.transcript.last_reply)
        return self.view.known_whole(Seen() if data.get("blind") else Seen(**data.get("shown", {})))

    def fault(self) -> str:
        if self.generation.changes is None:
            return self.checker.about_parent()
        if self.repairing == Mending.STATIC and not self.generation.draft_edit.get("unjudged"):
            return self.checker.about_findings()
        return self.checker.about_failure() if self.checker.failing else ""

    def news(self, fault: str) -> list[str]:
        generation, reply = self.generation, self.transcript.last_reply
        since = self.transcript.since(reply)
        if generation.changes is None:
            return [log.output for log in since if log.step_id == "told"]
        feedback = generation.feedback[adjustments_before(reply) :]
        formatted = [path for log in since if log.step_id == "format" for path in data_of(log).get("changed", ())]
        news = [f"The formatter has since changed {shorten(', '.join(formatted), 200)}."] if formatted else []
        if fault and (feedback or self.transcript.has_new_checks):
            news.append(fault)
        elif feedback:
            news.append(APPLIED)
        if feedback and not self.has_tools and (lost := self._written_form.what_is_lost()):
            news.append(lost)
        news += [f"The person has seen the draft, and says: {words}" for words in feedback]
        if not self.repairing and not self.transcript.owes_reply:
            news.append(f"{APPLIED} {REVISE}" if reply and not news else REVISE)
        return news

    def _last_word(self) -> Ask | None:
        generation, to_review = self.generation, self.generation.to_review
        if not to_review:
            return None
        content = to_review | {"changes": generation.changes, "review_feedback": generation.review_feedback}
        content |= {"message": generation.message or None, "checks": generation.check_result}
        if self.checker.failing and generation.check_result:
            kind, content = "checks_failed", content | {"output": generation.check_result["output"]}
        elif to_review["losses"]:
            kind = "removal"
        elif generation.review or generation.feedback:  # Once a run has asked, it asks again.
            kind = "review"
        else:
            return None
        decisions = (Decision.APPROVE, Decision.ADJUST, Decision.REJECT)
        return Ask(kind, content, self._decide, decisions, opened=self._warn, unused_feedback=(Decision.APPROVE,))

    def _warn(self, gate: Gate) -> None:
        warn_if_moved(self.run, self.generation)

    def _decide(self, gate: Gate) -> None:
        generation = self.generation
        if gate.decision == Decision.ADJUST:
            generation.feedback.append(gate.feedback)
        else:
            generation.to_review, generation.rejected = None, gate.decision == Decision.REJECT
        generation.save()

    @property
    def _written_form(self) -> WrittenReply:
        return WrittenReply(self.view, self.transcript, self.checker, self.repairing)

    def requests_in(self, result: Result) -> tuple[list[Request], bool]:
        operations = self._written_form.read(result).operations
        requests = [operation for operation in operations if isinstance(operation, Request)]
        return requests, len(requests) < len(operations)

    def parse(self, result: Result) -> Proposal | Reminder | Words:
        if self.transcript.used_tools and self.has_tools:
            return self._written_form.as_words(result)
        requests, with_edits = self.requests_in(result)
        if requests and not with_edits:
            raise self.refusal_of(requests)
        return self._written_form.parse(result)

    def take(self, result: Result) -> Repair | None:
        generation, log, outcome = self.generation, result.log, result.value
        # Told only what was wrong, a small model forgets what was asked.
        again = f"The request is still: {shorten(generation.prompt, 100)}"
        if isinstance(outcome, Reminder):
            emit(self.run, EditsRejected([outcome.reason]))
            # A small model copies its own reply sooner than the one that it is offered.
            sequel = {"told": f"{outcome.text}\n\n{NOT_APPLIED}", "anew": Seen.by(result.prompt).tiny}
            log.result_type, log.data = Replied.REMINDED, data_of(log) | sequel
        elif isinstance(outcome, BadReply):
            emit(self.run, EditsRejected(outcome.reasons))
            if not self.repairing:
                return Repair(f"{outcome}\n\n{NOT_APPLIED}\n{again}", cause=for_people(outcome))
            # It uses up its round, and never fails the run: the draft is worth having.
            log.result_type, log.data = Replied.REFUSED, data_of(log) | {"told": f"{outcome}\n\n{NOT_APPLIED}"}
        elif isinstance(outcome, Words) and generation.changes is None:
            # Some servers take tools and never show them to their model.
            way = f"To change a file, {'use the tools, or ' if self.has_tools else ''}{IN_TEXT}\n{again}"
            told = NO_CHANGE if self.transcript.used_tools else f"{NO_CHANGE} {way}"
            data = {"said": outcome.said, "told": "" if self._idle_replies else told}
            log.result_type, log.data = Replied.UNCHANGED, data_of(log) | data
        else:
            generation.message = "\n\n".join(dict.fromkeys(filter(None, [generation.message, outcome.said])))
            # A model that ends on a failure which it has just seen has no more to try.
            has_worked = self.transcript.changed_in_turn and self.transcript.open_turn and not self.checker.failing
            log.result_type = Replied.PROPOSED if isinstance(outcome, Proposal) or has_worked else Replied.DECLINED
        if isinstance(outcome, Proposal):
            log.data = data_of(log) | outcome.changed.keep(generation, log.key)
            outcome.verdict.keep(generation)
        self.transcript.add(log)
        self.checker.sum_up()
        return None
