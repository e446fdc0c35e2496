"""The files that a change starts from: its parent's, with all that merges cleanly from a version that it brings in."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property, reduce

from projects.edits.apply import Edit, apply_operations
from projects.edits.operations import BadReply, Operation, Request
from projects.edits.removals import Loss
from projects.files.merge import Merged, merge
from projects.files.snapshot import Snapshot
from projects.models import Generation
from projects.versions import files_of, load_files, parent_files
from projects.versions.branches import followed_by, parted


@dataclass(frozen=True)
class Start:
    parent: Snapshot
    merged: Merged = field(default_factory=lambda: Merged({}, {}, {}))
    brought: list[Generation] = field(default_factory=list)  # The versions that only the other branch holds.

    @classmethod
    def of(cls, generation: Generation) -> "Start":
        if generation.merged_from and generation.parent:
            return cls.of_merge(generation.merged_from, generation.parent)
        return cls(parent_files(generation))

    @classmethod
    def of_merge(cls, version: Generation, onto: Generation) -> "Start":
        (base, brought), files = parted(version, onto), files_of(onto)
        renames: dict[str, str] = reduce(followed_by, (change.renames for change in brought), {})
        return cls(files, merge(load_files(onto.project_id, base), files, files_of(version), renames), brought)

    @cached_property
    def files(self) -> Snapshot:
        return self.parent.changed(self.merged.changes)

    def holds(self, operation: Operation, seen_whole: Collection[str]) -> bool:
        """Whether the merge has made this edit already. A model that is given the request again may give all of it."""
        if not self.merged.changes or isinstance(operation, Request):
            return False
        try:
            edit = apply_operations(self.parent, [operation], seen_whole=seen_whole)
        except BadReply:
            return False
        again = merge(self.parent, self.files, self.parent.changed(edit.changes), edit.renames)
        return not (again.changes or again.conflicts)

    def left_out(self, edit: Edit) -> list[Loss]:
        """What the edit lacks of the other branch. As a version it counts as holding all of it."""
        changes, _, conflicts = self.merged
        undone = merge(self.parent, self.files.changed(edit.changes), self.files).changes if changes else {}
        reasons = {path: f"The draft undoes a change to {path} that merged cleanly." for path in undone}
        for path in conflicts.keys() - edit.changes.keys():
            reasons[path] = f"The other branch's conflicting change to {path} is left out."
        return [Loss(path, "merge", [], reason) for path, reason in sorted(reasons.items())]
