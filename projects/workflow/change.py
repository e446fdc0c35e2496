"""Changing a version by prompt: one call for edits, more only if the model asks to read or a person to adjust."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.events import emit
from engine.models import Decision, Gate, Outcome, Run
from engine.prompts import Shared
from engine.text.clean import clean
from engine.workflow import Ask, Call, End, Next, Repair, Result, Step, make_key
from projects.edits.operations import Read, Refused
from projects.edits.removals import unasked_losses
from projects.events import EditsRejected
from projects.files.diff import patch
from projects.files.snapshot import Snapshot
from projects.models import Generation
from projects.versions import Draft, discard_draft, make_version, parent_files, store_draft
from projects.workflow import prompting

MAX_READ_ROUNDS = 5
MAX_READS_AT_ONCE = 20
MAX_GATE_DIFF = 200_000
PROPOSED = "proposed"


@dataclass(frozen=True)
class Proposal:
    draft: Draft
    question: dict[str, Any] | None


class Change:
    def __init__(self, run: Run, generation: Generation) -> None:
        self.run, self.generation = run, generation

    def next(self) -> Next:
        generation = self.generation
        if generation.rejected:
            return End(rejected=True)
        if question := generation.question:
            decisions = (Decision.APPROVE, Decision.ADJUST, Decision.REJECT)
            content = question | {"changes": generation.changes, "review_feedback": generation.review_feedback}
            return Ask("removal" if question["losses"] else "review", content, self._decide, decisions)
        if generation.changes is not None:
            return End(save=partial(make_version, self.run, generation))
        return [Step("edit", make_key(f"edit-{generation.rounds + 1}"), self._prepare, self._save, "Edit the project")]

    @property
    def _request(self) -> str:
        """All that the person has said."""
        return "\n".join([self.generation.prompt, *self.generation.feedback])

    @property
    def _reads(self) -> list[Read]:
        """The newest first, since those are sure to be shown."""
        rounds = reversed(self.generation.reads)
        return [Read(path, lines and tuple(lines)) for reads in rounds for path, lines in reads]

    def _prepare(self) -> Call:
        generation, files = self.generation, parent_files(self.generation)
        values = prompting.brief_of(generation) | {
            "request": Shared(generation.prompt),
            "intent": generation.intent,
            "feedback": generation.feedback,
        }
        proposals = self.run.logs.filter(outcome=Outcome.SUCCEEDED, result_type=PROPOSED).order_by("number")
        earlier = proposals.values_list("output", flat=True).last() or ""
        wanted = [*self._reads, *map(Read, generation.include_paths)]
        prompt = partial(prompting.edit_prompt, files, self._request, wanted, values, earlier=earlier)
        return Call(prompt, temperature=prompting.TEMPERATURE, parse=partial(self._parse, files))

    def _parse(self, files: Snapshot, result: Result) -> Proposal | list[Read] | Refused:
        try:
            operations = prompting.operations_in(result, files)
            reads = [operation for operation in operations if isinstance(operation, Read)]
            if unseen := self._worth_reading(reads, result):
                return unseen
            if reads and len(reads) == len(operations):
                raise Refused("You have been shown all of that which can be shown. Now give the edits.")
            edit = prompting.edit_from(result, files, operations)
        except Refused as refusal:
            return refusal
        draft = Draft.of(files, edit.changes, edit.renames)
        losses = unasked_losses(self._request, files, edit)
        if not (losses or self.generation.review):
            return Proposal(draft, None)
        diff = clean(patch(files, draft.files, edit.renames).decode())
        question = {"losses": [loss._asdict() for loss in losses], "diff_truncated": len(diff) > MAX_GATE_DIFF}
        return Proposal(draft, question | {"diff": diff[:MAX_GATE_DIFF]})

    def _worth_reading(self, reads: list[Read], result: Result) -> list[Read]:
        context, last = prompting.context_of(result), self.generation.reads[-1:]
        if context.complete or len(self.generation.reads) >= MAX_READ_ROUNDS:
            return []
        reads = [Read(read.path.replace("\\", "/").removeprefix("./"), read.lines) for read in reads]
        unseen = [read for read in reads if read.path not in context.paths("whole")][:MAX_READS_AT_ONCE]
        return [] if [_as_json(unseen)] == last else unseen

    def _save(self, result: Result) -> Repair | None:
        generation, outcome = self.generation, result.value
        emit(self.run, prompting.context_event(result))
        if isinstance(outcome, Refused):
            emit(self.run, EditsRejected(outcome.reasons))
            return Repair(f"{outcome}\n\nNo edit was applied. A corrected reply must have all of them again.")
        generation.rounds += 1
        if isinstance(outcome, Proposal):
            result.log.result_type, generation.question = PROPOSED, outcome.question
            store_draft(generation, outcome.draft)
        else:
            result.log.result_type = "read"
            generation.reads.append(_as_json(outcome))
            generation.save()
        return None

    def _decide(self, gate: Gate) -> None:
        generation = self.generation
        if gate.decision == Decision.ADJUST:
            generation.feedback.append(gate.feedback)
            discard_draft(generation)
        else:
            generation.question, generation.rejected = None, gate.decision == Decision.REJECT
            generation.save()


def _as_json(reads: list[Read]) -> list[Any]:
    return [[read.path, read.lines and list(read.lines)] for read in reads]
