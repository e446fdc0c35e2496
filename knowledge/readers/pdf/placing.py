"""Puts the cells of a table with no ruling in their columns, by what stands under what.

A name may stand to one side of its values. It joins them only if no other column could be meant. Otherwise each keeps
a column of its own, as on the page, so that no value is ever under a wrong name.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from knowledge.readers.layout.grids import Cell
from knowledge.readers.layout.header import has_values
from knowledge.readers.pdf.lines import Piece
from knowledge.readers.pdf.words import RIGHT_TO_LEFT

NAME_ROWS, NAME_CHARACTERS = 3, 40  # At most.


class PlacedCells(NamedTuple):
    rows: list[list[Cell]]
    is_unclear: bool = False  # Some cell could belong to either of two columns.


@dataclass(frozen=True)
class _Column:
    left: float
    right: float
    rows: frozenset[int]  # Those that have a cell in it.
    has_data: bool  # A name or a dash may stand beside its column's figures, which are always under one another.

    def share(self, other: "Piece | _Column") -> float:
        """Of the page's width. It is negative if they stand apart."""
        return min(self.right, other.right) - max(self.left, other.left)


def in_columns(rows: list[list[Piece]]) -> PlacedCells:
    with_values = next((at for at, row in enumerate(rows) if has_values([piece.text for piece in row])), None)
    name_rows = 1 if with_values is None else min(with_values, NAME_ROWS)
    has_groups = name_rows > 1 and len(rows[1]) > len(rows[0]) > 1
    stacks = _stacks(rows, name_rows, first=int(has_groups))
    if stacks[0].has_data:
        # The corner above the rows' labels is often empty, so a name that is not over them is not theirs.
        stacks[0] = replace(stacks[0], rows=stacks[0].rows.union(range(name_rows)))
    columns, is_unclear = _columns(stacks)
    runs_leftward = any(row[0].left > row[-1].left and RIGHT_TO_LEFT.search(row[0].text + row[-1].text) for row in rows)
    rows, grid = [sorted(row, key=lambda piece: piece.left) for row in rows], []
    for number, row in enumerate(rows):
        texts: list[list[str]] = [[] for _ in columns]
        for piece in row:
            covered = [at for at, column in enumerate(columns) if column.share(piece) > 0]
            is_unclear |= len(covered) > 1 and number >= name_rows and has_values(piece.text.split()[-1:])
            if number < name_rows and len(covered) > 1 and covered[0] and len(piece.text) <= NAME_CHARACTERS:
                places = covered  # A name that stands over several columns is the name of each.
            else:
                places = _nearest(piece, columns, is_group=has_groups and not number)
            for place in places:
                texts[place].append(piece.text)
        if any(len(cell) > 1 for cell in texts):
            is_unclear = True
            texts = [[piece.text] for piece in row] if len(row) == len(columns) else texts
        cells = [Cell("; ".join(cell)) for cell in (reversed(texts) if runs_leftward else texts)]
        grid.append(cells[:1] if len(row) == 1 and cells[0].text else cells)
    return PlacedCells(grid, is_unclear)


def _stacks(rows: list[list[Piece]], name_rows: int, first: int) -> list[_Column]:
    """The cells that stand under one another, from left to right. One that lies across two stacks is in neither."""
    stacks: list[_Column] = []
    # The fullest rows come first, since they have the fewest merged cells.
    for number in sorted(range(first, len(rows)), key=lambda number: -len(rows[number])):
        for piece in rows[number]:
            is_data = number >= name_rows and bool(piece.text.strip("-–—"))
            own = _Column(piece.left, piece.right, frozenset([number]), is_data)
            met = [stack for stack in stacks if stack.share(own) > 0]
            if _share_no_row([own, *met]) and (len(met) < 2 or sum(stack.has_data for stack in met) < 2):
                stacks = [*(stack for stack in stacks if stack.share(own) <= 0), _joined([own, *met])]
    return sorted(stacks, key=lambda stack: stack.left)


def _columns(stacks: list[_Column]) -> tuple[list[_Column], bool]:
    """Neighbours are one column if they are so whether the joining begins at the left or at the right."""
    from_left, from_right = _fewest(stacks), _fewest(stacks[::-1])[::-1]
    places = [(left, from_left[-1] - right) for left, right in zip(from_left, from_right, strict=True)]
    runs = groupby(zip(places, stacks, strict=True), key=lambda pair: pair[0])
    return [_joined([stack for _, stack in run]) for _, run in runs], any(left != right for left, right in places)


def _fewest(stacks: list[_Column]) -> list[int]:
    """The number of each one's column, if each column takes in as many as it can."""
    columns: list[list[_Column]] = [[]]
    numbers = []
    for stack in stacks:
        together = [*columns[-1], stack]
        if not _share_no_row(together) or sum(each.has_data for each in together) > 1:
            columns.append([])
        columns[-1].append(stack)
        numbers.append(len(columns) - 1)
    return numbers


def _share_no_row(stacks: Sequence[_Column]) -> bool:
    return len(_joined(stacks).rows) == sum(len(stack.rows) for stack in stacks)


def _joined(stacks: Sequence[_Column]) -> _Column:
    return _Column(
        min(stack.left for stack in stacks),
        max(stack.right for stack in stacks),
        frozenset().union(*(stack.rows for stack in stacks)),
        any(stack.has_data for stack in stacks),
    )


def _nearest(piece: Piece, columns: list[_Column], *, is_group: bool) -> list[int]:
    nearest, *others = sorted(range(len(columns)), key=lambda at: -columns[at].share(piece))
    if (
        is_group
        and others
        and abs(nearest - others[0]) == 1
        and _is_over_both(piece, columns[nearest], columns[others[0]])
    ):
        return [nearest, others[0]]
    return [nearest]


def _is_over_both(piece: Piece, own: _Column, other: _Column) -> bool:
    if min(abs(piece.left - own.left), abs(piece.right - own.right)) < 1:
        return False
    both, middle = _joined([own, other]), (piece.left + piece.right) / 2
    return 2 * abs(middle - (both.left + both.right) / 2) < abs(middle - (own.left + own.right) / 2)
