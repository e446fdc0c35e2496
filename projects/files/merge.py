"""Three-way merge of versions: file by file, and within a text file line by line."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from merge3 import Merge3

from engine.text.diff import align
from projects.files.limits import BadFiles
from projects.files.paths import check_fit
from projects.files.snapshot import File, Snapshot, compare

T = TypeVar("T")


class Merged(NamedTuple):
    changes: dict[str, File | None]  # Against `onto`: all that merges, even in a file with a conflict.
    renames: dict[str, str]
    # By path in the result: the file without and with the part of their change that was not made.
    conflicts: dict[str, tuple[File | None, File | None]]


class _Conflict(Exception):
    pass


def merge(
    base: Snapshot,
    onto: Snapshot,
    theirs: Snapshot,
    renames: Mapping[str, str] | None = None,
    our_renames: Mapping[str, str] | None = None,
) -> Merged:
    """Make in `onto` the changes that lead from `base` to `theirs`, given the renames that are known on each side."""
    brought, moved_here = compare(base, theirs, renames), compare(base, onto, our_renames).renamed
    merged = Merged({}, {}, {})
    for path in [*brought.removed, *brought.renamed, *brought.modified, *brought.added]:
        here, there = moved_here.get(path, path), brought.renamed.get(path, path)
        old, new = _read(base, path), _read(theirs, there)
        try:
            target = _pick(path, here, there)
            without, file, full = _merge_file(old, _read(onto, here), new)
            if (file is None and here != path) or (there != path and here not in onto):
                raise _Conflict  # One side moved it, and the other removed it.
            if (target != here and target in onto) or merged.changes.get(target):
                raise _Conflict
        except _Conflict:
            merged.conflicts[here] = old, new
            continue
        if without != full:
            merged.conflicts[target] = without, full
        if target != here:
            merged.changes[here], merged.renames[here] = None, target
        merged.changes[target] = file
    changes = onto.effective(merged.changes)
    kept = [path for path in onto if changes.get(path, True)]
    for path in _clashes([path for path in changes if path not in onto], kept):
        merged.conflicts[path] = None, changes.pop(path)
        for source in [source for source, target in merged.renames.items() if target == path]:
            del merged.renames[source], changes[source]
    return Merged(changes, merged.renames, dict(sorted(merged.conflicts.items())))


def merge_lines(base: bytes, ours: bytes, theirs: bytes) -> list[bytes]:
    """The merged text three times. Where both sides changed the same lines, or lines that touch, in different ways,
    the first has the base's lines, the second ours and the third theirs.
    """
    lines = [io.BytesIO(data).readlines() for data in (base, ours, theirs)]
    groups: list[Any] = list(Merge3(*lines, sequence_matcher=_Matcher).merge_groups())  # type: ignore[misc, arg-type]
    return [b"".join(b"".join(group[side if group[0] == "conflict" else 1]) for group in groups) for side in (1, 2, 3)]


class _Matcher:
    """Pairs the lines of two texts for Merge3."""

    def __init__(self, isjunk: None, a: Sequence[bytes], b: Sequence[bytes]) -> None:
        self._old, self._new = a, b

    def get_matching_blocks(self) -> list[tuple[int, int, int]]:
        """A change beside a repeated line can be placed in several ways. As in git, it goes as far down as it can.

        Otherwise a change that both sides made could be found in two places, and be made twice.
        """
        blocks = [(0, 0, 0)]
        pairs = [(old.start, new.start, len(old)) for same, old, new in align(self._old, self._new) if same]
        for old, new, size in pairs:
            last_old, last_new, last_size = blocks[-1]
            old_gap, new_gap = last_old + last_size, last_new + last_size
            slide = 0
            if old_gap == old or new_gap == new:
                slide = next((n for n in range(size) if self._old[old_gap + n] != self._new[new_gap + n]), size)
            blocks[-1] = last_old, last_new, last_size + slide
            if slide < size:
                blocks.append((old + slide, new + slide, size - slide))
        return [*(block for block in blocks if block[2]), (len(self._old), len(self._new), 0)]


def _read(files: Snapshot, path: str) -> File | None:
    return files.read(path) if path in files else None


def _pick(base: T, ours: T, theirs: T) -> T:
    if base != ours != theirs != base:
        raise _Conflict
    return theirs if ours == base else ours


def _merge_file(base: File | None, ours: File | None, theirs: File | None) -> Sequence[File | None]:
    """Three times, as `merge_lines` gives it."""
    if not (base and ours and theirs):
        return [_pick(base, ours, theirs)] * 3
    executable = _pick(base.executable, ours.executable, theirs.executable)
    if len({base.data, ours.data, theirs.data}) < 3:
        return [File(_pick(base.data, ours.data, theirs.data), executable)] * 3
    # In UTF-16, as in a binary file, the byte of a line end can be half of something else.
    if any(b"\0" in file.data or file.decoded is None for file in (base, ours, theirs)):
        raise _Conflict
    return [File(data, executable) for data in merge_lines(base.data, ours.data, theirs.data)]


def _clashes(new: list[str], kept: list[str]) -> list[str]:
    """New paths that cannot stand beside the others, as a file cannot where the other side made a folder."""
    try:
        check_fit(new, kept)
    except BadFiles:
        half = len(new) // 2
        return _clashes(new[:half], kept) + _clashes(new[half:], kept) if half else new
    return []
