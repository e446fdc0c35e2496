"""Runs a reply through the pure edit modules."""

import json
from pathlib import Path

from projects.edits.apply import apply_operations
from projects.edits.removals import unasked_losses
from projects.edits.reply import read_reply
from projects.files.snapshot import File, Snapshot


def cases(name):
    return json.loads((Path(__file__).parent / "cases" / f"{name}.json").read_text())


CASES = cases("edits")
SHOP = CASES[0]["files"]


def snapshot(files):
    return Snapshot.of({path: File(raw(text)) for path, text in files.items()})


def raw(text):
    return text if isinstance(text, bytes) else text.encode()


def contents(files):
    return {path: file.data for path, file in files.read_many(files)}


def edit(files, reply, seen=None):
    before = snapshot(files)
    return apply_operations(
        before, read_reply(reply, before.entries).operations, seen_whole=files if seen is None else seen
    )


def edited(files, reply, seen=None):
    return contents(snapshot(files).changed(edit(files, reply, seen).changes))


def losses(files, request, reply, may_remove=()):
    return unasked_losses(request, snapshot(files), edit(files, reply), may_remove)


def block(search, replace):
    lines = ["<<<<<<< SEARCH", *([search] if search else []), "=======", *([replace] if replace else [])]
    return "\n".join([*lines, ">>>>>>> REPLACE", ""])


def change(path, search, replace):
    return whole(path, block(search, replace))


def whole(path, text):
    return f"{path}\n```\n{text}```\n"
