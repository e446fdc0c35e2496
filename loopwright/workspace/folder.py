"""A folder that holds one draft after another, and that commands may do anything to in between.

Nothing here is written, read or removed through a link that a command has left.
"""

import os
import stat
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from loopwright.checkout.tree import File, Unsafe, is_fit, stamp_of
from loopwright.entries import FileEntry, differing_paths
from loopwright.workspace.removal import folder_status, remove

Fetch = Callable[[str, FileEntry], File]


class Look(NamedTuple):
    touched: list[str]  # The draft's files that are not as they were last written or read.
    doubtful: list[str]  # Those, and all else in the draft's folders: any new file is one of these, or lies in one.


class DraftFolder:
    """What else lies in it, such as build output, stays from one draft to the next."""

    def __init__(self, path: Path) -> None:
        self.path, self._root = path, str(path)
        self.entries: dict[str, FileEntry] = {}  # Of the draft's files, as they were last written or read.
        self._statuses: dict[str, os.stat_result] = {}
        self._listings: dict[str, tuple[int, list[str]]] = {}  # Each folder's stamp, and what it then held.
        path.mkdir(parents=True)

    def lay(self, files: Mapping[str, FileEntry], fetch: Fetch) -> None:
        """Only what differs is fetched and written."""
        differing = differing_paths(files, self.entries)
        if unfit := [path for path in differing if not is_fit(path)]:
            raise Unsafe(f"The server lists the file {unfit[0]!r}, which is no path inside the checkout.")
        for path in self.entries.keys() - files.keys():
            self.discard(path)
        make_folder = cache(self.make_folder)
        for path in differing:
            file, place = fetch(path, files[path]), f"{self._root}/{path}"
            make_folder(path.rpartition("/")[0])
            _clear(place)
            with open(place, "xb") as target:
                target.write(file.data)
            os.chmod(place, 0o755 if file.executable else 0o644)
            self.take(path, files[path])

    def make_folder(self, folder: str) -> None:
        """Whatever is in its way goes."""
        place = self._root
        for name in filter(None, folder.split("/")):
            place = f"{place}/{name}"
            if not folder_status(place):
                _clear(place)
                os.mkdir(place)

    def await_tick(self) -> None:
        """Call before each command. Within one tick of the file system's clock, a change can leave a stamp as it is."""
        clock = self.path.with_name(f"{self.path.name}.clock")

        def now() -> int:
            clock.touch()
            return stamp_of(clock.stat())

        began = now()
        while now() == began:
            time.sleep(0.0005)

    def look(self) -> Look:
        """Ask after each command."""
        folders = self._folders_of(self.entries)
        statuses = self._statuses_in(folders, self.entries)
        touched = [path for path in self.entries if not is_same(statuses.get(path), self._statuses[path])]
        present = set()
        for folder, status in folders.items():
            stamp, paths = self._listings.get(folder, (None, []))
            if stamp != stamp_of(status):
                paths = [f"{folder}/{name}" if folder else name for name in os.listdir(f"{self._root}/{folder}")]
                self._listings[folder] = stamp_of(status), paths
            present.update(paths)
        others = present - self.entries.keys() - folders.keys()
        return Look(touched, sorted(others | (present & {*touched})))

    def statuses(self, paths: Collection[str]) -> dict[str, os.stat_result]:
        """Of those that are there, and not behind a link."""
        return self._statuses_in(self._folders_of(paths), paths)

    def _folders_of(self, paths: Iterable[str]) -> dict[str, os.stat_result]:
        """The root, and each folder on the way to a path, as far as no link is."""
        wanted = {""}
        for path in paths:
            while (path := path.rpartition("/")[0]) not in wanted:
                wanted.add(path)
        found: dict[str, os.stat_result] = {}
        for folder in sorted(wanted):
            is_reached = not folder or folder.rpartition("/")[0] in found
            if is_reached and (status := folder_status(f"{self._root}/{folder}")):
                found[folder] = status
        return found

    def _statuses_in(self, folders: Collection[str], paths: Iterable[str]) -> dict[str, os.stat_result]:
        found = {}
        for path in paths:
            try:
                if path.rpartition("/")[0] in folders:
                    found[path] = os.lstat(f"{self._root}/{path}")
            except FileNotFoundError:
                continue
        return found

    def read(self, path: str, status: os.stat_result) -> File:
        """`status` is a plain file's, from `statuses`."""
        place = self.path / path
        if status.st_mode & 0o600 != 0o600:
            place.chmod(status.st_mode | 0o600)
        return File(place.read_bytes(), bool(status.st_mode & stat.S_IXUSR))

    def take(self, path: str, entry: FileEntry) -> None:
        """The file that is there now is the draft's."""
        place, was = f"{self._root}/{path}", self._statuses.get(path)
        status = os.lstat(place)
        # Python trusts its compiled copy of a file while the size and the whole second are the same.
        if was and entry != self.entries.get(path) and int(status.st_mtime) <= int(was.st_mtime):
            os.utime(place, (status.st_atime, int(was.st_mtime) + 1))
            status = os.lstat(place)
        self.entries[path], self._statuses[path] = entry, status

    def forget(self, path: str) -> None:
        """It is no file of the draft's any more."""
        self.entries.pop(path, None)

    def discard(self, path: str) -> None:
        """With the folders that only it kept."""
        self.forget(path)
        if self.statuses([path]):
            _clear(f"{self._root}/{path}")
            with suppress(OSError):
                while path := path.rpartition("/")[0]:
                    os.rmdir(f"{self._root}/{path}")


def make_scratch(stack: ExitStack) -> Path:
    """A temporary folder that ends with the stack. Those that killed commands have left are removed."""
    folder = Path(tempfile.mkdtemp(prefix="loopwright-workspace-")).resolve()
    stack.callback(remove, folder)
    stack.enter_context(FileLock(folder / "lock"))
    (folder / "held").touch()
    for lock in Path(tempfile.gettempdir()).glob("loopwright-workspace-*/held"):
        with suppress(OSError):  # It is in use, or another user's.
            if lock.parent.lstat().st_uid == folder.stat().st_uid:
                with FileLock(lock.with_name("lock"), timeout=0):
                    remove(lock.parent)
    return folder


def is_same(status: os.stat_result | None, was: os.stat_result) -> bool:
    return status is not None and stamp_of(status) == stamp_of(was)


def _clear(place: str) -> None:
    if folder_status(place):
        remove(Path(place))
    elif os.path.lexists(place):
        os.unlink(place)
