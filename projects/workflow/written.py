"""A reply that calls no tool, read for edits in its text. They are used whole or not at all."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from engine.llm import split_reasoning
from engine.workflow import Result
from projects.code.facts import facts_of
from projects.context.veil import veiled, without_masks
from projects.edits.apply import Edit, apply_operations
from projects.edits.operations import BadReply
from projects.edits.removals import dropped_code, reminder
from projects.edits.reply import CUT_OFF, ParsedReply, read_reply
from projects.workflow.checks import Checker, Mending
from projects.workflow.drafts import DraftChange, DraftVerdict
from projects.workflow.history import fenced
from projects.workflow.privacy import refuse_bare_passwords
from projects.workflow.refusals import with_a_guess, with_a_way_out
from projects.workflow.transcript import Transcript, as_message
from projects.workflow.view import Seen, View

MOST_LOST_FILES = 10
IN_TEXT = "give its path alone on a line, then a fence with SEARCH/REPLACE blocks, or with its whole text."


class Proposal(NamedTuple):
    changed: DraftChange
    verdict: DraftVerdict
    said: str


class Reminder(NamedTuple):
    reason: str
    text: str


class Words(NamedTuple):
    said: str


@dataclass(frozen=True)
class WrittenReply:
    view: View
    transcript: Transcript
    checker: Checker
    repairing: Mending | None

    def read(self, result: Result) -> ParsedReply:
        assert result.reply
        if result.reply.cut:
            raise BadReply(CUT_OFF)
        reply = without_masks(result.text, self.view.files, self.view.words)
        operations, said = read_reply(reply, self.view.files.entries)
        return ParsedReply(operations, as_message(self.view.with_masks(said)))

    def as_words(self, result: Result) -> Proposal | Reminder | Words:
        """Of a model that has called a tool."""
        if result.reply and result.reply.cut:
            raise BadReply("The reply was cut off at the output limit. Go on with the tools, in smaller calls.")
        return self._with_no_edits(as_message(split_reasoning(result.text).answer.strip()))

    def _with_no_edits(self, said: str) -> Proposal | Reminder | Words:
        # Both branches may have done the same in other words. What merges is still worth having.
        if not self.view.has_draft and self.view.start.merged.changes:
            return self._judged(Edit({}), said)
        return Words(said)

    def parse(self, result: Result) -> Proposal | Reminder | Words:
        view, files = self.view, self.view.files
        operations, said = self.read(result)
        # A server that read only part of the prompt may have dropped any file.
        seen = set() if result.reply and result.reply.prompt_truncated else view.known_whole(Seen.by(result.prompt))
        if not view.has_draft:
            operations = [operation for operation in operations if not view.start.holds(operation, seen)]
        if not operations and self.repairing == Mending.STATIC:
            raise BadReply(f"The reply holds no edit. To repair a file, {IN_TEXT}")
        if not operations:
            return self._with_no_edits(said)
        try:
            edit = apply_operations(
                replace(files, withheld=view.withheld), operations, seen_whole=seen, request=view.words
            )
        except BadReply as refusal:
            raise with_a_way_out(refusal, files, operations, seen) from None
        refuse_bare_passwords(result.text, files, edit)
        return self._judged(edit, said)

    def _judged(self, edit: Edit, said: str) -> Proposal | Reminder:
        view, generation, files = self.view, self.view.generation, self.view.files
        dropped = [] if generation.parent_id else dropped_code(files, edit)
        if dropped and not (generation.feedback or view.remarks):
            raise BadReply(*(f"{loss.message} A repair must keep it." for loss in dropped))
        changed = DraftChange.by(view, edit)
        if changed.is_as_parent and not generation.feedback:
            raise BadReply("The edits undo the whole change. Keep the change, and repair it.")
        verdict = DraftVerdict.on(view, changed, self.checker.failed_at, dropped)
        if not self.transcript.was_reminded and (text := reminder(view.words, edit, verdict.losses)):
            return Reminder(text, view.with_masks(with_a_guess(text, files, edit, verdict.losses)))
        if self.repairing == Mending.STATIC and len(verdict.review.findings) > len(generation.review_feedback):
            raise BadReply("The edits bring in more faults than they repair.")
        return Proposal(changed, verdict, said)

    def what_is_lost(self) -> str:
        """A model with no tools could not otherwise put back what a person wants kept."""
        losses = (self.view.generation.to_review or {}).get("losses", [])
        start = veiled(self.view.start.files, self.view.withheld | self.view.untracked_and_gone)
        facts = facts_of(start)
        paths = [path for path in dict.fromkeys(loss["path"] for loss in losses) if path in facts]
        files = start.read_many([path for path in paths if not facts[path].hidden][:MOST_LOST_FILES])
        return "\n\n".join(f"Before your edits, {path} was:\n{fenced(file.text or '')}" for path, file in files)
