"""Whatever the reply: no version, or one that differs only in files the reply names, and whose patch git accepts."""

import random
import shutil
import subprocess
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from projects.edits.apply import apply_operations
from projects.edits.operations import BadReply
from projects.edits.removals import unasked_losses
from projects.edits.reply import read_reply
from projects.files.diff import patch
from projects.files.snapshot import File, Snapshot
from tests.projects import client
from tests.projects.editing import SHOP, block, change, edited, raw, whole

GIT = shutil.which("git")
PROJECT = {path: File(raw(text)) for path, text in SHOP.items()} | {
    "win.txt": File(b"\xef\xbb\xbfone\r\ntwo\r\n\r\nthree"),
    "latin.txt": File("one\ncafé au lait\n".encode("cp1252")),
    "my notes.md": File(b"Title\n=======\n\n```\none\n```\n"),
    "bin/run.sh": File(b"#!/bin/sh\n\tone\n", executable=True),
    "logo.png": File(bytes(range(256))),
    "blank.cfg": File(b""),
    ".env": File(b"KEY=1\n"),
}
NEW_PATHS = ["new.txt", "文档/说明.md", "deep/er/a.py", "WIN.txt", "../out.txt", "win.txt/in.txt"]
NOISE = ["```", "````", "=======", "<<<<<<< SEARCH", ">>>>>>> REPLACE", "...", "", "@@", "--- a/x", "Done.", "{", "\r"]
LINES = ["one", "  two  ", "x = 1", "# note", "", "é中", "-- x", "\\ No newline", "\tx"]


def random_reply(rng):
    pieces = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        path = rng.choice([*PROJECT, *PROJECT, *NEW_PATHS])
        old = PROJECT.get(path, File(b"")).data.decode(errors="replace").splitlines() or [""]
        start = rng.randrange(len(old))
        search, new = old[start : start + rng.randint(1, 3)], rng.choices(LINES, k=rng.randint(0, 3))
        loose = [rng.choice([str, str, str.strip, lambda line: line[1:]])(line) for line in search]
        hunk = "".join([*(f"-{line}\n" for line in search), *(f"+{line}\n" for line in new)])
        forms = [
            change(path, "\n".join(loose), "\n".join(new)),
            change(path, "\n".join(search), "\n".join(search + new)),
            whole(path, "".join(f"{line}\n" for line in new)),
            f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{hunk}",
            f"DELETE {path}\n",
            f"RENAME {path} -> {rng.choice([*NEW_PATHS, *PROJECT])}\n",
        ]
        pieces.append(rng.choice(forms))
    lines = "".join(pieces).split("\n")
    for _ in range(rng.choice([0, 0, 1, 2])):
        at = rng.randrange(len(lines))
        lines[at : at + rng.randint(0, 1)] = rng.choices(NOISE, k=rng.randint(0, 1))
    reply = "\n".join(lines)
    return reply[: rng.randint(0, len(reply))] if rng.random() < 0.1 else reply


def after_git_apply(folder, files, diff):
    folder.mkdir()
    for path, file in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(file.data)
        (folder / path).chmod(0o755 if file.executable else 0o644)
    isolated = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    done = subprocess.run([GIT, "apply", "-"], input=diff, cwd=folder, env=isolated, capture_output=True)
    assert done.returncode == 0, (done.stderr, diff)
    return {
        path.relative_to(folder).as_posix(): File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for path in folder.rglob("*")
        if path.is_file()
    }


def assert_unnamed_files_are_identical(reply, child):
    for path in PROJECT.keys() | child.keys():
        # Naming a folder names what is in it.
        if path not in reply and not any(
            line.endswith(f" {path.split('/')[0]}") for line in reply.replace("/\n", "\n").removesuffix("/").split("\n")
        ):
            assert child.get(path) == PROJECT.get(path), (path, reply)


def test_any_reply(tmp_path):
    rng, parent, outcomes = random.Random(4), Snapshot.of(PROJECT), Counter()
    for number in range(1500):
        reply = random_reply(rng)
        try:
            edit = apply_operations(parent, read_reply(reply, PROJECT).operations, seen_whole=PROJECT)
        except BadReply:
            outcomes["refused"] += 1
            continue
        outcomes["applied"] += 1
        after = parent.changed(edit.changes)
        child = dict(after.read_many(after))
        assert_unnamed_files_are_identical(reply, child)
        assert after_git_apply(tmp_path / str(number), PROJECT, patch(parent, after, edit.renames)) == child, reply
        deleted = PROJECT.keys() - child.keys() - edit.renames.keys()
        assert deleted <= {loss.path for loss in unasked_losses("Tidy up", parent, edit) if loss.kind == "file"}
    assert min(outcomes["refused"], outcomes["applied"]) > 300


@pytest.mark.slow
def test_any_reply_through_the_server(api, model, tmp_path):
    rng, statuses = random.Random(5), Counter()
    archive = {client.with_mode(path, 0o100755 if f.executable else 0o100644): f.data for path, f in PROJECT.items()}
    parent = {"id": client.upload(api, client.zipped(archive))["active_generation_id"]}
    for number in range(30):
        reply = random_reply(rng)
        model.script(lambda request, reply=reply: reply or "?")
        run = api.settle(client.iterate(api, parent, "Tidy up", None))
        statuses[run["status"]] += 1
        assert (run["version"] is not None) == (run["status"] == "completed")
        if run["version"]:
            child = after_git_apply(tmp_path / str(number), PROJECT, client.fetch(api, run, "diff"))
            assert {path: file.data for path, file in child.items()} == client.files(api, run)
            assert_unnamed_files_are_identical(reply, child)
    assert set(statuses) == {"completed", "failed", "waiting"}
    assert len(client.versions(api, run)) == 1 + statuses["completed"]


texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\n", b"d", b"\r", b"--- a\n", b"\\ \n"]), max_size=25)
trees = st.dictionaries(
    st.sampled_from(["a", "b c", 'q"t', "é/中.txt", "d", "d/e", "-x", "b/a"]),
    st.builds(File, texts.map(b"".join) | st.binary(max_size=200), st.booleans()),
    max_size=5,
).filter(lambda tree: not ("d" in tree and "d/e" in tree))


@settings(max_examples=200)
@given(trees, trees)
def test_a_patch_turns_any_tree_into_any_other(tmp_path_factory, old, new):
    diff = patch(Snapshot.of(old), Snapshot.of(new))
    assert (after_git_apply(tmp_path_factory.mktemp("patch") / "tree", old, diff) if diff else old) == new


@given(
    st.lists(st.tuples(st.sampled_from(["", "  ", "\t"]), st.sampled_from(["\n", "\r\n", " \n"])), min_size=1),
    st.data(),
)
def test_bytes_outside_an_edit_never_change(shapes, data):
    lines = [f"{indent}line {number};{end}" for number, (indent, end) in enumerate(shapes)]
    at = data.draw(st.integers(0, len(lines) - 1))
    search = data.draw(st.sampled_from([lines[at].rstrip("\r\n"), lines[at].strip(), f"line {at}", f"   line {at};"]))
    result = edited({"a.txt": "".join(lines)}, whole("a.txt", block(search, search.replace("line", "new"))))["a.txt"]
    assert result.startswith(raw("".join(lines[:at]) + f"{shapes[at][0]}new {at};"))
    assert result.endswith(raw(shapes[at][1].lstrip(" ") + "".join(lines[at + 1 :])))
