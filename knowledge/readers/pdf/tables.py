"""Finds a page's tables by the gaps that their rows share, and puts each cell under its own column."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from knowledge.readers.layout.blocks import one_line
from knowledge.readers.layout.grids import Cell, is_figure
from knowledge.readers.pdf.hyphens import Joiner
from knowledge.readers.pdf.lines import Line, Piece

REACH = 8  # A table goes on over this many lines with no gap in them, which are its wrapped cells.

# What stands before an item of a list.
LABEL = re.compile(r"[^\w\s]|\(?\w{1,3}[.)]|\[\w+\]|\d+(?:\.\d+)+\.?")

Gap = tuple[float, float]


def in_tables(lines: list[Line]) -> list[bool]:
    inside = [False] * len(lines)
    known: list[Gap] = []  # Those of the table so far.
    last = 0
    for index, (before, line) in enumerate(zip([None, *lines], lines, strict=False)):
        own = _gaps(before, line)
        is_near = before is not None and abs(before.baseline - line.baseline) < 5 * line.size
        if line.level or not is_near or index - last > REACH or (not own and _is_text(before, line, known)):
            known = []
        if own:
            if any(min(b, d) - max(a, c) > line.size / 4 for a, b in own for c, d in known):
                inside[last : index + 1] = [True] * (index + 1 - last)
            else:
                known = []
            # The gap of an empty cell says less than the narrow ones in it.
            both = {*sorted(known)[:60], *own}
            known, last = [(a, b) for a, b in both if not any(a <= c < d <= b for c, d in both - {(a, b)})], index
        elif before and inside[index - 1] and known and line.left > min(left for left, _ in known):
            inside[index] = True
    # The first cells of a table may be wrapped too.
    for index in reversed(range(len(lines) - 1)):
        if inside[index + 1] and not lines[index].level and len(lines[index].pieces) == 1:
            following = lines[index + 1 : index + 3]
            inside[index] |= _is_beside(lines[index], following[0]) or _wraps(lines[index].pieces[0], *following)
    return inside


def cells_of(lines: list[Line], joiner: Joiner) -> Iterator[list[Cell]]:
    """The fullest rows say where the columns are."""
    rows = list(_rows(lines, joiner))
    count = max(map(len, rows))
    columns = [
        (median_low(piece.left for piece in column), median_low(piece.right for piece in column))
        for column in zip(*(row for row in rows if len(row) == count), strict=True)
    ]
    for row in rows:
        shares = ([min(right, piece.right) - max(left, piece.left) for left, right in columns] for piece in row)
        places = [shared.index(max(shared)) for shared in shares]
        if len(row) == count or places == [0] or any(a >= b for a, b in pairwise(places)):
            yield [Cell(piece.text) for piece in row]
        else:
            placed = dict(zip(places, row, strict=True))
            yield [Cell(placed[index].text if index in placed else "") for index in range(count)]


def _gaps(before: Line | None, line: Line) -> list[Gap]:
    gaps = [(a.right, b.left) for a, b in pairwise(line.pieces)]
    is_item = len(gaps) == 1 and LABEL.fullmatch(line.pieces[0].text) and gaps[0][1] - gaps[0][0] < 3 * line.size
    if line.level or (is_item and not line.pieces[1].text[:1].isdigit()):
        return []
    return [(before.right, line.left), *gaps] if before and _is_beside(before, line) else gaps


def _is_beside(before: Line, line: Line) -> bool:
    """The line goes back up, to begin the next cell of a row."""
    return line.left > before.right and 0 < line.baseline - before.pieces[-1].baseline < REACH * line.size


def _is_text(before: Line | None, line: Line, gaps: list[Gap]) -> bool:
    """It runs across the columns, or is a sentence that stands apart."""
    is_apart = before is not None and before.baseline - line.baseline > 1.9 * line.size
    is_across = any(line.left < left and right < line.right for left, right in gaps)
    return is_across or (is_apart and line.text.endswith((".", ":")))


def _wraps(above: Piece, line: Line, following: Line | None = None) -> bool:
    """Whether the line begins with the rest of the cell above it, and not with a new row."""
    first, *rest = line.pieces
    is_under = first.left < above.right and above.left < first.right
    if not (is_under and 0 < above.baseline - first.baseline < 1.5 * line.size):
        return False
    if rest:
        return rest[0].baseline > first.baseline + 0.2 * line.size
    return _is_beside(line, following) if following else not (is_figure(above.text) and is_figure(first.text))


def _rows(lines: list[Line], joiner: Joiner) -> Iterator[list[Piece]]:
    """A wrapped cell is drawn whole before the cell beside it."""
    row: list[Piece] = []
    for line in lines:
        first, *rest = line.pieces
        if row and _wraps(row[-1], line):
            text = one_line([joiner.join(row[-1].text, first.text)])
            row[-1] = Piece(text, min(row[-1].left, first.left), max(row[-1].right, first.right), first.baseline)
            row += rest
        elif not row or (first.left > row[-1].right and first.baseline > row[-1].baseline - line.size / 2):
            row += line.pieces
        else:
            yield row
            row = list(line.pieces)
    yield row
