"""A project's list of files, as the server and the terminal both hold it."""

from collections.abc import Mapping
from typing import NamedTuple


class FileEntry(NamedTuple):
    sha256: str
    size: int
    executable: bool = False


def with_entries(entries: Mapping[str, FileEntry], changes: Mapping[str, FileEntry | None]) -> dict[str, FileEntry]:
    """A copy, still in the order of its paths. None removes an entry."""
    changed = dict(entries)
    for path, entry in changes.items():
        if entry:
            changed[path] = entry
        else:
            changed.pop(path, None)
    if any(path not in entries for path in changes):
        return {path: changed[path] for path in sorted(changed)}
    return changed


def differing_paths(ours: Mapping[str, FileEntry], theirs: Mapping[str, FileEntry]) -> list[str]:
    """Those of our files that they lack, or have otherwise."""
    if ours is theirs:
        return []
    # Lists that follow from each other share nearly all their entries, and to compare those is far slower.
    return [path for path, entry in ours.items() if (other := theirs.get(path)) is not entry and other != entry]
