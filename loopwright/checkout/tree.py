"""Which files belong to a checkout, and the one safe way to reach them."""

import hashlib
import os
import re
import socket
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.git import GitFailed, git, git_says, names
from loopwright.entries import FileEntry
from loopwright.errors import LoopwrightError, WrongUse

PACKAGES = ("node_modules", ".venv", "venv")
CACHES = ("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".DS_Store", ".hg", ".svn")
SAVED_PATCH = "loopwright-{}.patch"

NEVER_NEW = [f"--exclude={name}" for name in (*PACKAGES, *CACHES, SAVED_PATCH.format("*"))]
# As Windows and macOS read names, too.
_NO_NAME = re.compile(r"(?i)\.?\.? *|(\.git|git~1)[. ]*(:.*)?")
_UNFIT = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]|^[A-Za-z]:|^~/")


class Unsafe(LoopwrightError):
    """A path that is not one of the checkout's own plain files."""


class File(NamedTuple):
    data: bytes
    executable: bool = False

    @property
    def entry(self) -> FileEntry:
        return FileEntry(hashlib.sha256(self.data).hexdigest(), len(self.data), self.executable)


def stamp_of(status: os.stat_result) -> int:
    """It differs after any change to a file or to a folder's names, as no program can set the time of the last one."""
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_mode, status.st_ino))


def is_fit(path: str) -> bool:
    """It stays inside a folder and outside .git, on any system."""
    return not _UNFIT.search(path) and not any(_NO_NAME.fullmatch(name) for name in path.split("/"))


def git_without_repository(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    """As if the folder were a checkout in which nothing is tracked."""
    with tempfile.TemporaryDirectory() as empty:
        git(Path(empty), "init", "--quiet", "--template=")
        return git(folder, f"--git-dir={empty}/.git", "--work-tree=.", *arguments, given=given)


def has_home(folder: Path) -> bool:
    """It is the person's home folder, or one above it."""
    return Path.home().resolve().is_relative_to(folder) or folder == folder.parent


def _holds(root: Path, folder: Path) -> bool:
    """A repository may merely lie above a folder, as one of dotfiles does.

    A new folder is a part of it if git tracks something in the top folder that leads there.
    """
    if has_home(root) or not folder.is_relative_to(root):
        return False
    if folder == root:
        return True
    if git_says(folder, "check-ignore", "--quiet", ".") is not None:
        return False
    return bool(git(root, "--literal-pathspecs", "ls-files", "--", folder.relative_to(root).parts[0]))


@dataclass(frozen=True)
class Tree:
    root: Path
    is_git: bool

    @classmethod
    def around(cls, folder: Path) -> "Tree":
        """The git checkout that the folder is a part of, or else the folder itself."""
        folder = folder.resolve()
        try:
            root = Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n"))
        except GitFailed as error:
            if "not a git repository" not in str(error):
                raise WrongUse(str(error)) from None
            return cls(folder, False)
        root = root.resolve()
        return cls(root, True) if _holds(root, folder) else cls(folder, False)

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(f"{socket.gethostname()}:{self.root}")).hexdigest()

    def tracked(self) -> list[str]:
        return list(dict.fromkeys(names(git(self.root, "ls-files", "-z")))) if self.is_git else []

    def untracked(self, *, ignored: bool = False) -> list[str]:
        """What `git add` would take, or else what it would not, where a whole folder ends with a slash."""
        listing = ["ls-files", "-z", "--others", "--exclude-standard", *NEVER_NEW]
        listing += ["--ignored", "--directory"] if ignored else []
        return names(git(self.root, *listing) if self.is_git else git_without_repository(self.root, *listing))

    def is_empty(self) -> bool:
        return all(name in (".git", *PACKAGES, *CACHES) for name in os.listdir(self.root))

    def place(self, path: str) -> Path:
        """Raises Unsafe for a path that leads out, into .git or another repository, or through a link."""
        if not is_fit(path):
            raise Unsafe(f"{path!r} is no path inside the checkout")
        place = str(self.root)
        for name in path.split("/"):
            place = os.path.join(place, name)
            try:
                mode = os.lstat(place).st_mode
            except (FileNotFoundError, NotADirectoryError):
                break
            if stat.S_ISDIR(mode) and os.path.lexists(os.path.join(place, ".git")):
                raise Unsafe(f"{path} is in another repository")
            if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
                raise Unsafe(f"{path} is reached through a link" if stat.S_ISLNK(mode) else f"{path} is no plain file")
        return self.root / path

    def read(self, path: str) -> File | None:
        place = self.place(path)
        if not place.is_file():
            return None
        with open(place, "rb") as file:
            return File(file.read(), bool(os.fstat(file.fileno()).st_mode & stat.S_IXUSR))
