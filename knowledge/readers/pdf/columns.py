"""Finds the cells of a table whose columns are no further apart than words are, by how they line up."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice, pairwise
from statistics import mode
from typing import NamedTuple
from unicodedata import category

from knowledge.readers.pdf.words import Word

# Each is a share of the font's size.
CELL_GAP = 0.9
LOOSE_GAP = 0.45
IN_LINE = 0.03
NEAR = 6.5
NAME_WIDTH = 10

OTHER_ROWS = 2  # That must agree.
# What stands before an item of a list.
LABEL = re.compile(r"[^\w\s]|\(?\w{1,3}[.)]|\[\w+\]|\d+(?:\.\d+)+\.?")


class _Stretch(NamedTuple):
    """The words from one loose gap to the next."""

    first: Word
    before: Word
    lead: str  # The first word of its row.
    right: float
    has_digit: bool

    def lines_up(self, other: "_Stretch") -> bool:
        # Lines that begin with the same words are in line for that reason.
        if (self.lead, self.before.text) == (other.lead, other.before.text) and not self.has_digit:
            return False
        left, right = self.first.left - other.first.left, self.right - other.right
        # The lines of justified prose end together too, so only figures count by their right edge or their middle.
        offsets = (left, right, (left + right) / 2) if self.has_digit and other.has_digit else (left,)
        return min(map(abs, offsets)) < IN_LINE * self.first.size

    @property
    def gap(self) -> float:
        return (self.first.left - self.before.right) / self.first.size

    @property
    def is_cell(self) -> bool:
        return self.first.opens_cell or self.gap > CELL_GAP

    def names(self, cell: "_Stretch") -> bool:
        """A name may be centred above its column, and then shares only a part of it, and of the gap before it."""
        shares_gap = max(self.before.right, cell.before.right) < min(self.first.left, cell.first.left)
        return shares_gap and max(self.first.left, cell.first.left) < min(self.right, cell.right)


def mark_cells(rows: list[list[Word]]) -> None:
    """Sets `opens_cell` on a word after a loose gap, where nearby rows begin a cell too."""
    space = _space(rows)
    loose = sorted(filter(None, (_stretches(row, space) for row in rows)), key=_baseline)
    for row in loose:
        near = _near(row, loose, -NEAR, NEAR)
        for own in filter(lambda stretch: not stretch.is_cell, row):
            own.first.opens_cell = _agree(any(map(own.lines_up, other)) for other in near)
    for own in [own for row in loose for own in row if not own.is_cell and _is_name(own, row, loose)]:
        own.first.opens_cell = True


def _is_name(own: _Stretch, row: list[_Stretch], rows: list[list[_Stretch]]) -> bool:
    """A short text in a row of cells, that stands as far apart as one of them, or else above a column."""
    cells = [stretch for stretch in row if stretch.is_cell]
    if not cells or own.right - own.first.left > NAME_WIDTH * own.first.size:
        return False
    below = (cell for other in _near(row, rows, -3 * NEAR, 0) for cell in other if cell.is_cell)
    is_as_far = own.first.is_drawn_apart and any(abs(cell.gap - own.gap) < IN_LINE for cell in cells)
    return is_as_far or _agree(map(own.names, below))


def _agree(votes: Iterable[bool]) -> bool:
    return sum(islice(filter(None, votes), OTHER_ROWS)) == OTHER_ROWS


def _space(rows: list[list[Word]]) -> float:
    """The usual width of the page's spaces. Browsers draw none, and then it is the gap between words of prose."""
    pairs = [(a, b) for row in rows for a, b in pairwise(row) if b.is_spaced and b.left - a.right < LOOSE_GAP * b.size]
    spaced = [(a, b) for a, b in pairs if not b.is_drawn_apart] or [(a, b) for a, b in pairs if b.text.islower()]
    return mode([round((b.left - a.right) / b.size, 2) for a, b in spaced] or [0])


def _near(row: list[_Stretch], rows: list[list[_Stretch]], below: float, above: float) -> list[list[_Stretch]]:
    low, high = (bisect_left(rows, _baseline(row) + end * row[0].first.size, key=_baseline) for end in (below, above))
    return [other for other in rows[max(low, high - 20) : high] if other is not row]


def _baseline(row: list[_Stretch]) -> float:
    return row[0].first.baseline


def _is_loose(before: Word, word: Word, space: float) -> bool:
    """Wider than a space, or else no space at all, and not as wide as the page's are."""
    gap = (word.left - before.right) / word.size
    # Spaces are wide in code, after a stop, and beside a sign such as =.
    is_apart = any(one.is_code or (len(one.text) == 1 and category(one.text) == "Sm") for one in (before, word))
    if gap < CELL_GAP and (is_apart or before.text.endswith((".", ":", ",", ";"))):
        return False
    return gap > LOOSE_GAP or (word.is_drawn_apart and gap > 0.1 and abs(gap - space) > IN_LINE)


def _stretches(row: list[Word], space: float) -> list[_Stretch]:
    if row[0].turn or all(word.is_code for word in row):
        return []
    starts = [
        index
        for index, (before, word) in enumerate(pairwise(row), 1)
        if _is_loose(before, word, space) and not (index == 1 and LABEL.fullmatch(before.text))
    ][:40]
    return [
        _Stretch(row[start], row[start - 1], row[0].text, row[end - 1].right, any(map(str.isdigit, row[start].text)))
        for start, end in pairwise([*starts, len(row)])
    ]


def is_justified(rows: list[list[Word]], index: int) -> bool:
    """Its gaps are equal, however wide, and it begins and ends where a line of prose near it does."""

    def gaps(row: list[Word]) -> list[float]:
        return [(word.left - before.right) / row[0].size for before, word in pairwise(row) if word.is_spaced]

    row = rows[index]
    if len(own := gaps(row)) < 2 or max(own) - min(own) > 0.1 or max(own) < LOOSE_GAP:
        return False
    return any(
        max(abs(other[0].left - row[0].left), abs(other[-1].right - row[-1].right)) < IN_LINE * row[0].size
        and max(gaps(other), default=1) < CELL_GAP
        for other in rows[max(index - 2, 0) : index + 3]
        if other is not row and not any(word.text.isdigit() for word in row)
    )
