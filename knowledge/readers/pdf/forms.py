"""Puts values that were drawn apart from their labels, as on a printed form, where they stand."""

from itertools import groupby, pairwise

from knowledge.readers.layout.header import is_value
from knowledge.readers.pdf.words import RIGHT_TO_LEFT, Word

LABEL_WORDS = 7
MOST_ROWS = 600

Row = list[Word]


def with_values_placed(rows: list[Row]) -> list[Row]:
    """Only short rows move, and only to short rows, so columns of prose keep their order."""
    short = [row for row in rows if _is_short(row)] if len(rows) < MOST_ROWS else []
    labels = {id(row): _label_beside(row, short) for row in short}
    moved: set[int] = set()
    for is_beside, group in groupby(rows, key=lambda row: bool(labels.get(id(row)))):
        pairs = [(labels[id(row)] or [], row) for row in group] if is_beside else []
        # One value alone beside words may be the next cell after a wrapped one, so it takes two signs.
        signs = [label[-1].text.endswith(":") + (_is_amount(row) and not _is_amount(label)) for label, row in pairs]
        if sum(signs) > 1 and 2 * sum(map(bool, signs)) >= len(pairs):
            moved.update(id(row) for _, row in pairs)
    for row in sorted((row for row in rows if id(row) in moved), key=lambda row: -row[0].left):
        row[0].is_spaced = True
        (labels[id(row)] or []).extend(row)
    return _under_labels([row for row in rows if id(row) not in moved], short)


def _under_labels(rows: list[Row], short: list[Row]) -> list[Row]:
    """A value with nothing near it in the order of drawing follows the label that it stands right under."""
    is_short = set(map(id, short))
    for before, row in pairwise(rows):
        if id(row) not in is_short or not _is_amount(row) or _is_near(before, row):
            continue
        if not (above := [other for other in rows if _is_above(other, row)]):
            continue
        label = min(above, key=lambda other: other[0].baseline)
        is_in_line = min(abs(label[0].left - row[0].left), abs(label[-1].right - row[-1].right)) < row[0].size
        is_within = label[0].left - 3 * row[0].size < row[0].left and row[-1].right < label[-1].right + 3 * row[0].size
        if id(label) in is_short and not any(is_value(word.text) for word in label) and is_in_line and is_within:
            rows = [other for other in rows if other is not row]
            rows.insert(next(at for at, other in enumerate(rows) if other is label) + 1, row)
    return rows


def _is_short(row: Row) -> bool:
    is_plain = not any(word.turn or word.place or RIGHT_TO_LEFT.search(word.text) for word in row[:LABEL_WORDS])
    return len(row) <= LABEL_WORDS and is_plain


def _is_amount(row: Row) -> bool:
    return is_value(" ".join(word.text for word in row)) or all(is_value(word.text) for word in row)


def _is_level(row: Row, other: Row) -> bool:
    return abs(row[0].baseline - other[0].baseline) < 0.45 * row[0].size


def _is_near(before: Row, row: Row) -> bool:
    return abs(before[0].baseline - row[0].baseline) < 2.5 * row[0].size


def _is_above(label: Row, row: Row) -> bool:
    overlaps = label[0].left < row[-1].right and row[0].left < label[-1].right
    return overlaps and 0.5 < (label[0].baseline - row[0].baseline) / row[0].size < 2.5


def _label_beside(row: Row, rows: list[Row]) -> Row | None:
    level = (other for other in rows if _is_level(row, other) and other[-1].right < row[0].left)
    return max(level, key=lambda other: other[-1].right, default=None)
