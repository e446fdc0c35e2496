"""Finds a table's rows of totals by their arithmetic, so that a sum does not count anything twice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate, islice, zip_longest

from knowledge.queries.columns import typed
from knowledge.readers.layout.header import Row, kind_of

_TOTAL = re.compile(
    r"\W*(?:(?:grand |sub-? ?)?totals?|totale|totaal|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|итого|всего)\b"
    r"|合计|总计|合計|합계|.* total$",
    re.IGNORECASE,
)


def labelled_as_totals(rows: Sequence[Row]) -> dict[int, str]:
    """Their labels, by their places. One may stand after the name of its group."""
    firsts = ((at, cell) for at, row in enumerate(rows) for cell in islice(filter(None, row), 2))
    return {at: cell for at, cell in firsts if _TOTAL.match(cell)}


def proven_totals(rows: Sequence[Row], labelled: Mapping[int, str], decimal_sign: str) -> set[int]:
    """The rows that are called totals, and a last row with no label, if they are the sums of other rows.

    A label alone proves nothing, since a company may be called Total.
    """
    is_bare = len(rows) > 3 and not any(rows[-1][:1]) and all(row and row[0] for row in rows[:-1])
    is_bare = is_bare and all(kind_of(cell) != "words" for cell in rows[-1])
    likely = sorted({*labelled, *([len(rows) - 1] if is_bare else [])})
    if not likely:
        return set()
    agree, differ = dict.fromkeys(likely, 0), dict.fromkeys(likely, 0)
    for numbers in _number_columns(rows, decimal_sign):
        sums = [Decimal(0), *accumulate(0 if at in agree else number for at, number in enumerate(numbers))]
        for before, at, after in zip([0, *likely], likely, [*likely[1:], len(rows)], strict=False):
            # Of the rows since the last total, of all the others, or of those that stand under it.
            parts = [(before, at), (0, at), (0, len(rows)), (at, after)]
            if numbers[at]:
                is_sum = any(numbers[at] == sums[end] - sums[start] for start, end in parts)
                (agree if is_sum else differ)[at] += 1
    # Beside its sums, a row that is called a total may hold a rate. One column, such as a rank, may agree by chance.
    proven = {at for at in likely if agree[at] > differ[at] and (not differ[at] or at in labelled)}
    # Rows of one label stay together, or a query for that label would find only some.
    doubted = {label for at, label in labelled.items() if at not in proven}
    return {at for at in proven if labelled.get(at) not in doubted}


def _number_columns(rows: Sequence[Row], decimal_sign: str) -> Iterator[list[Decimal]]:
    for cells in zip_longest(*rows, fillvalue=""):
        column = typed(cells, decimal_sign or ".")
        if column.type.startswith(("BIGINT", "DECIMAL")):
            yield [Decimal(column.values.get(cell, cell) or 0) for cell in cells]
