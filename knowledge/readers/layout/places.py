"""Puts boxes of text in the order in which they stand, so that a figure stays with its label."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from knowledge.readers.layout.blocks import Block, one_line
from knowledge.readers.layout.grids import Cell, table


class Placed(NamedTuple):
    """Its place is measured from the top left."""

    left: float
    top: float
    right: float
    bottom: float
    blocks: list[Block]


Groups = list[list[Placed]]


def in_reading_order(boxes: list[Placed]) -> Iterator[Block]:
    """From the top down. Boxes that stand in both rows and columns are read the way that they belong together."""
    stretches: Groups = []
    for row in _rows(boxes):
        above = len(_columns(stretches[-1])) if stretches else 0
        if 1 < above == len(_columns(stretches[-1] + row)):
            stretches[-1] += row
        else:
            stretches.append(row)
    for stretch in stretches:
        rows, columns = _rows(stretch), _columns(stretch)
        if len(rows) == len(columns) == 1:
            yield from (block for box in sorted(stretch, key=lambda box: (box.top, box.left)) for block in box.blocks)
        elif len(rows) > 1 and _is_table(rows, columns):
            yield from table([_cell(row, column) for column in columns] for row in rows)
        else:
            for group in rows if len(rows) > 1 and _are_pairs(rows) and not _are_pairs(columns) else columns:
                yield from in_reading_order(group)


def _rows(boxes: list[Placed]) -> Groups:
    return _parted(boxes, lambda box: (box.top, box.bottom))


def _columns(boxes: list[Placed]) -> Groups:
    return _parted(boxes, lambda box: (box.left, box.right))


def _parted(boxes: list[Placed], ends: Callable[[Placed], tuple[float, float]]) -> Groups:
    """Boxes are larger than their text, and often overlap a little."""
    groups: Groups = []
    reach = 0.0
    for box in sorted(boxes, key=ends):
        start, end = ends(box)
        margin = (end - start) / 8
        if not groups or start + margin > reach:
            groups.append([])
            reach = start
        groups[-1].append(box)
        reach = max(reach, end - margin)
    return groups


def _are_pairs(groups: Groups) -> bool:
    """Each has a box with a figure and one without."""
    return all({_has_digit(box) for box in group} == {True, False} for group in groups)


def _has_digit(box: Placed) -> bool:
    return any(character.isdigit() for block in box.blocks for character in block.text)


def _is_table(rows: Groups, columns: Groups) -> bool:
    """Short texts, one in each place, where nothing says that they go by rows or by columns. A grid keeps both."""
    if _are_pairs(rows) != _are_pairs(columns):
        return False
    places = [sum(box in column for box in row) for row in rows for column in columns]
    are_short = all(len(box.blocks) == 1 and len(box.blocks[0].text) < 80 for row in rows for box in row)
    return are_short and max(places) == 1 and sum(places) > 0.7 * len(places)


def _cell(row: list[Placed], column: list[Placed]) -> Cell:
    return Cell(one_line(block.text for box in row if box in column for block in box.blocks))
