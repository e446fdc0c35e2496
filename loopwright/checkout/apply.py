"""Writes a change to the checkout: all of it or none, even if the process is killed."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from loopwright.checkout.changes import ChangedFile, Conflict, merged, writes_for
from loopwright.checkout.git import branch_of
from loopwright.checkout.index import SUBMODULE, Index
from loopwright.checkout.journal import Journal, Unfinished, Write, flush
from loopwright.checkout.tree import File, Tree
from loopwright.errors import LoopwrightError

DRAFT = ".loopwright-writing"


class Finished(NamedTuple):
    files: int
    stuck: list[str]  # Changed again since, or not writable, and left as they are.
    kept: Path | None  # The journal, if any are stuck.


def planned(tree: Tree, changes: list[ChangedFile]) -> list[Write]:
    """The writes that would change something, in their order. Raises Conflict."""
    if tree.is_git:
        _refuse_what_is_not_here(tree, changes)
    writes = writes_for(changes, tree.read)
    modes = {write.path: tree.place(write.path).stat().st_mode & 0o7777 for write in writes if write.found}
    moved_from = {change.new_path: change.old_path for change in changes}
    writes = [write._replace(mode=modes.get(write.path, modes.get(moved_from.get(write.path, "")))) for write in writes]
    return _in_order([write for write in writes if write.file != write.found])


def _refuse_what_is_not_here(tree: Tree, changes: list[ChangedFile]) -> None:
    """Git has something at these paths, though the folder shows nothing."""
    index = Index(tree.root, unusual=True)
    for path in (change.new_path for change in changes if change.after):
        for other in index.displaced_by(path):
            if index.entries[other].mode == SUBMODULE:
                raise Conflict(f"{path} is in the place of the submodule {other}")
            if index.entries[other].skip_worktree and not os.path.lexists(tree.root / other):
                raise Conflict(f"{other} is there already, though the sparse checkout hides it")


def _in_order(writes: list[Write]) -> list[Write]:
    """A moved file is in its new place before it leaves the old, unless a file and a folder change places."""
    made = {PurePosixPath(write.path) for write in writes if write.file}
    folders = {folder for path in made for folder in path.parents}

    def turn(write: Write) -> int:
        path = PurePosixPath(write.path)
        if write.file:
            return 1
        return 0 if path in folders or not made.isdisjoint(path.parents) else 2

    return sorted(writes, key=turn)


def apply(tree: Tree, changes: list[ChangedFile]) -> list[Write]:
    """The writes that changed something. Raises Conflict, and then none is made."""
    journal = Journal(tree)
    with journal.locked(), _uninterrupted():
        _finish(tree, journal)
        if not (writes := planned(tree, changes)):
            return []
        journal.keep(Unfinished(writes, branch_of(tree.root) if tree.is_git else ""))
        done: list[Write] = []
        try:
            for write in writes:
                if tree.read(write.path) != write.found:
                    raise Conflict(f"{write.path} changed just now")
                _put(tree, write.path, write.file, write.mode)
                done.append(write)
        except (OSError, LoopwrightError) as error:
            # If this fails too, the journal stays for the next command.
            for write in reversed(done):
                _put(tree, write.path, write.found, write.mode)
            _end(tree, journal, writes)
            raise Conflict(str(error)) from None
        _end(tree, journal, writes)
    return writes


def finish(tree: Tree) -> Finished | None:
    """Completes the change that a killed command was writing, if there is one."""
    if not (journal := Journal(tree)).is_left:
        return None
    with journal.locked(), _uninterrupted():
        return _finish(tree, journal)


def _finish(tree: Tree, journal: Journal) -> Finished | None:
    if not (unfinished := journal.read()):
        return None
    writes, branch = unfinished
    if tree.is_git and branch != branch_of(tree.root):
        raise LoopwrightError(
            f"A command was killed while it wrote a change on {branch}. Go back there to have it finished, or move "
            f"{journal.place} away. That holds each file as it was before and after the change."
        )
    stuck: list[str] = []
    for write in writes:
        try:
            place = tree.place(write.path)
            if place.parent.is_dir():
                place.with_name(DRAFT).unlink(missing_ok=True)
            now = tree.read(write.path)
            file = merged(write.path, write.found, now, write.file)
            if file is None and now and stuck:  # It may be the only copy of a file that could not be moved.
                stuck.append(write.path)
            elif file != now:
                _put(tree, write.path, file, write.mode)
            elif file is None:
                _prune(tree, place.parent)
        except (OSError, LoopwrightError):
            stuck.append(write.path)
    if stuck:
        return Finished(len(writes), stuck, journal.set_aside())
    _end(tree, journal, writes)
    return Finished(len(writes), [], None)


def _end(tree: Tree, journal: Journal, writes: list[Write]) -> None:
    flush({tree.root / folder for write in writes for folder in PurePosixPath(write.path).parents})
    journal.end()


def _put(tree: Tree, path: str, file: File | None, mode: int | None) -> None:
    """A reader sees the old file or the new one, never a part."""
    place = tree.place(path)
    draft = place.with_name(DRAFT)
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
            with suppress(FileNotFoundError):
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
