"""A step's change to the draft, and the guards' verdict on all of it. Both are slow to make, and quick to keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.events import Warned, emit
from engine.text.clean import clean
from engine.workflow import digest
from projects.code.review import Review, review
from projects.edits.apply import Edit
from projects.edits.faults import fault_in
from projects.edits.removals import Loss, unasked_losses
from projects.files.paths import is_lock_file
from projects.files.snapshot import Comparison, Snapshot, compare
from projects.models import DraftEdit, Generation
from projects.versions import describe_draft, describe_review
from projects.versions.branches import followed_by
from projects.versions.shown import without_secrets
from projects.versions.steps import Delta, files_after, store_delta
from projects.workflow.sandboxed import dependencies_of
from projects.workflow.view import View
from projects.workflow.weakening import weakenings

MAX_GATE_DIFF = 200_000


@dataclass(frozen=True)
class DraftChange:
    delta: Delta
    comparison: Comparison  # With the parent.
    edit: DraftEdit
    warnings: Sequence[str]

    @classmethod
    def by(cls, view: View, edit: Edit, *, unchecked: Sequence[str] = ()) -> "DraftChange":
        """It reads no file. `unchecked` are those that a command wrote, where no fault could be refused."""
        generation, start, so_far = view.generation, view.start, view.generation.draft_edit
        if view.has_draft:
            delta = Delta.of(start.parent, view.files, edit.changes)
        else:
            delta = Delta.of(start.parent, start.parent, start.merged.changes | edit.changes)
        origins = {new: old for old, new in so_far.get("renames", {}).items()}
        moves = followed_by(so_far.get("renames", {}), edit.renames)
        renames = {old: new for old, new in moves.items() if old in start.files and old != new and new in delta.files}
        summary = DraftEdit(
            renames=renames,
            rewritten=sorted({*so_far.get("rewritten", ()), *(origins.get(path, path) for path in edit.rewritten)}),
            unchecked=sorted({*(edit.renames.get(path, path) for path in so_far.get("unchecked", ())), *unchecked}),
            unjudged=True,
        )
        old, new = dependencies_of(generation, start.parent), dependencies_of(generation, delta.files)
        if paths := [path for path in new if old.get(path) != new[path]]:
            summary["new_setup"] = {"hash": digest(new), "paths": paths}
        comparison = compare(start.parent, delta.files, followed_by(start.merged.renames, renames))
        return cls(delta, comparison, summary, edit.warnings)

    @property
    def is_as_parent(self) -> bool:
        return not any(vars(self.comparison).values())

    def keep(self, generation: Generation, key: str) -> dict[str, Any]:
        """In the commit of the step with this key. Gives what its log's `data` is to have."""
        store_delta(generation, key, self.delta)
        is_news = generation.draft_edit | {"unjudged": True} != self.edit
        generation.draft_edit, generation.to_review, generation.check_result = self.edit, None, None
        describe_draft(generation, self.comparison, len(self.delta.files))
        if self.is_as_parent and generation.parent_id:
            generation.changes = generation.file_count = None
        generation.save()
        for warning in self.warnings:
            emit(generation.run, Warned(warning))
        return {"changed": self.delta.paths} | ({"draft_edit": self.edit} if is_news else {})


@dataclass(frozen=True)
class DraftVerdict:
    review: Review
    losses: list[Loss]
    to_review: dict[str, Any] | None

    @classmethod
    def on(cls, view: View, changed: DraftChange, failed_at: int | None, more: Sequence[Loss] = ()) -> "DraftVerdict":
        """`failed_at` is the step in which a draft first failed the check."""
        generation, start, files, summary = view.generation, view.start, changed.delta.files, changed.edit
        changes = files.changes_since(start.files)
        whole = Edit(changes, summary["renames"], frozenset(summary["rewritten"]))
        command = (generation.checks or {}).get("command", "")
        failed = None if failed_at is None else files_after(generation, failed_at)
        weakened = weakenings(start.files, files, command, whole.renames, failed)
        allowed = [*generation.may_remove, *_relocked(start.files, files, summary["unchecked"])]
        losses = [*unasked_losses(generation.prompt, start.files, whole, allowed), *more]
        losses += [*start.left_out(whole), *_faults(start.files, whole, summary["unchecked"]), *weakened.losses]
        to_review: dict[str, Any] | None = None
        if losses or command or generation.review or generation.feedback:
            diff = clean(without_secrets(generation, start.parent, files, changed.comparison.renamed).patch().decode())
            to_review = {"losses": [loss._asdict() for loss in losses], "test_edits": weakened.test_edits}
            to_review |= {"diff_truncated": len(diff) > MAX_GATE_DIFF, "diff": diff[:MAX_GATE_DIFF]}
        return cls(review(files, first={*changes, *start.merged.changes}), losses, to_review)

    def keep(self, generation: Generation) -> None:
        generation.to_review = self.to_review
        generation.draft_edit = {name: value for name, value in generation.draft_edit.items() if name != "unjudged"}
        describe_review(generation, self.review)
        generation.save()


def _relocked(start: Snapshot, files: Snapshot, unchecked: Sequence[str]) -> list[str]:
    """Entries come and go in a lock file that a command has written. Only losing most of one is worth a question."""
    locks = [path for path in unchecked if is_lock_file(path) and path in start and path in files]
    return [path for path in locks if 2 * files.entries[path].size >= start.entries[path].size]


def _faults(start: Snapshot, whole: Edit, unchecked: Sequence[str]) -> list[Loss]:
    origins, losses = {new: old for old, new in whole.renames.items()}, []
    for path in unchecked:
        if (file := whole.changes.get(path)) and file.text is not None:
            before = start.read(origin).text if (origin := origins.get(path, path)) in start else None
            if (fault := fault_in(path, before, file.text)) and not fault.is_doubt:
                losses.append(Loss(path, "fault", [], fault.summary))
    return losses
