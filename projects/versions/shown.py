"""A generation's change as anyone may see it who sees its run. Its project's secrets are no part of that."""

from collections.abc import Mapping
from dataclasses import dataclass

from loopwright.secrets import is_secret, scannable
from projects.files.diff import patch
from projects.files.snapshot import Snapshot, compare
from projects.models import Generation, Origin
from projects.versions.untracked import handed_down


@dataclass(frozen=True)
class Shown:
    before: Snapshot
    after: Snapshot
    renames: Mapping[str, str]
    left_out: tuple[str, ...] = ()  # Changed files that neither side has.

    def patch(self) -> bytes:
        """`git apply` passes over the lines that come before the first file."""
        notes = "".join(f"Not shown, as it may hold secrets: {change}\n" for change in self.left_out)
        return notes.encode() + patch(self.before, self.after, self.renames)


def without_secrets(generation: Generation, before: Snapshot, after: Snapshot, renames: Mapping[str, str]) -> Shown:
    """What a model wrote is always shown, since a person is to approve it. So is its edit of an untracked file."""
    by_model = generation.source in (Origin.ITERATE, Origin.GENERATE) and not generation.merged_from_id
    untracked = {*(generation.untracked or ()), *(handed_down(generation) or ())}
    found = compare(before, after, renames)
    moved = {old: new for old, new in found.renamed.items() if before.entries[old] != after.entries[new]}

    def secret(files: Snapshot, paths: list[str]) -> set[str]:
        return {path for path, file in files.read_many(paths) if is_secret(path, scannable(file.data))}

    hidden = secret(before, [*found.removed, *found.modified, *moved]) | untracked.intersection(found.removed)
    if not by_model:
        written = [*found.added, *found.modified, *moved.values()]
        hidden |= secret(after, written) | untracked.intersection([*written, *moved])
    hidden |= {path for move in moved.items() if hidden.intersection(move) for path in move}
    verbs = dict.fromkeys(hidden, "changed")
    verbs |= {path: "added" for path in hidden if path not in before}
    verbs |= {path: "removed" for path in hidden if path not in after}
    left_out = tuple(f"{path} ({verb})" for path, verb in sorted(verbs.items()))
    gone = dict.fromkeys(hidden)
    return Shown(before.changed(gone), after.changed(gone), found.renamed, left_out)
