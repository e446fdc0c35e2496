"""Finds a table's rows of totals, so that a sum does not count anything twice."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from knowledge.queries.columns import TEXT, Typed
from knowledge.queries.sums import MOST_ROUNDING, sums_among
from knowledge.readers.layout.header import Row, kind_of

FEWEST_PARTS = 3  # Of a last row with no label.

_TOTAL = re.compile(
    r"\W*(?:(?:grand |sub-? ?)?totals?|total[et]|totaal|sum|summa|suma|somme|(?:zwischen|gesamt)?summe|(?:ins)?gesamt"
    r"|razem|celkem|toplam|итого|всего|average|mean|durchschnitt|moyenne|promedio)\b"
    r"|[合总總小][计計]|합계|.* total$",
    re.IGNORECASE,
)


class Totals(NamedTuple):
    """By their places."""

    # By a label or a formula, and by their arithmetic. Neither is proof alone: a company may be called Total, and a
    # payment may settle the bills above it.
    proven: set[int]
    possible: set[int]  # By one of the two.
    perhaps_by_chance: set[int]  # They add up, but as any numbers might.


class _Figures(NamedTuple):
    numbers: list[float]
    step: float  # The smallest that the column shows.

    def is_sum(self, total: float, parts: float, count: int) -> bool:
        """But for rounding, of each part and of the total."""
        digits = f"{total:.0f}"
        own_step = 10 ** (len(digits) - len(digits.rstrip("0"))) if total.is_integer() else self.step
        rounding = (count * self.step + own_step) / 2 if count > 1 else 0
        return abs(total - parts) <= max(min(rounding, MOST_ROUNDING * abs(total)), self.step / 10)


def is_called_total(cell: str) -> bool:
    return bool(_TOTAL.match(cell))


def totals_among(
    rows: Sequence[Row], columns: Sequence[Row], kinds: Sequence[Typed], computed: Collection[int]
) -> Totals:
    """`computed` are the rows in which a formula sums up its own column."""
    figures = list(_figures(columns, kinds))
    labels = _labels(rows, [column for column, kind in zip(columns, kinds, strict=True) if kind.type == TEXT])
    likely = {*labels, *computed}
    if _ends_without_label(rows):
        likely.add(len(rows) - 1)
    likely = {at for at in likely if any(kind_of(cell) in ("number", "year") for cell in rows[at])}
    proven = _sums_among(likely, figures, len(rows))
    unnamed, is_beyond_chance = sums_among(rows, figures, but=likely)
    # A total that adds up only without them vouches for them.
    vouched = _sums_among(likely | unnamed, figures, len(rows)) & likely - proven if likely and unnamed else set()
    by_chance = set() if vouched or is_beyond_chance else unnamed
    proven |= vouched
    # Rows of one label stay together, or a query for that label would find only some.
    doubted = {labels[at] for at in likely - proven if at in labels}
    proven = {at for at in proven if labels.get(at) not in doubted}
    return Totals(proven, (likely - proven) | (unnamed - by_chance), by_chance)


def _figures(columns: Sequence[Row], kinds: Sequence[Typed]) -> Iterator[_Figures]:
    for column, kind in zip(columns, kinds, strict=True):
        if kind.is_number:
            yield _Figures([float(cell or 0) for cell in kind.given(column)], 10**-kind.places)


def _labels(rows: Sequence[Row], texts: Sequence[Row]) -> dict[int, str]:
    """One may stand after the name of its group."""
    known = {cell for column in texts for cell in set(column) if is_called_total(cell)}
    if not known:
        return {}
    return {at: cell for at, row in enumerate(rows) for cell in islice(filter(None, row), 2) if cell in known}


def _ends_without_label(rows: Sequence[Row]) -> bool:
    if len(rows) <= FEWEST_PARTS or any(rows[-1][:1]) or any(kind_of(cell) == "words" for cell in rows[-1]):
        return False
    return all(row and row[0] for row in rows[:-1])


def _sums_among(likely: set[int], figures: Sequence[_Figures], count: int) -> set[int]:
    """Most of a row's figures must agree, since a total may hold a rate, and a rank may agree by chance."""
    in_order, votes = sorted(likely), dict.fromkeys(likely, 0)
    for column in figures if likely else ():
        sums = [0, *accumulate(0 if at in likely else number for at, number in enumerate(column.numbers))]
        counts = [0, *accumulate(at not in likely for at in range(count))]
        for before, at, after in zip([0, *in_order], in_order, [*in_order[1:], count], strict=False):
            # Of the rows since the last total, of all above, of all the others, or of those that stand under it.
            spans = [(before, at), (0, at), (0, count), (at, after)]
            if total := column.numbers[at]:
                agrees = any(column.is_sum(total, sums[b] - sums[a], counts[b] - counts[a]) for a, b in spans)
                votes[at] += 1 if agrees else -1
    return {at for at in likely if votes[at] > 0}
