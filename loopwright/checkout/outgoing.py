"""What may leave the machine of each of a checkout's files: at most what git would store."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loopwright.checkout.git import git, git_says
from loopwright.checkout.index import EXECUTABLE, Index, IndexEntry, listed
from loopwright.checkout.listings import Files, Listings
from loopwright.checkout.tree import File, Tree, git_without_repository, is_fit
from loopwright.data_folder import data_folder, marks_server_files
from loopwright.entries import FileEntry
from loopwright.secrets import has_secret_name, is_secret, scannable

MAX_FILE_BYTES = 20 * 2**20
SECRET, SERVER_DATA, NOT_PLAIN = "a secret", "Loopwright's own data", "a link, another repository or an odd name"
TOO_LARGE = f"over {MAX_FILE_BYTES // 2**20} MB"
# These keep a repository small. Any other filter may be there to keep a file's text out of it.
OPEN_FILTERS = ("lfs", "annex", "fat", "nbstripout")


def sendables(
    tree: Tree, paths: Sequence[str], known: Files, listings: Listings | None = None
) -> Iterator[tuple[str, File | FileEntry | str | None]]:
    """Each path with its file, or why that stays on this machine, or None if it is gone.

    Of a file that the server is `known` to have, there is the entry alone. `listings` saves reading those.
    """
    if not paths:
        return
    with ThreadPoolExecutor(1) as pool:  # Git answers while the files are looked at.
        filters, flagged = pool.submit(filters_of, tree.root, paths), pool.submit(_flagged_in, tree.root)
        finder = _Finder(tree.root, listings)
        found = [finder.find(path) for path in paths]
    reader = _Reader(tree.root, known, listings, filters.result(), flagged.result())
    for path, status in zip(paths, found, strict=True):
        yield path, reader.read(path, status) if isinstance(status, os.stat_result) else status


def filters_of(folder: Path, paths: Sequence[str]) -> dict[str, str]:
    """The files that a filter such as git-crypt stores in another form, each with the filter's name."""
    ask = git if _is_in_repository(folder) else git_without_repository
    fields = os.fsdecode(ask(folder, "check-attr", "-z", "--stdin", "filter", given=listed(paths))).split("\0")
    harmless = ("unspecified", "unset", "", *OPEN_FILTERS)
    return {path: name for path, name in zip(fields[::3], fields[2::3], strict=False) if name not in harmless}


def _is_in_repository(folder: Path) -> bool:
    """A plain folder can be in one too, whose attributes and flags then hold for it."""
    return git_says(folder, "rev-parse", "--is-inside-work-tree") == "true"


def _flagged_in(root: Path) -> dict[str, IndexEntry]:
    """The files whose edits are to stay local."""
    if not _is_in_repository(root):
        return {}
    return {path: entry for path, entry in Index(root, unusual=True).entries.items() if entry.is_marked}


def _why(error: OSError) -> str | None:
    """None if the file is gone."""
    return None if isinstance(error, FileNotFoundError | NotADirectoryError) else error.strerror or "unreadable"


class _Finder:
    """Finds the plain files that lie in ordinary folders."""

    def __init__(self, root: Path, listings: Listings | None) -> None:
        self._root, self._own_data, self._listings = root.as_posix(), data_folder().as_posix(), listings
        self._bar_on = cache(self._find_bar)

    def find(self, path: str) -> os.stat_result | str | None:
        path = path.removesuffix("/")  # Of another repository.
        try:
            bar, status = self._bar_on(path.rpartition("/")[0]), os.lstat(f"{self._root}/{path}")
            if stat.S_ISDIR(status.st_mode):
                return self._bar_on(path)
        except OSError as error:
            return _why(error)
        return bar or (status if stat.S_ISREG(status.st_mode) else NOT_PLAIN)

    def _find_bar(self, folder: str) -> str | None:
        """Why nothing in this folder may leave."""
        if folder and (bar := self._bar_on(folder.rpartition("/")[0])):
            return bar
        place = f"{self._root}/{folder}" if folder else self._root
        if place == self._own_data:
            return SERVER_DATA
        if stat.S_ISLNK((status := os.lstat(place)).st_mode):
            return NOT_PLAIN
        if self._listings and self._listings.is_ordinary(folder, status):
            return None
        names = os.listdir(place)
        if marks_server_files(names):
            return SERVER_DATA
        if folder and ".git" in names:
            return NOT_PLAIN
        if self._listings:
            self._listings.saw_ordinary(folder, status)
        return None


@dataclass(frozen=True)
class _Reader:
    root: Path
    known: Files
    listings: Listings | None
    filters: dict[str, str]
    flagged: dict[str, IndexEntry]

    def read(self, path: str, status: os.stat_result) -> File | FileEntry | str | None:
        if path in self.filters:
            return f"behind the git filter {self.filters[path]}"
        known, listings = self.known.get(path), None if path in self.flagged else self.listings
        if known and listings and listings.entry_here(path, status) == known:
            return known
        if has_secret_name(path):
            return SECRET
        if not is_fit(path):
            return NOT_PLAIN
        if status.st_size > MAX_FILE_BYTES:
            return TOO_LARGE
        try:
            with open(f"{self.root}/{path}", "rb") as opened:
                file = File(opened.read(), bool(status.st_mode & stat.S_IXUSR))
        except OSError as error:
            return _why(error)
        if path in self.flagged:
            file = self._as_indexed(path, file)
        entry = file.entry
        if listings:
            listings.saw(path, status, entry)
        if entry == known:
            return known
        return SECRET if is_secret(path, scannable(file.data)) else file

    def _as_indexed(self, path: str, file: File) -> File:
        mode, blob, *_ = self.flagged[path]
        # With core.ignoreStat every file is flagged, and a process for each would take minutes.
        if hashlib.sha1(b"blob %d\0%b" % (len(file.data), file.data), usedforsecurity=False).hexdigest() == blob:
            return file
        return File(git(self.root, "cat-file", "--filters", f":./{path}"), mode == EXECUTABLE)
