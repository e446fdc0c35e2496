"""What may leave the machine of each of a checkout's files: at most what git would store."""

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from loopwright.checkout.git import git, git_says
from loopwright.checkout.index import EXECUTABLE, Index, IndexEntry, listed
from loopwright.checkout.listings import Files, Listings
from loopwright.checkout.tree import File, Tree, git_without_repository, is_fit
from loopwright.data_folder import data_folder, marks_server_files
from loopwright.runs import FileEntry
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
    outgoing = _Outgoing(tree, paths, known, listings)
    for path in paths:
        try:
            yield path, outgoing.read(path)
        except (FileNotFoundError, NotADirectoryError):
            yield path, None
        except OSError as error:
            yield path, error.strerror or "unreadable"


def filters_of(folder: Path, paths: Sequence[str]) -> dict[str, str]:
    """The files that a filter such as git-crypt stores in another form, each with the filter's name."""
    ask = git if _is_in_repository(folder) else git_without_repository
    fields = os.fsdecode(ask(folder, "check-attr", "-z", "--stdin", "filter", given=listed(paths))).split("\0")
    harmless = ("unspecified", "unset", "", *OPEN_FILTERS)
    return {path: name for path, name in zip(fields[::3], fields[2::3], strict=False) if name not in harmless}


def _is_in_repository(folder: Path) -> bool:
    """A plain folder can be in one too, whose attributes and flags then hold for it."""
    return git_says(folder, "rev-parse", "--is-inside-work-tree") == "true"


class _Outgoing:
    def __init__(self, tree: Tree, paths: Sequence[str], known: Files, listings: Listings | None) -> None:
        self._tree, self._paths, self._known, self._listings = tree, paths, known, listings
        self._root, self._own_data = tree.root.as_posix(), data_folder().as_posix()
        self._bar_on = cache(self._find_bar)

    def read(self, path: str) -> File | FileEntry | str | None:
        path = path.removesuffix("/")  # Of another repository.
        place, known = f"{self._root}/{path}", self._known.get(path)
        bar, status = self._bar_on(path.rpartition("/")[0]), os.lstat(place)
        if bar or not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return bar or NOT_PLAIN
        if stat.S_ISDIR(status.st_mode):
            return self._bar_on(path)
        if path in self._filters:
            return f"behind the git filter {self._filters[path]}"
        if known and self._listings and path not in self._flagged and self._listings.entry_here(path, status) == known:
            return known
        if has_secret_name(path):
            return SECRET
        if not is_fit(path):
            return NOT_PLAIN
        if status.st_size > MAX_FILE_BYTES:
            return TOO_LARGE
        with open(place, "rb") as opened:
            file = File(opened.read(), bool(status.st_mode & stat.S_IXUSR))
        if path in self._flagged:
            file = self._as_indexed(path, file)
        entry = file.entry
        if self._listings and path not in self._flagged:
            self._listings.saw(path, status, entry)
        if entry == known:
            return known
        return SECRET if is_secret(path, scannable(file.data)) else file

    def _find_bar(self, folder: str) -> str | None:
        """Why nothing in this folder may leave."""
        if folder and (bar := self._bar_on(folder.rpartition("/")[0])):
            return bar
        place = f"{self._root}/{folder}" if folder else self._root
        if os.path.islink(place):
            return NOT_PLAIN
        names = os.listdir(place)
        if place == self._own_data or marks_server_files(names):
            return SERVER_DATA
        return NOT_PLAIN if folder and ".git" in names else None

    @cached_property
    def _filters(self) -> dict[str, str]:
        return filters_of(self._tree.root, self._paths)

    @cached_property
    def _flagged(self) -> dict[str, IndexEntry]:
        """The files whose edits are to stay local."""
        if not _is_in_repository(self._tree.root):
            return {}
        entries = Index(self._tree.root, unusual=True).entries
        return {path: entry for path, entry in entries.items() if entry.is_marked}

    def _as_indexed(self, path: str, file: File) -> File:
        mode, blob, *_ = self._flagged[path]
        # With core.ignoreStat every file is flagged, and a process for each would take minutes.
        if hashlib.sha1(b"blob %d\0%b" % (len(file.data), file.data), usedforsecurity=False).hexdigest() == blob:
            return file
        return File(git(self._tree.root, "cat-file", "--filters", f":./{path}"), mode == EXECUTABLE)
