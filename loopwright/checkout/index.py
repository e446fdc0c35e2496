"""A git index: the checkout's own, or a temporary one."""

import os
import tempfile
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from loopwright.checkout.git import git, names, objects
from loopwright.checkout.tree import File

PLAIN, EXECUTABLE, SUBMODULE = "100644", "100755", "160000"


class IndexEntry(NamedTuple):
    mode: str
    blob: str
    skip_worktree: bool = False  # A sparse checkout sets this too.
    assume_unchanged: bool = False

    @property
    def is_marked(self) -> bool:
        """Git does not look at the file."""
        return self.skip_worktree or self.assume_unchanged


class Index:
    """`entries` are as they were when it was read."""

    def __init__(self, root: Path, file: Path | None = None, *, unusual: bool = False) -> None:
        """With `unusual`, it lacks the ordinary files that are not marked, which is far quicker."""
        self.root, self.file = root, file
        self.entries: dict[str, IndexEntry] = {}
        for row in names(git(root, "ls-files", "-z", "-v", "--stage", index=file)):
            if unusual and row.startswith("H 100"):
                continue
            fields, _, path = row.partition("\t")
            tag, mode, blob, _ = fields.split()
            self.entries[path] = IndexEntry(mode, blob, tag in "Ss", tag.islower())
        self._paths = sorted(self.entries)

    def displaced_by(self, path: str) -> list[str]:
        """The entries that a file at this path would replace: its own, one at a folder of its, and those below it."""
        above = [str(folder) for folder in PurePosixPath(path).parents]
        following = islice(self._paths, bisect_left(self._paths, f"{path}/"), None)
        below = takewhile(lambda other: other.startswith(f"{path}/"), following)
        return [other for other in (path, *above, *below) if other in self.entries]

    def files(self, paths: Iterable[str]) -> dict[str, File]:
        """Those that it has, in the form that git stores."""
        wanted = {path: self.entries[path] for path in paths if path in self.entries}
        wanted = {path: entry for path, entry in wanted.items() if entry.mode != SUBMODULE}
        stored = zip(wanted.items(), objects(self.root, (entry.blob for entry in wanted.values())), strict=True)
        return {path: File(data, entry.mode == EXECUTABLE) for (path, entry), (_, data) in stored}

    def store(self, files: Mapping[str, File | None]) -> None:
        """The files are in the form that git stores already. None removes one."""
        present = {path: file for path, file in files.items() if file}
        with tempfile.TemporaryDirectory() as folder:
            places = [Path(folder, str(number)) for number in range(len(present))]
            for place, file in zip(places, present.values(), strict=True):
                place.write_bytes(file.data)
            listing = b"".join(os.fsencode(place) + b"\n" for place in places)
            blobs = git(self.root, "hash-object", "-w", "--no-filters", "--stdin-paths", given=listing).decode().split()
        rows = [f"0 {self.entries[path].blob}\t{path}" for path in files.keys() - present if path in self.entries]
        for (path, file), blob in zip(present.items(), blobs, strict=True):
            rows.append(f"{EXECUTABLE if file.executable else PLAIN} {blob}\t{path}")
        git(self.root, "update-index", "-z", "--index-info", given=listed(rows), index=self.file)


def listed(names: Iterable[str]) -> bytes:
    """For a command given -z."""
    return os.fsencode("\0".join([*names, ""]))
