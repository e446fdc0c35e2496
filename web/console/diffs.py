"""Differences as rows for `web/parts/diff.html`, from two texts or from a unified patch."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from engine.text.diff import hunks

MAX_ROWS = 3000
LONGEST_MARKED_LINE = 2000
HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass
class DiffRow:
    kind: str  # same, added, removed, hunk or meta
    parts: list[tuple[str, bool]]  # The line's text, and whether each part is what changed in it.
    old: int | None = None
    new: int | None = None


def compare(old: str, new: str) -> list[DiffRow]:
    return _rows(hunks(old.rstrip(), new.rstrip()))


def read_patch(patch: str) -> list[DiffRow]:
    return _rows(patch.removesuffix("\n").split("\n")) if patch else []


def _rows(lines: Iterable[str]) -> list[DiffRow]:
    rows, old, new, old_left, new_left = [], 0, 0, 0, 0
    for line in lines:
        # A hunk's counts say where it ends: a removed line that starts with "--" looks like a file header.
        if (old_left > 0 or new_left > 0) and not line.startswith("\\"):
            kind = {"+": "added", "-": "removed"}.get(line[:1], "same")
            row = DiffRow(kind, [(line[1:].removesuffix("\r"), False)])
            if kind != "added":
                row.old, old, old_left = old, old + 1, old_left - 1
            if kind != "removed":
                row.new, new, new_left = new, new + 1, new_left - 1
            rows.append(row)
        elif hunk := HUNK.match(line):
            old, old_left, new, new_left = (int(number or 1) for number in hunk.groups())
            rows.append(DiffRow("hunk", [(line, False)]))
        else:
            rows.append(DiffRow("meta", [(line, False)]))
    blocks = [list(block) for _, block in groupby(rows[:MAX_ROWS], lambda row: row.kind)]
    for before, after in pairwise(blocks):
        if (before[0].kind, after[0].kind) == ("removed", "added"):
            for pair in zip(before, after, strict=False):
                _mark_words(*pair)
    return rows


def _mark_words(removed: DiffRow, added: DiffRow) -> None:
    texts = removed.parts[0][0], added.parts[0][0]
    if max(map(len, texts)) > LONGEST_MARKED_LINE:
        return
    old, new = (re.findall(r"\w+|\s+|.", text) for text in texts)
    matcher = SequenceMatcher(None, old, new)
    if matcher.ratio() >= 0.6:
        edits = matcher.get_opcodes()
        removed.parts = [("".join(old[a:b]), tag != "equal") for tag, a, b, _, _ in edits if a < b]
        added.parts = [("".join(new[c:d]), tag != "equal") for tag, _, _, c, d in edits if c < d]
