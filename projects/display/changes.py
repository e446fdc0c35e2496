"""The files that differ between two versions. Only those that a page shows are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from engine.workflow import digest
from projects.display import source
from projects.files.diff import patch
from projects.files.snapshot import File, Snapshot, compare

LONGEST_OPEN_DIFF = 400
LARGEST_OPEN_DIFF = 60_000


@dataclass(frozen=True)
class FileDiff:
    kind: str  # added, modified, removed or renamed
    path: str
    old_path: str
    before: Snapshot
    after: Snapshot

    @property
    def anchor(self) -> str:
        """Changes with the contents, so that a diff which a browser has loaded is never kept for other ones."""
        return digest(self.path, self.before.entries.get(self.old_path), self.after.entries.get(self.path))[:16]

    @cached_property
    def hunks(self) -> str | None:
        """Of the texts, whatever their encoding and line ends. None if either side is not text."""
        sides = []
        for files, path in ((self.before, self.old_path), (self.after, self.path)):
            text = source.read(files, path) if path in files else None
            if path in files and text is None:
                return None
            sides.append(Snapshot.of({"file": File(text.plain.encode() if text else b"")}))
        _, mark, hunks = patch(sides[0], sides[1]).decode().partition("\n@@")
        return (mark + hunks).removeprefix("\n")

    @property
    def added(self) -> int:
        return (self.hunks or "").count("\n+")

    @property
    def removed(self) -> int:
        return (self.hunks or "").count("\n-")

    @property
    def is_long(self) -> bool:
        hunks = self.hunks or ""
        return hunks.count("\n") > LONGEST_OPEN_DIFF or len(hunks) > LARGEST_OPEN_DIFF

    @property
    def mode(self) -> str:
        old, new = self.before.entries.get(self.old_path), self.after.entries.get(self.path)
        if not old or not new or old.executable == new.executable:
            return ""
        return "Now executable" if new.executable else "No longer executable"

    @property
    def same_bytes(self) -> bool:
        old, new = self.before.entries.get(self.old_path), self.after.entries.get(self.path)
        return bool(old and new and old.sha256 == new.sha256)


def between(before: Snapshot, after: Snapshot, renames: Mapping[str, str]) -> list[FileDiff]:
    """Removals come first, since they most need a look."""
    found = compare(before, after, renames)
    return [
        *(FileDiff("removed", path, path, before, after) for path in found.removed),
        *(FileDiff("renamed", new, old, before, after) for old, new in found.renamed.items()),
        *(FileDiff("modified", path, path, before, after) for path in found.modified),
        *(FileDiff("added", path, path, before, after) for path in found.added),
    ]
