"""A version's changes, and what they make of files that may have changed meanwhile."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopwright.checkout.git import merge_lines
from loopwright.checkout.journal import Write
from loopwright.checkout.listings import Listings
from loopwright.checkout.tree import SAVED_PATCH, File, Tree, Unsafe
from loopwright.entries import FileEntry, differing_paths
from loopwright.errors import LoopwrightError
from loopwright.runs import Generation


class Conflict(LoopwrightError):
    """Nothing was changed."""


class ChangedFile(NamedTuple):
    old_path: str
    new_path: str
    before: File | None
    after: File | None


def fetch(tree: Tree, version: Generation, path: str, entry: FileEntry) -> File:
    """From the checkout if it has those very bytes."""
    with suppress(Unsafe, OSError):
        if (file := tree.read(path)) and file.entry.sha256 == entry.sha256:
            return File(file.data, entry.executable)
    file = File(version.read(path), entry.executable)
    if file.entry != entry:
        raise LoopwrightError(f"{path} arrived with other bytes than the server lists.")
    return file


def changes_of(listings: Listings, version: Generation) -> list[ChangedFile]:
    tree, old, new = listings.tree, listings.of_id(version.parent_id), listings.of(version)
    parent = listings.client.generation(version.parent_id) if version.parent_id else version
    moves = {move["from"]: move["to"] for move in version["changes"]["renamed"]}
    differing = {*differing_paths(new, old), *(old.keys() - new.keys())}
    paths = sorted(differing - {*moves.values()})
    return [
        ChangedFile(
            path,
            target,
            fetch(tree, parent, path, old[path]) if path in old else None,
            fetch(tree, version, target, new[target]) if target in new else None,
        )
        for path in paths
        for target in [moves.get(path, path)]
    ]


def writes_for(changes: list[ChangedFile], read: Callable[[str], File | None]) -> list[Write]:
    """`read` gives the files as they are now."""
    writes, reasons = [], []
    for change in changes:
        try:
            writes += _writes(change, read)
        except (Conflict, Unsafe, OSError) as error:
            reasons.append(str(error))
    if reasons:
        raise Conflict("; ".join(reasons))
    return writes


def _writes(change: ChangedFile, read: Callable[[str], File | None]) -> list[Write]:
    path, target, before, after = change
    ours = read(path)
    if path == target:
        file = merged(path, before, ours, after)
        return [Write(path, ours, file, file != after)]
    there = read(target)
    if ours is None and there:  # It has been moved here too.
        file = merged(target, before, there, after)
        return [Write(target, there, file, file != after)]
    if there or ours is None:
        raise Conflict(f"{target} is there already" if there else f"{path} was removed here")
    file = merged(path, before, ours, after)
    return [Write(path, ours, None), Write(target, None, file, file != after)]


def merged(path: str, before: File | None, ours: File | None, after: File | None) -> File | None:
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
