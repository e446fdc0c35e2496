"""Finds a page's tables by the gaps that their rows share, and gathers their cells into rows."""

from collections.abc import Iterator
from itertools import pairwise

from knowledge.readers.layout.blocks import one_line
from knowledge.readers.layout.header import is_value
from knowledge.readers.pdf.columns import LABEL
from knowledge.readers.pdf.hyphens import Joiner
from knowledge.readers.pdf.lines import Line, Piece
from knowledge.readers.pdf.placing import PlacedCells, in_columns
from knowledge.readers.pdf.tags import TaggedTable

REACH = 8  # A table goes on over this many lines with no gap in them, which are its wrapped cells.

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
        if own and known and before and last == index - 1 and line.pieces[0].right < before.left:
            known.append((line.pieces[0].right, before.left))  # The row above has an empty corner.
        if own:
            is_led = before is not None and index - last > 1 and before.text.endswith(":")
            goes_on = not is_led or _lines_up(line, lines[max(last - REACH, 0) : last + 1])
            if goes_on and any(
                min(b, d) - max(a, c) > min(line.size / 4, (b - a) / 2, (d - c) / 2) for a, b in own for c, d in known
            ):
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
        line = lines[index]
        if inside[index + 1] and not line.level and len(line.pieces) == 1 and not line.text.endswith(":"):
            following = lines[index + 1 : index + 3]
            inside[index] |= _is_beside(line, following[0]) or _wraps(line.pieces[0], *following)
    return inside


def cells_of(lines: list[Line], joiner: Joiner) -> PlacedCells:
    return in_columns(list(_rows(lines, joiner)))


def tagged_cells(tagged: TaggedTable, lines: list[Line], joiner: Joiner) -> PlacedCells:
    filled: list[dict[int, Piece]] = [{} for _ in tagged.rows]
    for piece in (piece for line in lines for piece in line.pieces):
        if place := piece.place:
            above = filled[place.row].get(place.cell)
            filled[place.row][place.cell] = _wrapped(above, piece, joiner) if above else piece
    if not tagged.adds_up or not any(0 in row for row in filled):
        return in_columns([[row[index] for index in sorted(row)] for row in filled if row])
    rows = [
        [cell._replace(text=own[index].text) if index in own else cell for index, cell in enumerate(row)]
        for row, own in zip(tagged.rows, filled, strict=True)
    ]
    return PlacedCells(rows)


def _wrapped(above: Piece, piece: Piece, joiner: Joiner) -> Piece:
    text = one_line([joiner.join(above.text, piece.text)])
    return Piece(text, min(above.left, piece.left), max(above.right, piece.right), piece.baseline)


def _gaps(before: Line | None, line: Line) -> list[Gap]:
    gaps = [(a.right, b.left) for a, b in pairwise(line.pieces)]
    is_item = len(gaps) == 1 and LABEL.fullmatch(line.pieces[0].text) and gaps[0][1] - gaps[0][0] < 3 * line.size
    if line.level or (is_item and not line.pieces[1].text[:1].isdigit()):
        return []
    return [(before.right, line.left), *gaps] if before and _is_beside(before, line) else gaps


def _lines_up(line: Line, above: list[Line]) -> bool:
    """Whether most of its cells line up with one above, so that it begins no new table."""
    edges = [(piece.left, piece.right) for other in above for piece in other.pieces[1:]]
    offsets = ([(piece.left - a, piece.right - b) for a, b in edges] for piece in line.pieces[1:])
    fitting = sum(any(min(abs(a), abs(b), abs(a + b)) < line.size / 20 for a, b in own) for own in offsets)
    return 2 * fitting > len(line.pieces) - 1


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
    return _is_beside(line, following) if following else not (is_value(above.text) and is_value(first.text))


def _rows(lines: list[Line], joiner: Joiner) -> Iterator[list[Piece]]:
    """A wrapped cell is drawn whole before the cell beside it."""
    row: list[Piece] = []
    for line in lines:
        first, *rest = line.pieces
        if row and _wraps(row[-1], line):
            row[-1] = _wrapped(row[-1], first, joiner)
            row += rest
        elif not row or (first.left > row[-1].right and first.baseline > row[-1].baseline - line.size / 2):
            row += line.pieces
        else:
            yield row
            row = list(line.pieces)
    yield row
