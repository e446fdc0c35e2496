"""Finds a table's rows of totals, so that a sum does not count anything twice."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from knowledge.queries.columns import TEXT, Typed
from knowledge.queries.sums import adding_up, figures_of, sums_among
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


def is_called_total(cell: str) -> bool:
    return bool(_TOTAL.match(cell))


def totals_among(
    rows: Sequence[Row], columns: Sequence[Row], kinds: Sequence[Typed], computed: Collection[int]
) -> Totals:
    """`computed` are the rows in which a formula sums up its own column."""
    figures = [figures_of(column, kind) for column, kind in zip(columns, kinds, strict=True) if kind.is_number]
    labels = _labels(rows, [column for column, kind in zip(columns, kinds, strict=True) if kind.type == TEXT])
    likely = {*labels, *computed}
    if _ends_without_label(rows):
        likely.add(len(rows) - 1)
    likely = {at for at in likely if any(kind_of(cell) in ("number", "year") for cell in rows[at])}
    proven = adding_up(likely, figures)
    unnamed, is_beyond_chance = sums_among(rows, figures, but=likely)
    # A total that adds up only without them vouches for them.
    vouched = (adding_up(likely | unnamed, figures) & likely) - proven if likely and unnamed else set()
    by_chance = set() if vouched or is_beyond_chance else unnamed
    proven |= vouched
    # Rows of one label stay together, or a query for that label would find only some.
    doubted = {labels[at] for at in likely - proven if at in labels}
    proven = {at for at in proven if labels.get(at) not in doubted}
    return Totals(proven, (likely - proven) | (unnamed - by_chance), by_chance)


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
