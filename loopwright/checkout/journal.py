"""What a change is about to write, kept on disk until all of it is written."""

import json
import os
import secrets
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from loopwright.checkout.git import git_dir
from loopwright.checkout.tree import File, Tree
from loopwright.errors import LoopwrightError

NAME = "loopwright-unfinished.zip"


class Write(NamedTuple):
    path: str
    found: File | None  # What must still be there.
    file: File | None
    merged: bool = False
    mode: int | None = None  # Of the file that it replaces, or was moved from.


class Unfinished(NamedTuple):
    writes: list[Write]
    branch: str


class Journal:
    """A zip with each file under before/ and after/, so that a person can read it too."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        # `git clean` and `git stash` leave the git directory alone.
        self.place = git_dir(tree.root) / NAME if tree.is_git else tree.root / f".{NAME}"
        self._draft = self.place.with_suffix(".part")

    @property
    def is_left(self) -> bool:
        return self.place.exists() or self._draft.exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """So that no command finishes a change that another is still writing."""
        user = os.getuid() if hasattr(os, "getuid") else 0
        with FileLock(Path(tempfile.gettempdir(), f"loopwright-{user}-{self._tree.key[:16]}.lock")):
            yield

    def keep(self, unfinished: Unfinished) -> None:
        rows = []
        try:
            with open(os.open(self._draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as target:
                with zipfile.ZipFile(target, "w") as packed:
                    for write in unfinished.writes:
                        sides = {side: file for side, file in (("before", write.found), ("after", write.file)) if file}
                        for side, file in sides.items():
                            packed.writestr(f"{side}/{write.path}", file.data)
                        executable = {side: file.executable for side, file in sides.items()}
                        rows.append({"path": write.path, "mode": write.mode, "executable": executable})
                    packed.writestr("writes.json", json.dumps({"branch": unfinished.branch, "writes": rows}))
                target.flush()
                os.fsync(target.fileno())
            self._draft.replace(self.place)
        finally:
            self._draft.unlink(missing_ok=True)
        flush([self.place.parent])

    def read(self) -> Unfinished | None:
        self._draft.unlink(missing_ok=True)  # No file is touched until the journal is whole.
        if not self.place.exists():
            return None
        try:
            with zipfile.ZipFile(self.place) as packed:
                listing, writes = json.loads(packed.read("writes.json")), []
                for row in listing["writes"]:
                    path, sides = row["path"], row["executable"]
                    files = {side: File(packed.read(f"{side}/{path}"), sides[side]) for side in sides}
                    writes.append(Write(path, files.get("before"), files.get("after"), mode=row["mode"]))
                return Unfinished(writes, listing["branch"])
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
            raise LoopwrightError(f"{self.place} should hold an unfinished change, but is damaged. Move it.") from None

    def end(self) -> None:
        self.place.unlink()

    def set_aside(self) -> Path:
        return self.place.rename(self.place.with_stem(f"{self.place.stem}-{secrets.token_hex(2)}"))


def flush(folders: Iterable[Path]) -> None:
    """A rename or a removal is on disk only once its folder is."""
    for folder in folders:
        with suppress(OSError):  # It is gone, or this is Windows.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
