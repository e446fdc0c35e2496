"""Which files a project's versions have, without asking for a whole list or reading a whole checkout again.

One version's list is kept on disk. Versions never change, so another's follows from it and the changes in between.
"""

import marshal
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loopwright.checkout.kept import cache_folder, forget_idle, write_whole
from loopwright.checkout.tree import Tree, stamp_of
from loopwright.entries import FileEntry, differing_paths, with_entries
from loopwright.runs import Generation

if TYPE_CHECKING:
    from loopwright.client import Client

MOST_STEPS = 5  # Past so many versions, the whole list is quicker.
FEWEST_KEPT = 20  # To read fewer files again is quicker than to write the list.
# A file may change again within one tick of its clock, which on some file systems is two seconds.
SETTLED_NANOSECONDS = 2 * 10**9

Files = Mapping[str, FileEntry]


class Listings:
    def __init__(self, client: "Client", tree: Tree) -> None:
        self.client, self.tree = client, tree
        self._place = cache_folder(tree) / "files"
        kept = _read(self._place)
        self._kept_id: str | None = kept.get("version")
        self._kept: Files = {path: FileEntry._make(entry) for path, entry in kept.get("files", {}).items()}
        self._stamps: dict[str, int] = kept.get("stamps", {})  # A file with this stamp here has its kept entry.
        self._folders: dict[str, int] = kept.get("folders", {})  # One with this stamp is an ordinary folder.
        self._versions: dict[str | None, Files] = {None: {}, self._kept_id: self._kept}
        self._seen: dict[str, tuple[int, FileEntry]] = {}
        self._seen_folders: dict[str, int] = {}

    def of(self, generation: Generation, steps: int = MOST_STEPS) -> Files:
        """Of a draft too."""
        if generation.id in self._versions:
            return self._versions[generation.id]
        if generation.parent_id in self._versions:
            files = with_entries(self._versions[generation.parent_id], generation.changed_files())
        elif steps and self._kept_id and generation.parent_id:
            files = with_entries(self.of_id(generation.parent_id, steps - 1), generation.changed_files())
        else:
            files = generation.files()
        if generation.version:
            self._versions[generation.id] = files
        return files

    def of_id(self, version_id: str | None, steps: int = MOST_STEPS) -> Files:
        if version_id is None or version_id in self._versions:
            return self._versions[version_id]
        return self.of(self.client.generation(version_id), steps)

    def entry_here(self, path: str, status: os.stat_result) -> FileEntry | None:
        """Of the checkout's file, if it has not changed since it was last read."""
        return self._kept[path] if self._stamps.get(path) == stamp_of(status) else None

    def saw(self, path: str, status: os.stat_result, entry: FileEntry) -> None:
        """`status` is from before the file was read."""
        if _has_settled(status):
            self._seen[path] = stamp_of(status), entry

    def is_ordinary(self, folder: str, status: os.stat_result) -> bool:
        """Whether it was, and still has the same names in it."""
        return self._folders.get(folder) == stamp_of(status)

    def saw_ordinary(self, folder: str, status: os.stat_result) -> None:
        """`status` is from before the folder was listed."""
        if _has_settled(status):
            self._seen_folders[folder] = stamp_of(status)

    def keep(self, version: Generation) -> None:
        """The next command starts from this version."""
        if version.id == self._kept_id and len(self._seen) + len(self._seen_folders) < FEWEST_KEPT:
            return
        files = self.of(version)
        stamps = self._stamps.copy()
        for path in differing_paths(self._kept, files):
            stamps.pop(path, None)
        stamps |= {path: stamp for path, (stamp, entry) in self._seen.items() if files.get(path) == entry}
        self._kept_id, self._kept, self._stamps, self._seen = version.id, files, stamps, {}
        self._folders, self._seen_folders = self._folders | self._seen_folders, {}
        rows = {path: tuple(entry) for path, entry in files.items()}
        kept = {"version": version.id, "files": rows, "stamps": stamps, "folders": self._folders}
        with suppress(OSError):  # It is only quicker.
            write_whole(self._place, marshal.dumps(kept))
            forget_idle(self._place.parent)


def _read(place: Path) -> dict[str, Any]:
    try:
        return marshal.loads(place.read_bytes())
    except (OSError, EOFError, ValueError, TypeError):
        return {}


def _has_settled(status: os.stat_result) -> bool:
    return time.time_ns() - max(status.st_ctime_ns, status.st_mtime_ns) > SETTLED_NANOSECONDS
