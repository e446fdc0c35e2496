"""Parts a table's cells that are only a space apart, by the rows around them.

A column's widest cell may leave no more than a space before the next. Prose has spaces everywhere, so nothing is cut
unless the rows near it have cells beyond doubt.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, groupby, pairwise

from knowledge.readers.pdf.columns import CELL_GAP, IN_LINE, LABEL, NAME_WIDTH, NEAR, OTHER_ROWS
from knowledge.readers.pdf.words import Word

NEAR_ROWS = 8
ROWS_UNDER_NAMES = 3

_Cell = list[Word]


def part_crowded(rows: list[list[Word]]) -> None:
    """Sets `opens_cell`. Tags and ruling have placed their cells already, and code keeps its spaces."""
    rows = [row for row in rows if not (row[0].turn or row[0].place or all(word.is_code for word in row))]
    _part_as_others(rows)
    for _, group in groupby(rows, lambda row: len(_cells(row)) > 1):
        run = list(group)
        if sum(_is_row(_cells(row)) for row in run) >= OTHER_ROWS:
            _part_as_names(*run)
    _part_as_others(rows)


def _part_as_others(rows: list[list[Word]]) -> None:
    """Where other rows have the same cells further apart. A text is cut only if it then fits all that it lies over."""
    cells = list(map(_cells, rows))
    models = [row if _is_row(row) else [] for row in cells]
    cuts: list[tuple[Word, Word]] = []  # Each word that would open a cell, and the one that does in the other row.
    for at, row in enumerate(cells):
        first = row[0][0]
        if len(row) == 1 and _is_label(first):
            continue
        near = [
            model
            for model in models[max(at - NEAR_ROWS, 0) : at + NEAR_ROWS + 1]
            if model and model is not row and abs(model[0][0].baseline - first.baseline) < 2 * NEAR * first.size
        ]
        for word, other in (cut for model in near for text in row if len(text) > 1 for cut in _cuts(text, model)):
            edge = word.left - IN_LINE * word.size
            if sum(_runs_across(chain(*model), edge) for model in near) < OTHER_ROWS:
                cuts.append((word, other))
    votes, followers = Counter(id(word) for word, _ in cuts), Counter(id(other) for _, other in cuts)
    for word, other in cuts:
        word.opens_cell |= votes[id(word)] >= OTHER_ROWS or followers[id(other)] >= ROWS_UNDER_NAMES


def _part_as_names(names: list[Word], *rows: list[Word]) -> None:
    """Where every row has only a space, as after a column of years: one between two names runs down the whole table."""
    for before, word in pairwise(names):
        if not word.is_spaced or any(map(str.isdigit, before.text)):
            continue
        middle, reach = (before.right + word.left) / 2, IN_LINE * word.size
        if _runs_across(chain(*rows), middle):
            continue
        spaces = [(a, b) for row in rows for a, b in pairwise(row) if a.right <= middle <= b.left and b.is_spaced]
        flush = [(a, b) for a, b in spaces if min(abs(b.left - word.left), abs(a.right - before.right)) < reach]
        # Texts that begin or end alike are in line for that reason, and a name with nothing under it is no column's.
        name = next(cell for cell in _cells(names) if any(each is before for each in cell))
        is_chance = any(a.text == before.text or b.text == word.text for a, b in flush)
        is_chance |= all(a.right < name[0].left for a, _ in flush)
        if len(flush) == len(spaces) >= ROWS_UNDER_NAMES and not is_chance:
            for each in (word, *(b for _, b in flush)):
                each.opens_cell = True


def _runs_across(words: Iterable[Word], edge: float) -> bool:
    return any(word.left < edge < word.right for word in words)


def _cells(row: list[Word]) -> list[_Cell]:
    cells = [[row[0]]]
    for before, word in pairwise(row):
        if word.opens_cell or word.left - before.right > CELL_GAP * word.size:
            cells.append([])
        cells[-1].append(word)
    return cells


def _is_row(cells: list[_Cell]) -> bool:
    """Of a table. Lines of prose may line up by chance, but have no wide gap, short of the one after a label."""
    gaps = [(b[0].left - a[-1].right) / b[0].size for a, b in pairwise(cells)]
    is_item = len(cells) == 2 and len(cells[0]) == 1 and _is_label(cells[0][0])
    return max(gaps, default=0) > CELL_GAP and not is_item


def _is_label(word: Word) -> bool:
    text = word.text
    return bool(LABEL.fullmatch(text)) or text.endswith(":") or (len(text) == 2 and not text.isalnum())


def _cuts(text: _Cell, cells: list[_Cell]) -> list[tuple[Word, Word]]:
    met = [cell for cell in cells if cell[0].left < text[-1].right and text[0].left < cell[-1].right]
    starts = [0]
    for left, right in pairwise(met):
        if not (start := _start(text, starts[-1], left[-1], right[0])):
            return []
        starts.append(start)
    parts = (text[start:end] for start, end in pairwise([*starts, len(text)]))
    if len(met) < 2 or not all(map(_lines_up, parts, met)):
        return []
    return [(text[start], cell[0]) for start, cell in zip(starts[1:], met[1:], strict=True)]


def _start(text: _Cell, after: int, last: Word, first: Word) -> int:
    """The word whose space lies in the gap between `last` and `first`. 0 if none does, or if several may be meant."""
    spaces = [
        at
        for at in range(after + 1, len(text))
        if text[at].is_spaced and text[at - 1].right < first.left and last.right < text[at].left
    ]
    reach = IN_LINE * first.size
    flush = [at for at in spaces if min(abs(text[at].left - first.left), abs(text[at - 1].right - last.right)) < reach]
    apart = [at for at in spaces if text[at].is_drawn_apart]
    return next((choice[0] for choice in (flush, apart, spaces) if len(choice) == 1), 0)


def _lines_up(one: _Cell, other: _Cell) -> bool:
    """The lines of justified prose end together too, so only a short text counts by its right edge or its middle."""
    left, right, size = one[0].left - other[0].left, one[-1].right - other[-1].right, one[0].size
    is_short = one[-1].right - one[0].left < NAME_WIDTH * size
    return min(map(abs, (left, right, (left + right) / 2) if is_short else (left,))) < IN_LINE * size
