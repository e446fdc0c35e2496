"""The files of one version. Contents are read on demand, so a small change to a large project reads little."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar

from loopwright.entries import FileEntry, differing_paths, with_entries
from projects.files.content import Text
from projects.files.limits import MEGABYTE

BATCH_BYTES = 16 * MEGABYTE
BATCH_FILES = 500

T = TypeVar("T")


@dataclass(frozen=True)
class File:
    data: bytes
    executable: bool = False
    code_page: str = field(default="", compare=False)  # Its project's, if a person has named one.

    @cached_property
    def decoded(self) -> Text | None:
        return Text.of(self.data, self.code_page)

    @property
    def text(self) -> str | None:
        """As a model, a parser or a reader sees it. None if it is binary or too large."""
        return self.decoded.plain if self.decoded else None

    @cached_property
    def entry(self) -> FileEntry:
        return FileEntry(hashlib.sha256(self.data).hexdigest(), len(self.data), self.executable)


Changes = Mapping[str, File | None]  # None removes the file.
Loader = Callable[[Collection[str]], Mapping[str, bytes]]  # Contents by sha256.


@dataclass(frozen=True)
class Snapshot:
    entries: dict[str, FileEntry]  # In the order of their paths. Snapshots share it, so it is never changed.
    load: Loader
    code_page: str = ""
    withheld: frozenset[str] = frozenset()  # Files of which a model is to see only the path.
    # What others have worked out from these files, each under the function that did.
    derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, files: Mapping[str, File]) -> "Snapshot":
        return EMPTY.changed(files)

    def __contains__(self, path: object) -> bool:
        return path in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def read(self, path: str) -> File:
        return next(self.read_many([path]))[1]

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, File]]:
        for batch in self._batches(paths):
            contents = self.load({entry.sha256 for entry in batch.values()})
            for path, entry in batch.items():
                yield path, File(contents[entry.sha256], entry.executable, self.code_page)

    def changed(self, changes: Changes) -> "Snapshot":
        if not changes:
            return self
        written = {path: file for path, file in changes.items() if file is not None}
        held = {file.entry.sha256: file.data for file in written.values()}
        entries = with_entries(self.entries, {path: file.entry if file else None for path, file in changes.items()})

        def load(hashes: Collection[str]) -> Mapping[str, bytes]:
            stored = [sha256 for sha256 in hashes if sha256 not in held]
            return {**(self.load(stored) if stored else {}), **{h: held[h] for h in hashes if h in held}}

        return Snapshot(entries, load, self.code_page, self.withheld)

    def effective(self, changes: Changes) -> dict[str, File | None]:
        """The changes that change something."""
        return {path: file for path, file in changes.items() if (file and file.entry) != self.entries.get(path)}

    def differing_from(self, other: "Snapshot") -> list[str]:
        return differing_paths(self.entries, other.entries)

    def changes_since(self, other: "Snapshot") -> dict[str, File | None]:
        removed = sorted(other.entries.keys() - self.entries.keys())
        return dict.fromkeys(removed) | dict(self.read_many(self.differing_from(other)))

    def _batches(self, paths: Iterable[str]) -> Iterator[dict[str, FileEntry]]:
        batch: dict[str, FileEntry] = {}
        size = 0
        for path in paths:
            batch[path] = self.entries[path]
            size += batch[path].size
            if size >= BATCH_BYTES or len(batch) >= BATCH_FILES:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch


EMPTY = Snapshot({}, lambda hashes: {})


def once_per_snapshot(work: Callable[[Snapshot], T]) -> Callable[[Snapshot], T]:
    """For what takes a pass over all files. Callers share the result, so none may change it."""

    @wraps(work)
    def kept(files: Snapshot) -> T:
        if work not in files.derived:
            files.derived[work] = work(files)
        return files.derived[work]

    return kept


@dataclass(frozen=True)
class Comparison:
    added: list[str]
    modified: list[str]
    removed: list[str]
    renamed: dict[str, str]  # Old path to new.


def compare(old: Snapshot, new: Snapshot, renames: Mapping[str, str] | None = None) -> Comparison:
    """What differs. A file counts as renamed if `renames` says so, or if its bytes moved to a new path."""
    differing = new.differing_from(old)
    added = dict.fromkeys(path for path in differing if path not in old)
    removed = dict.fromkeys(sorted(old.entries.keys() - new.entries.keys()))
    renamed = {source: target for source, target in (renames or {}).items() if source in removed and target in added}
    taken = set(renamed.values())
    arrivals: dict[FileEntry, list[str]] = {}
    for path in added:
        if new.entries[path].size and path not in taken:
            arrivals.setdefault(new.entries[path], []).append(path)
    for path in removed:
        if path not in renamed and (targets := arrivals.get(old.entries[path])):
            renamed[path] = targets.pop(0)
    taken.update(renamed.values())
    return Comparison(
        added=[path for path in added if path not in taken],
        modified=[path for path in differing if path in old],
        removed=[path for path in removed if path not in renamed],
        renamed=renamed,
    )
