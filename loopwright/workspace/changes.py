"""What a command changed in the copy: the files that join the draft, and those that cannot."""

import os
import stat
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.git import git, git_says, names
from loopwright.checkout.outgoing import MAX_FILE_BYTES, SECRET, TOO_LARGE
from loopwright.checkout.tree import CACHES, NEVER_NEW, PACKAGES, File, Tree, is_fit
from loopwright.secrets import is_secret, scannable
from loopwright.workspace.copy import Copy
from loopwright.workspace.folder import DraftFolder, Fetch
from loopwright.workspace.output import forms_of

MAX_CHANGED_BYTES = 64 * 2**20
MAX_CHANGED_FILES = 10_000
MOST_NAMED = 100  # Past so many places, git looks everywhere: a command line has its limit.
TOO_MUCH = f"a command may change {MAX_CHANGED_FILES:,} files, of {MAX_CHANGED_BYTES // 2**20} MB in all"


class Collected(NamedTuple):
    files: dict[str, File | None]  # None: it is removed.
    lost: dict[str, str]  # Changes that are taken back, each with the reason.
    new: set[str]  # The paths that the draft did not have.


class Collector:
    def __init__(self, tree: Tree, draft: DraftFolder, copy: Copy, place: Path) -> None:
        """Git tells which new files are ignored, from a directory at `place`: the copy's own is the command's."""
        self._draft, self._copy = draft, copy
        git(place.parent, "init", "--quiet", "--bare", "--template=", place.name)
        self._git = [f"--git-dir={place}", "--work-tree=.", "--literal-pathspecs"]
        self._listing = ["ls-files", "-z", "--others", "--exclude-standard", *NEVER_NEW]
        if tree.is_git:
            own = tree.root / (git_says(tree.root, "rev-parse", "--git-path", "info/exclude") or "")
            self._listing += [f"--exclude-from={own}"] if own.is_file() else []
            if shared := git_says(tree.root, "config", "--path", "core.excludesFile"):
                self._git[:0] = ["-c", f"core.excludesFile={tree.root / shared}"]

    def collect(self, fetch: Fetch, secrets: Collection[str]) -> Collected:
        """Afterwards the folder has the draft with these changes, and otherwise only what git ignores."""
        draft = self._draft
        touched, doubtful = draft.look()
        new = [path for path in self._unignored(doubtful) if path not in draft.entries]
        changed = Collected({}, dict.fromkeys(self._copy.restore(), "not one of the project's files"), set(new))
        paths = [*touched, *(path for path in new if path not in self._copy.added)]
        statuses, forms = draft.statuses(paths), {os.fsencode(form) for form in forms_of(secrets)}
        size = sum(status.st_size for status in statuses.values() if status.st_size <= MAX_FILE_BYTES)
        is_too_much = size > MAX_CHANGED_BYTES or len(paths) > MAX_CHANGED_FILES
        for path in paths:
            status = statuses.get(path)
            if is_too_much:
                found: File | str = TOO_MUCH
            elif status is None or stat.S_ISDIR(status.st_mode):
                if path in draft.entries:
                    changed.files[path] = None
                    draft.forget(path)
                continue
            else:
                found = self._read(path, status, fetch, forms)
            if isinstance(found, str):
                changed.lost[path] = found
                draft.discard(path)
            else:
                if (entry := found.entry) != draft.entries.get(path):
                    changed.files[path] = found
                draft.take(path, entry)
        return changed

    def _read(self, path: str, status: os.stat_result, fetch: Fetch, secrets: Collection[bytes]) -> File | str:
        """The file, or why it may not leave this machine."""
        if not (stat.S_ISREG(status.st_mode) and is_fit(path)):
            return "a link, or an odd name"
        if status.st_size > MAX_FILE_BYTES:
            return TOO_LARGE
        file, was = self._draft.read(path, status), self._draft.entries.get(path)
        if file.entry == was:
            return file
        if held := [secret for secret in secrets if secret in file.data]:
            before = fetch(path, was).data if was else b""
            if any(secret not in before for secret in held):
                return "it would hold a secret value"
        return SECRET if is_secret(path, scannable(file.data)) else file

    def _unignored(self, places: list[str]) -> list[str]:
        """Git does not look into another repository, such as one that the command cloned, so it is made none."""
        for path in places:
            if path.endswith("/.git"):
                self._draft.discard(path)
        places = [path for path in places if path.rpartition("/")[2] not in (".git", *PACKAGES, *CACHES)]
        if not places:
            return []
        listing = [*self._git, *self._listing, "--", *(places if len(places) <= MOST_NAMED else ())]
        paths = names(git(self._draft.path, *listing))
        while inner := [path for path in paths if path.endswith("/")]:
            for path in inner:
                self._draft.discard(f"{path}.git")
            paths = [path for path in names(git(self._draft.path, *listing)) if path not in inner]
        return paths
