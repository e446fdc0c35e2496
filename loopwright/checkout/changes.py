"""Makes a version's changes in files that may have changed meanwhile: all of them, or none."""

import os
import secrets
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.git import merge_lines
from loopwright.checkout.tree import SAVED_PATCH, File, Tree, Unsafe
from loopwright.errors import LoopwrightError
from loopwright.runs import FileEntry, Generation


class Conflict(LoopwrightError):
    """Nothing was changed."""


class Change(NamedTuple):
    old_path: str
    new_path: str
    before: File | None
    after: File | None


class Write(NamedTuple):
    path: str
    found: File | None  # What must still be there.
    file: File | None
    merged: bool = False


def fetch(tree: Tree, version: Generation, path: str, entry: FileEntry) -> File:
    """From the checkout if it has those very bytes."""
    with suppress(Unsafe, OSError):
        if (file := tree.read(path)) and file.entry.sha256 == entry.sha256:
            return File(file.data, entry.executable)
    file = File(version.read(path), entry.executable)
    if file.entry != entry:
        raise LoopwrightError(f"{path} arrived with other bytes than the server lists.")
    return file


def changes_of(tree: Tree, parent: Generation, version: Generation) -> list[Change]:
    old, new = parent.files(), version.files()
    moves = {move["from"]: move["to"] for move in version["changes"]["renamed"]}
    paths = sorted(path for path in {*old, *new} - {*moves.values()} if old.get(path) != new.get(path))
    return [
        Change(
            path,
            target,
            fetch(tree, parent, path, old[path]) if path in old else None,
            fetch(tree, version, target, new[target]) if target in new else None,
        )
        for path in paths
        for target in [moves.get(path, path)]
    ]


def writes_for(changes: list[Change], read: Callable[[str], File | None]) -> list[Write]:
    """Removals first. `read` gives the files as they are now."""
    writes, reasons = [], []
    for change in changes:
        try:
            writes += _writes(change, read)
        except (Conflict, Unsafe, OSError) as error:
            reasons.append(str(error))
    if reasons:
        raise Conflict("; ".join(reasons))
    return sorted(writes, key=lambda write: write.file is not None)


def _writes(change: Change, read: Callable[[str], File | None]) -> list[Write]:
    path, target, before, after = change
    ours = read(path)
    if path == target:
        file = _merged(path, before, ours, after)
        return [Write(path, ours, file, file != after)]
    there = read(target)
    if ours is None and there:  # It has been moved here too.
        file = _merged(target, before, there, after)
        return [Write(target, there, file, file != after)]
    if there or ours is None:
        raise Conflict(f"{target} is there already" if there else f"{path} was removed here")
    file = _merged(path, before, ours, after)
    return [Write(path, ours, None), Write(target, None, file, file != after)]


def _merged(path: str, before: File | None, ours: File | None, after: File | None) -> File | None:
    if ours in (before, after):
        return after
    if not (before and ours and after):
        raise Conflict(
            f"{path} {'was removed here' if not ours else 'has changed here' if before else 'is there already'}"
        )
    if before.data in (ours.data, after.data):
        data: bytes | None = after.data if ours.data == before.data else ours.data
    else:
        data = merge_lines(before.data, ours.data, after.data)
    if data is None:
        raise Conflict(f"the same lines of {path} have changed here")
    return File(data, after.executable if ours.executable == before.executable else ours.executable)


def apply(tree: Tree, changes: list[Change]) -> list[Write]:
    """The writes that changed something."""
    writes = writes_for(changes, tree.read)
    moved_from = {change.new_path: change.old_path for change in changes}
    modes = {write.path: tree.place(write.path).stat().st_mode & 0o7777 for write in writes if write.found}
    done: list[Write] = []
    with _uninterrupted():
        try:
            for write in writes:
                if tree.read(write.path) != write.found:
                    raise Conflict(f"{write.path} changed just now")
                if write.file != write.found:
                    _put(tree, write.path, write.file, modes.get(write.path, modes.get(moved_from.get(write.path, ""))))
                    done.append(write)
        except (OSError, LoopwrightError) as error:
            for write in reversed(done):
                _put(tree, write.path, write.found, modes.get(write.path))
            raise Conflict(str(error)) from None
    return done


def _put(tree: Tree, path: str, file: File | None, mode: int | None) -> None:
    """A reader sees the old file or the new one, never a part."""
    place = tree.place(path)
    draft = place.with_name(f".loopwright-{secrets.token_hex(4)}")
    try:
        if file is None:
            place.unlink()
            return
        place.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb") as target:
            mode = os.fstat(target.fileno()).st_mode & 0o777 if mode is None else mode
            if file.executable != bool(mode & 0o100):
                mode = mode | (mode & 0o444) >> 2 if file.executable else mode & ~0o111
            draft.chmod(mode)
            target.write(file.data)
            target.flush()
            os.fsync(target.fileno())
        draft.replace(place)
    finally:
        with suppress(OSError):
            draft.unlink()
        _prune(tree, place.parent)


def _prune(tree: Tree, folder: Path) -> None:
    """As git does, but never the folder that the person stands in."""
    with suppress(OSError):
        while folder not in (tree.root, Path.cwd()):
            folder.rmdir()
            folder = folder.parent


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C comes too late now: half a change would be worse than all of it."""
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def save_patch(tree: Tree, version: Generation) -> Path:
    patch, label = version.diff(), version.id[-8:] if version.id[-8:].isalnum() else "change"
    place = tree.root / SAVED_PATCH.format(label)
    while os.path.lexists(place):
        if not place.is_symlink() and place.is_file() and place.read_bytes() == patch:
            return place
        place = tree.root / SAVED_PATCH.format(f"{label}-{secrets.token_hex(2)}")
    with open(place, "xb") as file:
        file.write(patch)
    return place
