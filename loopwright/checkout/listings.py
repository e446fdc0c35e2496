"""Which files a project's versions have, without asking for a whole list or reading a whole checkout again.

One version's list is kept on disk. Versions never change, so another's follows from it and the changes in between.
"""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from loopwright.checkout.kept import cache_folder, forget_idle, read_json, write_json
from loopwright.checkout.tree import Tree, stamp_of
from loopwright.runs import FileEntry, Generation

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
        self._place = cache_folder(tree) / "files.json"
        kept = read_json(self._place)
        self._kept_id: str | None = kept.get("version")
        self._kept = {path: FileEntry(*entry) for path, entry in kept.get("files", {}).items()}
        self._stamps: dict[str, str] = kept.get("stamps", {})  # A file with this stamp here has its kept entry.
        self._versions: dict[str | None, Files] = {None: {}, self._kept_id: self._kept}
        self._seen: dict[str, tuple[str, FileEntry]] = {}

    def of(self, generation: Generation, steps: int = MOST_STEPS) -> Files:
        """Of a draft too."""
        if generation.id in self._versions:
            return self._versions[generation.id]
        if generation.parent_id in self._versions:
            files = _with(self._versions[generation.parent_id], generation.changed_files())
        elif steps and self._kept_id and generation.parent_id:
            files = _with(self.of_id(generation.parent_id, steps - 1), generation.changed_files())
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
        if time.time_ns() - max(status.st_ctime_ns, status.st_mtime_ns) > SETTLED_NANOSECONDS:
            self._seen[path] = stamp_of(status), entry

    def keep(self, version: Generation) -> None:
        """The next command starts from this version."""
        if version.id == self._kept_id and len(self._seen) < FEWEST_KEPT:
            return
        files = self.of(version)
        stamps = {path: stamp for path, stamp in self._stamps.items() if files.get(path) == self._kept[path]}
        stamps |= {path: stamp for path, (stamp, entry) in self._seen.items() if files.get(path) == entry}
        self._kept_id, self._kept, self._stamps, self._seen = version.id, dict(files), stamps, {}
        with suppress(OSError):  # It is only quicker.
            write_json(self._place, {"version": version.id, "files": self._kept, "stamps": stamps})
            forget_idle(self._place.parent)


def _with(files: Files, changes: Mapping[str, FileEntry | None]) -> Files:
    changed = dict(files)
    for path, entry in changes.items():
        if entry:
            changed[path] = entry
        else:
            changed.pop(path, None)
    return changed
