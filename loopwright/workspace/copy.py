"""Makes a draft into a copy of the checkout, with what tests need and the server never had."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from loopwright.checkout.git import git
from loopwright.checkout.index import Index
from loopwright.checkout.outgoing import MAX_FILE_BYTES, filters_of, sendables
from loopwright.checkout.tree import CACHES, PACKAGES, SAVED_PATCH, Tree, is_fit
from loopwright.data_folder import is_data_folder
from loopwright.workspace.folder import DraftFolder, is_same
from loopwright.workspace.private import is_private, values_in

MAX_IGNORED_BYTES = 200 * 2**20

_OF_TESTS = re.compile(r"(?i)(^|[/._-])(tests?|testing|testdata|specs?|fixtures?|mocks?)([/._-]|$)")


class Copy:
    def __init__(self, tree: Tree, draft: DraftFolder, allowed: Collection[Path], *, confined: bool) -> None:
        """A confined command finds the folder at the checkout's own path. `allowed` is copied whatever it holds."""
        self.tree, self._draft, self._allowed, self._confined = tree, draft, allowed, confined
        self.folder = draft.path
        self.added: set[str] = set()  # What it has of the checkout beside the draft.
        # Those of them that git does not ignore: how each was added, and how it was then.
        self._unignored: dict[str, tuple[Callable[[], None], os.stat_result]] = {}
        self.packages: list[Path] = []  # The checkout's environments and packages, which are too large to copy.
        self.links: list[Path] = []  # The others of its links that lead outside.
        self.withheld: list[str] = []
        self.secrets: set[str] = set()  # The values in the private files that it has.
        self._room = MAX_IGNORED_BYTES
        self._is_server_data = cache(is_data_folder)

    def add_the_rest(self) -> None:
        """The folder has the draft's files already, so none of them is written through one of its links."""
        tree, files = self.tree, self._draft.entries
        untracked = tree.untracked()
        absent = [path for path in [*tree.tracked(), *untracked] if path not in files]
        # What could have been sent, and is not in the draft, has been removed by it.
        unsent = [path for path, why in sendables(tree, absent, {}) if isinstance(why, str)]
        ignored = sorted(tree.untracked(ignored=True), key=lambda path: path.endswith("/"))
        rest = {path: False for start in ignored for path in self._walk(start.removesuffix("/"))}
        rest |= {path: True for start in unsent for path in self._walk(start.removesuffix("/"))}
        filtered, fixtures = filters_of(tree.root, list(rest)), self._fixtures(unsent)
        for path, is_kept in rest.items():
            add = partial(self._add, path, is_kept=is_kept, is_filtered=path in filtered, is_fixture=path in fixtures)
            with suppress(OSError):
                add()
                status = os.lstat(self.folder / path)
                if path not in files:
                    self.added.add(path)
                    if is_kept and not stat.S_ISDIR(status.st_mode):
                        self._unignored[path] = add, status
        # A model is not shown an untracked file unasked, so it must not learn its passwords from a failure either.
        for path in files.keys() & untracked if tree.is_git else ():
            with suppress(OSError):
                if is_private(tree.root / path, path):
                    self.secrets |= values_in(tree.root / path, path)

    def restore(self) -> list[str]:
        """Puts back what a command changed of the files that git has and the draft does not, and names them."""
        paths = self._unignored.keys() - self._draft.entries.keys()
        statuses = self._draft.statuses(paths)
        changed = sorted(path for path in paths if not is_same(statuses.get(path), self._unignored[path][1]))
        for path in changed:
            add, _ = self._unignored.pop(path)
            self._draft.discard(path)
            with suppress(OSError):
                add()
                self._unignored[path] = add, os.lstat(self.folder / path)
        return changed

    def add_node_modules(self) -> None:
        """For where they would be read-only otherwise: Vite and others write there as they run."""
        for folder in [folder for folder in self.packages if folder.name == "node_modules" and not folder.is_symlink()]:
            shutil.copytree(folder, self.folder / folder.relative_to(self.tree.root), symlinks=True, dirs_exist_ok=True)
            self.packages.remove(folder)

    def make_way(self, path: str) -> Path | None:
        """The place for something that the draft does not have, if that is free and not behind a link."""
        target = self.folder / path
        if os.path.lexists(target) or target.parent.resolve() != target.parent:
            return None
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def _walk(self, path: str) -> Iterator[str]:
        """Files and links. An environment or a folder of packages comes as one."""
        place = self.tree.root / path
        if place.name in (*CACHES, ".git") or place.match(SAVED_PATCH.format("*")):
            return
        if any(self._is_server_data(self.tree.root / folder) for folder in (Path(path), *Path(path).parents)):
            return
        with suppress(OSError):
            if (
                place.is_symlink()
                or not place.is_dir()
                or (self._has_packages(place) and not (self.folder / path).exists())
            ):
                yield path
            elif not (place / "CACHEDIR.TAG").exists() or self._is_allowed(place):
                for name in sorted(os.listdir(place)):
                    yield from self._walk(f"{path}/{name}")

    def _has_packages(self, folder: Path) -> bool:
        # Through a link, Composer's vendor would lead back to the checkout's own code.
        has_name = folder.name in PACKAGES or (self._confined and folder.name == "vendor")
        return has_name or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()

    def _is_allowed(self, place: Path) -> bool:
        return any(place.is_relative_to(allowed) for allowed in self._allowed)

    def _fixtures(self, unsent: list[str]) -> set[str]:
        """A secret that git has among the tests is the tests' own."""
        paths = [
            path for path in unsent if _OF_TESTS.search(path) and is_fit(path) and (self.tree.root / path).is_file()
        ]
        if not (paths and self.tree.is_git):
            return set()
        stored = {path: entry.blob for path, entry in Index(self.tree.root).entries.items()}
        listing = os.fsencode("".join(f"./{path}\n" for path in paths))
        found = git(self.tree.root, "hash-object", "--stdin-paths", given=listing).decode().split()
        return {path for path, blob in zip(paths, found, strict=True) if stored.get(path) == blob}

    def _add(self, path: str, *, is_kept: bool, is_filtered: bool, is_fixture: bool) -> None:
        """`is_kept`: git does not ignore it."""
        source = self.tree.root / path
        if not (target := self.make_way(path)):
            return
        if source.is_symlink():
            self._link(source, target)
            if source.exists() and not source.resolve().is_relative_to(self.tree.root):
                is_installed = source.name == "node_modules" or (source / "pyvenv.cfg").exists()
                (self.packages if is_installed else self.links).append(source)
        elif source.is_dir():
            self.packages.append(source)
            self._stand_in(source, target)
        elif source.is_file():
            size, is_allowed = source.stat().st_size, self._is_allowed(source)
            if not (is_kept or is_allowed) and size > min(MAX_FILE_BYTES, self._room):
                self.withheld.append(path)
                return
            if is_filtered or is_private(source, path):
                if not is_allowed and (is_filtered or not is_fixture):
                    self.withheld.append(path)
                    return
                self.secrets |= values_in(source, path)
            self._room -= 0 if is_kept else size
            shutil.copy2(source, target)

    def _link(self, source: Path, target: Path) -> None:
        if self._confined:
            target.symlink_to(os.readlink(source))
        elif (end := Path(os.path.realpath(source))).is_relative_to(self.tree.root):
            target.symlink_to(self.folder / end.relative_to(self.tree.root))
        else:
            target.symlink_to(end)

    def _stand_in(self, source: Path, target: Path) -> None:
        if self._confined:
            target.mkdir()
        elif source.name == "node_modules" or (
            source.parent.name == "node_modules" and source.name.startswith(("@", ".bin"))
        ):
            # One by one, as a workspace's package is a link into the checkout, and must lead into the copy.
            target.mkdir()
            for inner in source.iterdir():
                (self._link if inner.is_symlink() else self._stand_in)(inner, target / inner.name)
        else:
            target.symlink_to(source)
