"""Edits by a model, from the first reply to a version: drafts, their repairs, and the word of a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.events import Warned, emit
from engine.models import Decision, Gate, Run, Status, StepExecutionLog, StepKind
from engine.text.clean import clean
from engine.workflow import Ask, End, Next, Repair, Result, Step, Work, digest, make_key
from projects.context.veil import with_masks, without_masks
from projects.edits.apply import Edit, apply_operations
from projects.edits.operations import Operation, Refused, Request
from projects.edits.removals import Loss, dropped_code, reminder, unasked_losses
from projects.edits.reply import CUT_OFF, read_reply
from projects.events import EditsRejected
from projects.files.snapshot import Snapshot
from projects.models import DraftEdit, Generation, Origin
from projects.versions import Draft, discard_draft, make_version, store_draft
from projects.versions.branches import followed_by, warn_if_moved
from projects.versions.shown import without_secrets
from projects.workflow.checks import APPLIED, Checker, Fault
from projects.workflow.commands import dependencies_of
from projects.workflow.dialogue import Dialogue
from projects.workflow.history import shorten
from projects.workflow.privacy import refuse_masks
from projects.workflow.refusals import for_people, with_a_guess, with_a_way_out
from projects.workflow.transcript import Replied, adjustments_before, data_of
from projects.workflow.view import Seen
from projects.workflow.weakening import weakenings

MAX_GATE_DIFF = 200_000
MAX_MESSAGE = 10_000
NOT_APPLIED = "No edit of that reply was applied. A corrected reply must have all of them again."
REVISE = "The person has sent a message. If it needs no change to the files, say so and give no edits."


@dataclass(frozen=True)
class Proposal:
    """A draft, with all that takes time to work out about it."""

    draft: Draft
    edit: DraftEdit
    warnings: Sequence[str]
    to_review: dict[str, Any] | None
    said: str = ""


@dataclass(frozen=True)
class Reminder:
    reason: str
    text: str


@dataclass(frozen=True)
class NoEdits:
    said: str


class Editing(Dialogue):
    """A new project comes here once its files are written, as a draft with no parent."""

    goal = "the edits"

    def __init__(self, run: Run, generation: Generation) -> None:
        super().__init__(run, generation)
        self.checker = Checker(self.view, self.transcript)

    def next_turn(self) -> Next:
        generation = self.generation
        if generation.changes is None and generation.source == Origin.MERGE and not generation.feedback:
            work = Work(lambda: self.propose(Edit({})))
            return [Step("merge", make_key("merge"), lambda: work, self._save_merge, "Merge", kind=StepKind.CHECK)]
        if generation.changes is None:
            return self.converse("edit", "Edit the project")
        if self.repairing:
            return self.converse("repair", "Repair")
        if check := self.checker.next():
            return check
        # A gate that is open stays so, and its answer counts.
        if self.transcript.owes_reply or (self.run.has_unheard and self.run.status != Status.WAITING):
            return self.converse("revise", "Act on your message")
        return self._last_word() or End(save=partial(make_version, self.run, generation))

    @property
    def repairing(self) -> Fault | None:
        """An adjustment of a draft that is kept counts as a repair, whether or not the tests fail."""
        if self.generation.changes is None:
            return None
        is_adjusted = len(self.generation.feedback) > self.transcript.adjustments_made
        return Fault.TESTS if is_adjusted else self.checker.to_repair

    @property
    def _is_revising(self) -> bool:
        """Of a turn that is under way."""
        return self.generation.changes is not None and not self.repairing

    def fault(self) -> str:
        if self.repairing == Fault.STATIC:
            return self.checker.about_findings()
        return self.checker.about_failure() if self.checker.failing else ""

    def news(self, fault: str) -> list[str]:
        generation, reply = self.generation, self.transcript.last_reply
        feedback = generation.feedback[adjustments_before(reply) :]
        if generation.changes is None:
            again = "None of your edits was applied. Give them all again, against the files as they were shown"
            grows = reply is not None and self.goes_on_from(reply)
            return [f"{again}, with this adjustment from the person: {words}" for words in feedback if grows]
        news = [fault] if fault and (feedback or self.transcript.has_new_checks) else []
        news += [f"The person has seen the draft, and says: {words}" for words in feedback]
        if self._is_revising and not self.transcript.owes_reply:
            news.append(f"{APPLIED} {REVISE}" if reply and not news else REVISE)
        return news

    def goes_on_from(self, reply: StepExecutionLog) -> bool:
        # Such a prompt has called edits applied that were since thrown away.
        is_stale = self.generation.changes is None and reply.step_id != "edit"
        return super().goes_on_from(reply) and not is_stale

    def _save_merge(self, result: Result) -> None:
        self.keep(result.value)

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
        elif self._wants_review:
            kind = "review"
        else:
            return None
        decisions = (Decision.APPROVE, Decision.ADJUST, Decision.REJECT)
        return Ask(kind, content, self._decide, decisions, opened=self._warn, unused_feedback=(Decision.APPROVE,))

    @property
    def _wants_review(self) -> bool:
        """Once a run has asked, it asks again."""
        return self.generation.review or bool(self.generation.feedback)

    def _warn(self, gate: Gate) -> None:
        warn_if_moved(self.run, self.generation)

    def _decide(self, gate: Gate) -> None:
        generation = self.generation
        if gate.decision != Decision.ADJUST:
            generation.to_review, generation.rejected = None, gate.decision == Decision.REJECT
        else:
            generation.feedback.append(gate.feedback)
            if gate.kind != "checks_failed" and generation.parent_id:
                discard_draft(generation)
        generation.save()

    def _read(self, result: Result) -> tuple[str, list[Operation], str]:
        """The reply with its masks taken off, what it asks for, and what it says beside that."""
        assert result.reply
        if result.reply.cut:
            raise Refused(CUT_OFF)
        reply = without_masks(result.text, self.view.files, self.view.words)
        operations, said = read_reply(reply, self.view.files.entries)
        return reply, operations, with_masks(clean(said))[:MAX_MESSAGE]

    def requests_in(self, result: Result) -> tuple[list[Request], bool]:
        _, operations, _ = self._read(result)
        requests = [operation for operation in operations if isinstance(operation, Request)]
        return requests, len(requests) < len(operations)

    def parse(self, result: Result) -> Proposal | Reminder | NoEdits:
        files, start = self.view.files, self.view.start
        reply, operations, said = self._read(result)
        requests = [operation for operation in operations if isinstance(operation, Request)]
        if requests and len(requests) == len(operations):
            raise self.refusal_of(requests)
        if not operations and (self.repairing == Fault.TESTS or self._is_revising):
            return NoEdits(said)
        seen = self._seen_whole(result)
        if self.generation.changes is None and start.merged.changes and (operations or said):
            operations = [operation for operation in operations if not start.holds(operation, seen)]
            if not operations:
                # Both branches may have done the same in other words. What merges is still worth having.
                return self._judged(files, Edit({}), said)
        try:
            edit = apply_operations(replace(files, withheld=self.view.withheld), operations, seen_whole=seen)
        except Refused as refusal:
            raise with_a_way_out(refusal, files, operations, seen) from None
        refuse_masks(reply, files, edit)
        return self._judged(files, edit, said)

    @property
    def _renames(self) -> dict[str, str]:
        return self.generation.draft_edit.get("renames", {})

    def _seen_whole(self, result: Result) -> set[str]:
        # A server that read only part of the prompt may have dropped any file.
        if result.reply and result.reply.prompt_truncated:
            return set()
        seen, changes = set(Seen.by(result.prompt).whole), self.generation.changes
        seen |= {new for old, new in self._renames.items() if old in seen}
        # It wrote these itself, in this very prompt unless that was compacted, and then they were shown first.
        written = set(changes["added"] if changes and self.generation.parent_id else ())
        return seen | (written - self.view.start.merged.changes.keys())

    def _judged(self, files: Snapshot, edit: Edit, said: str) -> Proposal | Reminder:
        generation, repairing = self.generation, self.repairing
        start, after = self.view.start.files, files.changed(edit.changes)
        weakened = weakenings(files, after, self.checker.command) if repairing or self.checker.failing else []
        if repairing == Fault.STATIC:
            # No test has failed yet, so the model may mend those that it wrote itself.
            weakened = [loss for loss in weakened if loss.path in start]
        whole = edit if generation.changes is None else self._over_all(start, after, edit)
        if generation.parent_id:
            losses = unasked_losses(generation.prompt, start, whole, generation.may_remove)
        elif (losses := dropped_code(files, edit)) and not (generation.feedback or self.view.remarks):
            raise Refused(*(f"{loss.message} A repair must keep it." for loss in losses))
        if not self.transcript.was_reminded and (text := reminder(self.view.words, edit, losses)):
            return Reminder(text, with_a_guess(text, files, edit, losses))
        proposal = self.propose(whole, [*losses, *self.view.start.left_out(whole)], weakened)
        if repairing == Fault.STATIC and len(proposal.draft.review.findings) > len(generation.review_feedback):
            raise Refused("The edits bring in more faults than they repair.")
        return replace(proposal, said=said)

    def _over_all(self, start: Snapshot, after: Snapshot, repair: Edit) -> Edit:
        """The draft with a repair, as one edit of the files that it started from."""
        differing = [path for path, entry in after.entries.items() if start.entries.get(path) != entry]
        changes = dict.fromkeys(path for path in start if path not in after) | dict(after.read_many(differing))
        origins = {new: old for old, new in self._renames.items()}
        moves = followed_by(self._renames, repair.renames)
        renames = {old: new for old, new in moves.items() if old in start and old != new and new in after}
        rewritten = {origins.get(path, path) for path in repair.rewritten}
        rewritten.update(self.generation.draft_edit.get("rewritten", ()))
        return replace(repair, changes=changes, renames=renames, rewritten=frozenset(rewritten))

    def propose(self, edit: Edit, losses: Sequence[Loss] = (), weakenings: Sequence[Loss] = ()) -> Proposal:
        generation, parent, draft = self.generation, self.view.start.parent, self.view.start.draft(edit)
        if not draft.written:
            raise Refused("The edits undo the whole change. Keep the change, and repair it.")
        weakened = generation.draft_edit.get("weakened", [])
        weakened = [*weakened, *(loss._asdict() for loss in weakenings if loss._asdict() not in weakened)]
        to_review: dict[str, Any] | None = None
        if losses or weakened or self._wants_review or self.checker.command:
            diff = clean(without_secrets(generation, parent, draft.files, draft.comparison.renamed).patch().decode())
            to_review = {"losses": [*(loss._asdict() for loss in losses), *weakened]}
            to_review |= {"diff_truncated": len(diff) > MAX_GATE_DIFF, "diff": diff[:MAX_GATE_DIFF]}
        summary = DraftEdit(renames=edit.renames, rewritten=sorted(edit.rewritten), weakened=weakened)
        old, new = dependencies_of(generation, parent), dependencies_of(generation, draft.files)
        if paths := [path for path in new if old.get(path) != new[path]]:
            summary["new_setup"] = {"hash": digest(new), "paths": paths}
        return Proposal(draft, summary, edit.warnings, to_review)

    def take(self, result: Result) -> Repair | None:
        generation, log, outcome = self.generation, result.log, result.value
        if isinstance(outcome, Reminder):
            emit(self.run, EditsRejected([outcome.reason]))
            # A small model copies its own reply sooner than the one that it is offered.
            sequel = {"told": f"{outcome.text}\n\n{NOT_APPLIED}", "anew": Seen.by(result.prompt).tiny}
            log.result_type, log.data = Replied.REMINDED, data_of(log) | sequel
        elif isinstance(outcome, Refused):
            emit(self.run, EditsRejected(outcome.reasons))
            if not self.repairing:
                # Told only what was wrong, a small model forgets what was asked.
                again = f"The request is still: {shorten(generation.prompt, 100)}"
                return Repair(f"{outcome}\n\n{NOT_APPLIED}\n{again}", cause=for_people(outcome))
            # It uses up its round, and never fails the run: the draft is worth having.
            log.result_type, log.data = Replied.REFUSED, data_of(log) | {"told": f"{outcome}\n\n{NOT_APPLIED}"}
        else:
            generation.message = "\n\n".join(dict.fromkeys(filter(None, [generation.message, outcome.said])))
            log.result_type = Replied.DECLINED if isinstance(outcome, NoEdits) else Replied.PROPOSED
        self.transcript.add(log)
        if isinstance(outcome, Proposal):
            self.keep(outcome)
        self.checker.sum_up()
        return None

    def keep(self, proposal: Proposal) -> None:
        """Make it the draft, which is yet to be tested."""
        self.generation.to_review, self.generation.draft_edit = proposal.to_review, proposal.edit
        store_draft(self.generation, proposal.draft)
        for warning in proposal.warnings:
            emit(self.run, Warned(warning))
