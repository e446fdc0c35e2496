"""Edits by a model, from the first reply to a version: drafts, their repairs, and the word of a person."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from engine.events import Warned, emit
from engine.models import Decision, Gate, Run, StepKind
from engine.text.clean import clean
from engine.workflow import Ask, End, Next, Repair, Result, Step, Work, digest, make_key
from projects.context.veil import with_masks, without_masks
from projects.edits.apply import Edit, apply_operations
from projects.edits.operations import Refused, Request
from projects.edits.removals import Loss, dropped_code, reminder, unasked_losses
from projects.edits.reply import CUT_OFF, read_reply
from projects.events import EditsRejected
from projects.files.snapshot import Snapshot
from projects.models import Generation, Origin
from projects.versions import Draft, discard_draft, make_version, store_draft
from projects.versions.branches import followed_by, moved_on
from projects.versions.shown import without_secrets
from projects.workflow.checks import Checker
from projects.workflow.commands import dependencies_of
from projects.workflow.dialogue import Dialogue, Lookup, seen_by
from projects.workflow.history import shorten
from projects.workflow.privacy import refuse_masks
from projects.workflow.progress import NewSetup
from projects.workflow.prompting import words_of
from projects.workflow.refusals import for_people, with_a_guess, with_a_way_out
from projects.workflow.weakening import weakenings

MAX_GATE_DIFF = 200_000
MAX_MESSAGE = 10_000
NOT_APPLIED = "No edit of that reply was applied. A corrected reply must have all of them again."


@dataclass(frozen=True)
class Proposal:
    """A draft, with all that takes time to work out about it."""

    draft: Draft
    edit: Edit  # Of the files that it started from.
    question: dict[str, Any] | None
    new_setup: NewSetup | None
    weakened: list[dict[str, Any]] = field(default_factory=list)
    said: str = ""


@dataclass(frozen=True)
class Reminder:
    reason: str
    text: str


@dataclass(frozen=True)
class NothingToRepair:
    said: str


class Change(Dialogue):
    """A new project comes here once its files are written, as a draft with no parent."""

    goal = "the edits"

    def __init__(self, run: Run, generation: Generation) -> None:
        super().__init__(run, generation)
        self.checker = Checker(self)
        if generation.parent_id is None and not generation.progress:
            # Version 1 of this workflow counted a new project's repairs, and kept its last refusal, in these.
            self.progress.repairs, generation.feedback = generation.rounds, []
            self.checker.judge()

    def next_turn(self) -> Next:
        generation = self.generation
        if generation.changes is None and generation.source == Origin.MERGE and not generation.feedback:
            work = Work(lambda: self.propose(Edit({})))
            return [Step("merge", make_key("merge"), lambda: work, self._save_merge, "Merge", kind=StepKind.CHECK)]
        if generation.changes is None:
            return self.call("edit", "Edit the project")
        if self.progress.repairing:
            return self.call("repair", "Repair")
        return self.checker.next() or self._last_word() or End(save=partial(make_version, self.run, generation))

    def _save_merge(self, result: Result) -> None:
        self.keep(result.value)
        self.save()

    def _last_word(self) -> Ask | None:
        generation, question = self.generation, self.generation.question
        if not question:
            return None
        content = question | {"changes": generation.changes, "review_feedback": generation.review_feedback}
        content |= {"message": generation.message or None, "checks": generation.check_result}
        if self.checker.failing and generation.check_result:
            kind, content = "checks_failed", content | {"output": generation.check_result["output"]}
        elif question["losses"]:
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
        return self.generation.review or (bool(self.generation.feedback) and self.run.workflow_version > 1)

    def _warn(self, gate: Gate) -> None:
        if warning := moved_on(self.generation):
            emit(self.run, Warned(warning))

    def _decide(self, gate: Gate) -> None:
        generation, progress = self.generation, self.progress
        if gate.decision != Decision.ADJUST:
            generation.question, generation.rejected = None, gate.decision == Decision.REJECT
            self.save()
            return
        generation.feedback.append(gate.feedback)
        repaired, progress.repairs, progress.lookups, progress.settled = progress.repairs, 0, 0, False
        if gate.kind == "checks_failed" or generation.parent_id is None:
            progress.repairing = "tests"
            progress.fault = self.checker.about_failure() if self.checker.failing else ""
            progress.news += [
                *filter(None, [progress.fault]),
                f"The person has seen the draft, and says: {gate.feedback}",
            ]
        else:
            discard_draft(generation)
            progress.renames, progress.rewritten, progress.weakened, progress.draft_ran = {}, [], [], None
            # After a repair, the prompt has called those edits applied.
            progress.afresh = bool(repaired)
            again = "None of your edits was applied. Give them all again, against the files as they were shown"
            progress.news = [] if repaired else [f"{again}, with this adjustment from the person: {gate.feedback}"]
        self.save()

    def parse(self, files: Snapshot, result: Result) -> Lookup | Proposal | Reminder | NothingToRepair:
        assert result.reply
        if result.reply.cut:
            raise Refused(CUT_OFF)
        reply = without_masks(result.text, files, words_of(self.generation, self.progress))
        operations, said = read_reply(reply, files.entries)
        said = with_masks(clean(said))[:MAX_MESSAGE]
        requests = [operation for operation in operations if isinstance(operation, Request)]
        if lookup := self.lookup_in(requests, result, with_edits=len(requests) < len(operations)):
            return lookup
        if not operations and self.progress.repairing == "tests":
            return NothingToRepair(said)
        seen = self._seen_whole(result)
        if self.generation.changes is None and self.start.merged.changes and (operations or said):
            operations = [operation for operation in operations if not self.start.holds(operation, seen)]
            if not operations:
                # Both branches may have done the same in other words. What merges is still worth having.
                return self._judged(files, Edit({}), said)
        try:
            edit = apply_operations(replace(files, withheld=self.withheld(files)), operations, seen_whole=seen)
        except Refused as refusal:
            raise with_a_way_out(refusal, files, operations, seen) from None
        refuse_masks(reply, files, edit)
        return self._judged(files, edit, said)

    def _seen_whole(self, result: Result) -> set[str]:
        # A server that read only part of the prompt may have dropped any file.
        if result.reply and result.reply.prompt_truncated:
            return set()
        seen, changes = set(seen_by(result).whole), self.generation.changes
        seen |= {new for old, new in self.progress.renames.items() if old in seen}
        # It wrote these itself, in this very prompt unless that was compacted, and then they were shown first.
        written = set(changes["added"] if changes and self.generation.parent_id else ())
        return seen | (written - self.start.merged.changes.keys())

    def _judged(self, files: Snapshot, edit: Edit, said: str) -> Proposal | Reminder:
        generation, progress = self.generation, self.progress
        start, after = self.start.files, files.changed(edit.changes)
        weakened = weakenings(files, after, self.checker.command) if progress.repairing else []
        if progress.repairing == "static":
            # No test has failed yet, so the model may mend those that it wrote itself.
            weakened = [loss for loss in weakened if loss.path in start]
        whole = edit if generation.changes is None else self._over_all(start, after, edit)
        if generation.parent_id:
            losses = unasked_losses(generation.prompt, start, whole, generation.may_remove)
        elif (losses := dropped_code(files, edit)) and not generation.feedback:
            raise Refused(*(f"{loss.message} A repair must keep it." for loss in losses))
        if not progress.reminded and (text := reminder(words_of(generation, progress), edit, losses)):
            return Reminder(text, with_a_guess(text, files, edit, losses))
        proposal = self.propose(whole, [*losses, *self.start.left_out(whole)], weakened)
        if progress.repairing == "static" and len(proposal.draft.review.findings) > len(generation.review_feedback):
            raise Refused("The edits bring in more faults than they repair.")
        return replace(proposal, said=said)

    def _over_all(self, start: Snapshot, after: Snapshot, repair: Edit) -> Edit:
        """The draft with a repair, as one edit of the files that it started from."""
        differing = [path for path, entry in after.entries.items() if start.entries.get(path) != entry]
        changes = dict.fromkeys(path for path in start if path not in after) | dict(after.read_many(differing))
        origins = {new: old for old, new in self.progress.renames.items()}
        moves = followed_by(self.progress.renames, repair.renames)
        renames = {old: new for old, new in moves.items() if old in start and old != new and new in after}
        rewritten = {*self.progress.rewritten, *(origins.get(path, path) for path in repair.rewritten)}
        return replace(repair, changes=changes, renames=renames, rewritten=frozenset(rewritten))

    def propose(self, edit: Edit, losses: Sequence[Loss] = (), weakenings: Sequence[Loss] = ()) -> Proposal:
        generation, parent, draft = self.generation, self.start.parent, self.start.draft(edit)
        if not draft.written:
            raise Refused("The edits undo the whole change. Keep the change, and repair it.")
        weakened = self.progress.weakened
        weakened = [*weakened, *(loss._asdict() for loss in weakenings if loss._asdict() not in weakened)]
        question: dict[str, Any] | None = None
        if losses or weakened or self._wants_review or self.checker.command:
            diff = clean(without_secrets(generation, parent, draft.files, draft.comparison.renamed).patch().decode())
            question = {"losses": [*(loss._asdict() for loss in losses), *weakened]}
            question |= {"diff_truncated": len(diff) > MAX_GATE_DIFF, "diff": diff[:MAX_GATE_DIFF]}
        old, new = dependencies_of(generation, parent), dependencies_of(generation, draft.files)
        paths = [path for path in new if old.get(path) != new[path]]
        return Proposal(draft, edit, question, NewSetup(hash=digest(new), paths=paths) if paths else None, weakened)

    def take(self, result: Result) -> None:
        generation, progress, outcome = self.generation, self.progress, result.value
        if isinstance(outcome, Reminder):
            result.log.result_type, progress.reminded = "reminded", True
            emit(self.run, EditsRejected([outcome.reason]))
            progress.news.append(f"{outcome.text}\n\n{NOT_APPLIED}")
            return
        progress.repairs += bool(progress.repairing)
        progress.lookups, progress.last_lookup = 0, ""
        if isinstance(outcome, Refused):
            result.log.result_type = "refused"
            progress.news.append(f"{outcome}\n\n{NOT_APPLIED}")
            self.checker.judge()
            return
        generation.message = "\n\n".join(dict.fromkeys(filter(None, [generation.message, outcome.said])))
        if isinstance(outcome, NothingToRepair):
            result.log.result_type, progress.settled = "declined", True
            self.checker.judge()
        else:
            result.log.result_type = "proposed"
            self.keep(outcome)

    def keep(self, proposal: Proposal) -> None:
        """Make it the draft, which is yet to be tested."""
        progress, edit = self.progress, proposal.edit
        self.generation.question = proposal.question
        store_draft(self.generation, proposal.draft)
        for warning in edit.warnings:
            emit(self.run, Warned(warning))
        progress.renames, progress.rewritten = edit.renames, sorted(edit.rewritten)
        progress.weakened, progress.new_setup = proposal.weakened, proposal.new_setup
        progress.draft_ran, progress.fault = None, ""
        self.checker.judge()

    def refuse(self, refusal: Refused) -> Repair | None:
        """A repair that is refused uses up its round, and never fails the run: the draft is worth having."""
        emit(self.run, EditsRejected(refusal.reasons))
        if self.progress.repairing:
            return None
        # Told only what was wrong, a small model forgets what was asked.
        again = f"The request is still: {shorten(self.generation.prompt, 100)}"
        return Repair(f"{refusal}\n\n{NOT_APPLIED}\n{again}", cause=for_people(refusal))
