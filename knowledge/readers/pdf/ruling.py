"""The tables that a page's lines draw. What one ruled cell holds is one cell, on however many lines."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import mode

from knowledge.readers.layout.grids import Cell
from knowledge.readers.layout.header import is_value
from knowledge.readers.pdf.drawn import Box, Drawn
from knowledge.readers.pdf.rows import has_right_to_left, rows_of
from knowledge.readers.pdf.tags import Place, TaggedTable
from knowledge.readers.pdf.words import Word, turned

SLACK = 3  # Points by which lines may miss each other.
MOST_LINES = 400  # Of each direction. More are a drawing.
CELL_LINES = 30
WIDE_GAP = 1.5  # Of the font's size.

Spot = tuple[int, int]  # A row and a column.
Lines = list[list[Word]]
Stroke = tuple[float, float, float]  # Where it stands across its direction, and its two ends.


def in_ruled_cells(words: list[Word], drawn: Drawn) -> list[Word]:
    """Gives the words of each fully ruled table their places, and gathers them cell by cell."""
    # Places are measured as most of the text is, which may be turned.
    turn = mode([word.turn for word in words] or [0])
    boxes = [_upright(box, turn) for box in (*drawn.rules, *drawn.uprights, *drawn.strokes)]
    level = [box for box in boxes if box.top - box.bottom <= SLACK < box.right - box.left]
    upright = [box for box in boxes if box.right - box.left <= SLACK < box.top - box.bottom]
    rules = _joined((box.middle, box.left, box.right) for box in level)
    uprights = _joined(((box.left + box.right) / 2, box.bottom, box.top) for box in upright)
    if max(len(rules), len(uprights)) > MOST_LINES:
        return words
    for grid in _grids(rules, uprights):
        held: defaultdict[Spot, list[Word]] = defaultdict(list)
        outside: list[Word] = []
        for word in words:
            middle = turned((word.left + word.right) / 2, word.baseline + word.size / 4, turn - word.turn)
            if spot := grid.spot_at(*middle):
                held[spot].append(word)
            elif word.turn == turn:
                outside.append(word)
        cells = {spot: _lines(held[spot]) for spot in sorted(held)}
        if _is_table(cells) and not _goes_on(grid, cells, outside):
            grid.place(held)
            inside = [word for lines in cells.values() for line in lines for word in line]
            taken = set(map(id, inside))
            first = next(index for index, word in enumerate(words) if id(word) in taken)
            words = [*words[:first], *inside, *(word for word in words[first:] if id(word) not in taken)]
    return words


def _upright(box: Box, turn: int) -> Box:
    corners = turned(box.left, box.bottom, turn), turned(box.right, box.top, turn)
    return Box(*map(min, *corners), *map(max, *corners))


def _lines(words: list[Word]) -> Lines:
    """From the top down, in whatever order they were drawn."""
    lines: Lines = []
    for row in sorted(rows_of(words), key=lambda row: -row[0].baseline):
        if lines and lines[-1][0].baseline - row[0].baseline < row[0].size / 3:
            lines[-1] = [*lines[-1], *row] if lines[-1][0].left < row[0].left else [*row, *lines[-1]]
        else:
            lines.append(row)
    return lines


def _joined(strokes: Iterable[Stroke]) -> list[Stroke]:
    """A line is often drawn cell by cell, or twice."""
    levels: list[list[Stroke]] = []
    for stroke in sorted(strokes):
        if not levels or stroke[0] - levels[-1][0][0] > SLACK:
            levels.append([])
        levels[-1].append(stroke)
    lines: list[Stroke] = []
    for level in levels:
        at = level[0][0]
        for start, end in sorted(stroke[1:] for stroke in level):
            if lines and lines[-1][0] == at and start <= lines[-1][2] + SLACK:
                lines[-1] = at, lines[-1][1], max(end, lines[-1][2])
            else:
                lines.append((at, start, end))
    return lines


def _grids(rules: list[Stroke], uprights: list[Stroke]) -> Iterator["_Grid"]:
    """Each is a set of lines that cross each other."""
    found: list[tuple[set[Stroke], set[Stroke]]] = []
    for upright in uprights:
        x, bottom, top = upright
        crossed = {
            rule for rule in rules if bottom - SLACK < rule[0] < top + SLACK and rule[1] - SLACK < x < rule[2] + SLACK
        }
        met = [group for group in found if group[0] & crossed]
        found = [group for group in found if not group[0] & crossed]
        found.append((crossed.union(*(own for own, _ in met)), {upright}.union(*(own for _, own in met))))
    return (_Grid(*group) for group in found if len(group[0]) > 2)


class _Grid:
    def __init__(self, rules: set[Stroke], uprights: set[Stroke]) -> None:
        # A table may have no border around it.
        self.xs, self.ys = _positions(uprights, rules), _positions(rules, uprights)
        self.origins: dict[Spot, Spot] = {}  # The top left of the cell that covers each spot.
        self.spans: dict[Spot, Spot] = {}
        for row, (top, bottom) in enumerate(pairwise(reversed(self.ys))):
            walls = {x for x, start, end in uprights if start < (top + bottom) / 2 < end}
            roofs = [(start, end) for y, start, end in rules if y == top]
            starts = [0, *(column for column, x in enumerate(self.xs[1:-1], 1) if x in walls)]
            for first, last in pairwise([*starts, len(self.xs) - 1]):
                origin, middle = self.origins.get((row - 1, first)), (self.xs[first] + self.xs[last]) / 2
                is_open = not any(start < middle < end for start, end in roofs)
                if not (origin and is_open and (origin[1], self.spans[origin][1]) == (first, last - first)):
                    origin = row, first
                self.spans[origin] = row - origin[0] + 1, last - first
                self.origins |= {(row, column): origin for column in range(first, last)}

    def spot_at(self, x: float, y: float) -> Spot | None:
        return self.origins.get((len(self.ys) - 1 - bisect(self.ys, y), bisect(self.xs, x) - 1))

    def place(self, cells: dict[Spot, list[Word]]) -> None:
        """Rows and columns in which no text begins, as between double lines, are left out."""
        rows, columns = (sorted({spot[side] for spot in cells}) for side in (0, 1))
        table = TaggedTable([[] for _ in rows])
        for (row, column), (height, width) in sorted(self.spans.items()):
            down = [at for at, used in enumerate(rows) if row <= used < row + height]
            across = sum(column <= used < column + width for used in columns)
            if down and across:
                for word in cells.get((row, column), ()):
                    word.place = Place(table, down[0], len(table.rows[down[0]]))
                table.rows[down[0]].append(Cell("", across, len(down)))


def _positions(lines: set[Stroke], across: set[Stroke]) -> list[float]:
    own = sorted({line[0] for line in lines})
    low, high = min(line[1] for line in across), max(line[2] for line in across)
    return [*([low] if low < own[0] - SLACK else []), *own, *([high] if high > own[-1] + SLACK else [])]


def _is_table(cells: dict[Spot, Lines]) -> bool:
    """Not if lines part only groups of its rows or columns, or if it is a chart or a frame around other things."""
    words = [word for lines in cells.values() for line in lines for word in line]
    if any(word.place for word in words) or has_right_to_left(words) or not all(map(_is_one_cell, cells.values())):
        return False
    rows = [[cells[spot] for spot in spots] for _, spots in groupby(cells, key=lambda spot: spot[0])]
    wide = [row for row in rows if len(row) > 1]
    tops = {round(lines[0][0].baseline): row for (row, _), lines in cells.items()}
    # A column may have no lines across it, and then its labels stand beside the rows of the others.
    beside = ({tops.get(start, row) for start in _starts(lines)} - {row} for (row, _), lines in cells.items())
    return len(wide) > 1 and not any(map(_holds_rows, wide[1:])) and all(len(others) < 2 for others in beside)


def _goes_on(grid: _Grid, cells: dict[Spot, Lines], outside: list[Word]) -> bool:
    """The names of its columns or of its rows may stand outside the ruling. Then its gaps show it better."""
    left, right, top = grid.xs[0], grid.xs[-1], grid.ys[-1]
    above = [word for word in outside if 0 < word.baseline - top < 1.2 * word.size and left < word.left < right]
    pairs = pairwise(sorted(above, key=lambda word: word.left))
    parted = [b.left - a.right > b.size / 2 for a, b in pairs if bisect(grid.xs, a.left) != bisect(grid.xs, b.left)]
    heights = {round(lines[0][0].baseline) for lines in cells.values()}
    beside = heights & {round(word.baseline) for word in outside if word.right < left}
    return (bool(parted) and all(parted)) or 2 * len(beside) > len(heights)


def _is_one_cell(lines: Lines) -> bool:
    if len(lines) > CELL_LINES or sum(is_value(" ".join(word.text for word in line)) for line in lines) > 1:
        return False
    apart = (
        pair for line in lines for pair in pairwise(line) if pair[1].left - pair[0].right > WIDE_GAP * pair[1].size
    )
    return not any(is_value(after.text) for _, after in apart)


def _holds_rows(row: list[Lines]) -> bool:
    """Its first cell begins anew on a line where every other has text too."""
    return bool(_starts(row[0]).intersection(*({round(line[0].baseline) for line in lines} for lines in row[1:])))


def _starts(lines: Lines) -> set[int]:
    """The heights of a cell's later lines that do not begin in lower case, as wrapped text would."""
    return {round(line[0].baseline) for line in lines[1:] if not line[0].text[0].islower()}
