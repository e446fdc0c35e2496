"""Three-way merge, held against git's."""

import random
import subprocess
from collections import Counter

import pytest

from projects.files.merge import merge, merge_lines
from projects.files.snapshot import File, Snapshot
from tests.projects.editing import contents, raw, snapshot

pytestmark = pytest.mark.once


def by_us(*sides):
    without, merged, full = merge_lines(*sides)
    return merged if without == full else None


def by_git(folder, base, ours, theirs):
    for name, data in {"base": base, "ours": ours, "theirs": theirs}.items():
        (folder / name).write_bytes(data)
    done = subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder, capture_output=True)
    assert 0 <= done.returncode < 128, done.stderr
    return None if done.returncode else done.stdout


def three_sides(rng, line):
    base = [line() for _ in range(rng.randint(0, 25))]

    def splices():
        return [
            (rng.randint(0, len(base)), rng.randint(0, 2), [line() for _ in range(rng.randint(0, 2))]) for _ in "ab"
        ]

    def side(edits):
        lines = base.copy()
        for at, dropped, new in sorted(edits, reverse=True):
            lines[at : at + dropped] = new
        return b"".join(lines)[: -1 if rng.random() < 0.05 else None]

    shared = splices()[: rng.random() < 0.3]
    return [side([]), *(side(shared + splices()[: rng.randint(1, 2)]) for _ in "ab")]


def test_with_distinct_lines_it_gives_what_git_gives(tmp_path):
    rng, clean = random.Random(1), Counter()
    for _ in range(400):
        sides = three_sides(rng, lambda: b"line %d%b" % (rng.getrandbits(40), rng.choice([b"\n", b"\r\n"])))
        merged = by_us(*sides)
        assert merged == by_git(tmp_path, *sides), sides
        clean[merged is not None] += 1
    assert min(clean[True], clean[False]) > 100


def test_with_repeated_lines_it_loses_nothing_and_seldom_differs_from_git(tmp_path):
    """Where a line is repeated, two diffs of one change can both be right, and only one may touch the other side's."""
    rng, differing = random.Random(2), 0
    for _ in range(400):
        sides = three_sides(rng, lambda: rng.choice([b"\n", b"}\n", *[b"line %d\n" % rng.getrandbits(40)] * 5]))
        merged, expected = by_us(*sides), by_git(tmp_path, *sides)
        differing += merged != expected
        if merged is not None:
            base, ours, theirs, result = ({*data.split()} - {b"}"} for data in (*sides, merged))
            assert result == (ours & theirs) | ((ours | theirs) - base), sides
            assert expected in (None, merged), sides
    assert differing <= 12


TEXT = "one\ntwo\nthree\n"
FIRST, LAST, BOTH = "1\ntwo\nthree\n", "one\ntwo\n3\n", "1\ntwo\n3\n"


@pytest.mark.parametrize(
    ("onto", "theirs", "result"),
    [
        ({"a": FIRST, "b": "b"}, {"a": LAST, "c": "c"}, {"a": BOTH, "b": "b", "c": "c"}),
        ({"a": FIRST, "b": "b"}, {"a": FIRST, "b": "b"}, {"a": FIRST, "b": "b"}),
        ({"a": TEXT, "b": "b"}, {}, {"b": "b"}),
        ({}, {}, {}),
        ({"a": FIRST}, {"b": TEXT}, {"b": FIRST}),
        ({"b": TEXT}, {"a": LAST}, {"b": LAST}),
        ({"b": TEXT}, {"b": TEXT}, {"b": TEXT}),
        ({"a": TEXT}, {"a/b": "b"}, {"a/b": "b"}),
        ({"a": FIRST}, {"a": "uno\ntwo\nthree\n"}, ["a"]),
        ({"a": FIRST}, {}, ["a"]),
        ({}, {"a": LAST}, ["a"]),
        ({}, {"b": TEXT}, ["a"]),
        ({"b": TEXT}, {}, ["b"]),
        ({"b": TEXT}, {"c": TEXT}, ["b"]),
        ({"a": TEXT, "b": "b"}, {"b": TEXT}, ["a"]),
        ({"a": TEXT, "b": "b"}, {"a": TEXT, "b": "c"}, ["b"]),
        ({"a": TEXT, "b/c": "c", "d": "d"}, {"a": TEXT, "b": "b", "D": "e", "f": "f"}, ["D", "b"]),
        ({"a": FIRST}, {"a": LAST + "\0"}, ["a"]),
    ],
)
def test_files_meet(onto, theirs, result):
    merged = merge(snapshot({"a": TEXT}), snapshot(onto), snapshot(theirs))
    if isinstance(result, list):
        assert list(merged.conflicts) == result
    else:
        assert list(merged.conflicts) == []
        assert contents(snapshot(onto).changed(merged.changes)) == {path: raw(text) for path, text in result.items()}


def test_a_mode_and_a_known_rename_merge_beside_the_lines():
    onto = Snapshot.of({"a": File(raw(FIRST), executable=True)})
    merged = merge(snapshot({"a": TEXT}), onto, snapshot({"b": LAST}), {"a": "b"})
    assert merged == ({"a": None, "b": File(raw(BOTH), executable=True)}, {"a": "b"}, {})


def test_all_that_merges_is_made_beside_a_conflict():
    base, onto = snapshot({"a": TEXT, "b": "b"}), snapshot({"a": FIRST, "b": "b", "c/d": "d"})
    merged = merge(base, onto, snapshot({"a": "uno\ntwo\n3\n", "c": "b"}))
    assert merged.changes == {"a": File(raw(BOTH))}
    assert merged.conflicts == {"a": (File(raw(LAST)), File(b"uno\ntwo\n3\n")), "c": (None, File(b"b"))}
