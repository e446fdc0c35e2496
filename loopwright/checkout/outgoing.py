"""What may leave the machine of each of a checkout's files: at most what git would store."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from loopwright.checkout.git import git, git_says
from loopwright.checkout.index import EXECUTABLE, Entry, Index, listed
from loopwright.checkout.tree import File, Tree, Unsafe, git_without_repository
from loopwright.data_folder import data_folder, has_server_files
from loopwright.runs import FileEntry
from loopwright.secrets import has_secret_name, is_secret, scannable

MAX_FILE_BYTES = 20 * 2**20
SECRET, SERVER_DATA = "a secret", "Loopwright's own data"
# These keep a repository small. Any other filter may be there to keep a file's text out of it.
OPEN_FILTERS = ("lfs", "annex", "fat", "nbstripout")


def sendables(
    tree: Tree, paths: Sequence[str], known: Mapping[str, FileEntry]
) -> Iterator[tuple[str, File | str | None]]:
    """Each path with its file, or why that stays on this machine, or None if it is gone.

    What the server is `known` to have is not searched for secrets again.
    """
    outgoing = _Outgoing(tree, paths)
    for path in paths:
        file = outgoing.read(path)
        if isinstance(file, File) and file.entry != known.get(path) and is_secret(path, scannable(file.data)):
            file = SECRET
        yield path, file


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
    def __init__(self, tree: Tree, paths: Sequence[str]) -> None:
        self._tree, self._paths = tree, paths
        self._own_data = str(data_folder())
        self._is_server_data = cache(self._is_in_data_folder)

    def read(self, path: str) -> File | str | None:
        place = self._tree.root / path
        try:
            if self._is_server_data(path.rpartition("/")[0]):
                return SERVER_DATA if os.path.lexists(place) else None
            if has_secret_name(path):
                return SECRET if os.path.lexists(place) else None
            if place.is_file() and place.stat().st_size > MAX_FILE_BYTES:
                return f"over {MAX_FILE_BYTES // 2**20} MB"
            file = self._tree.read(path.removesuffix("/"))
        except Unsafe:
            return "a link, another repository or an odd name"
        except OSError as error:
            return error.strerror or "unreadable"
        if file and path in self._filters:
            return f"behind the git filter {self._filters[path]}"
        return self._as_indexed(path, file) if file and path in self._flagged else file

    def _is_in_data_folder(self, folder: str) -> bool:
        place = os.path.normpath(os.path.join(self._tree.root, folder))
        if place == self._own_data or has_server_files(place):
            return True
        return bool(folder) and self._is_server_data(folder.rpartition("/")[0])

    @cached_property
    def _filters(self) -> dict[str, str]:
        return filters_of(self._tree.root, self._paths)

    @cached_property
    def _flagged(self) -> dict[str, Entry]:
        """The files whose edits are to stay local."""
        if not _is_in_repository(self._tree.root):
            return {}
        return {path: entry for path, entry in Index(self._tree.root).entries.items() if entry.is_marked}

    def _as_indexed(self, path: str, file: File) -> File:
        mode, blob, *_ = self._flagged[path]
        # With core.ignoreStat every file is flagged, and a process for each would take minutes.
        if hashlib.sha1(b"blob %d\0%b" % (len(file.data), file.data), usedforsecurity=False).hexdigest() == blob:
            return file
        return File(git(self._tree.root, "cat-file", "--filters", f":./{path}"), mode == EXECUTABLE)
