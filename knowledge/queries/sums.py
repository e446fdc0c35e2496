"""The arithmetic of totals. It tests the rows that look like one, and finds others by weighing sums against chance.

Evidence is counted in bits, each of which halves the odds of chance. Among many rows some add up by chance, so a lone
sum needs many digits that agree. Subtotals follow one another with no row between their groups, so a chain needs few.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from math import log2
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from knowledge.queries.columns import Typed

MOST_ROUNDING = 0.02  # Of a total. Small whole numbers would otherwise agree with almost any.
MOST_PLACES = 6  # Further digits are often a float's noise.
MOST_COLUMNS = 16
USUAL = 0.25  # Of a column's rows. A number that more of them have follows itself by chance.
MOST_LEVELS = 5  # Of totals that hold other totals.
# In bits.
BEYOND_CHANCE = 5
EACH_SUM = 1  # Against it.
OTHER_FIGURE = 1.5  # Against it, for each that is no sum. It may be a rate or a year.
LEFT_EMPTY = 2  # For it, if it lacks a cell that the rows which it sums have.
OPEN_END = 2  # At most, against a chain that stops before the table does.
NEXT_GROUP = (0, 2, 3)  # Against it, by how many rows stand between its group and the last, such as a total of totals.


class _Column:
    """In units of the largest step that its numbers share."""

    def __init__(self, whole: np.ndarray) -> None:
        self.numbers = whole // max(np.gcd.reduce(whole), 1)
        self.sums = np.append(0, self.numbers.cumsum(dtype=float))
        self.sizes = np.append(0, abs(self.numbers).cumsum(dtype=float))
        self.filled = np.append(0, (self.numbers != 0).cumsum())
        _, kinds, alike = np.unique(abs(self.numbers), return_inverse=True, return_counts=True)
        as_large = alike[::-1].cumsum()[::-1][kinds]
        self.rarity = np.log2(len(whole) / as_large)  # Of so large a number.
        self.repeated = (alike[kinds] - 1) / as_large
        self.is_usual = alike[kinds] - 2 > USUAL * len(whole)
        # With both signs, a running sum passes the same value again and again.
        self.passes = min(self.sizes[-1] / max(abs(self.sums[-1]), 1), len(whole) ** 0.5)

    def spans(self) -> np.ndarray:
        """Where each group would begin and where its sum stands, for the rows that may be sums in this column."""
        order, ends = self.sums.argsort(kind="stable"), np.flatnonzero(self.numbers)
        nearest = self.sums[order].searchsorted(self.sums[ends] - self.numbers[ends])
        starts = order[np.append(nearest - 1, nearest).clip(0, len(order) - 1)]
        spans = np.stack([starts, np.tile(ends, 2)])
        spans = spans[:, spans[0] < spans[1]]
        return spans[:, self.adds_up(*spans)]

    def adds_up(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        count = self.filled[ends] - self.filled[starts]
        return _agree(self.numbers[ends], self.sums[ends] - self.sums[starts], count)

    def bits(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Few for round or small numbers, and for a value that the column often has. None for a copy of one part."""
        count, total = self.filled[ends] - self.filled[starts], self.numbers[ends]
        step = np.gcd(total, np.gcd(self.numbers[starts], self.numbers[ends - 1]))
        window = np.maximum(step, 2 * abs(self.sums[ends] - self.sums[starts] - total) + 1)
        hit = self.passes * window * count / np.maximum(self.sizes[ends] - self.sizes[starts], 1)
        chance = np.where(count > 1, np.maximum(hit, self.repeated[ends]).clip(0, 1), 1)
        return np.where(self.adds_up(starts, ends), -np.log2(chance), -OTHER_FIGURE)


class _Chain(NamedTuple):
    """By its last group."""

    bits: float
    start: int = -1
    end: int = -1
    before: "_Chain | None" = None


def figures_of(column: Sequence[str], kind: Typed) -> np.ndarray:
    """As whole numbers of its last decimal place. An empty cell is 0."""
    numbers = np.array([float(cell or 0) for cell in kind.given(column)]) * 10 ** min(kind.places, MOST_PLACES)
    return numbers.clip(-(2**53), 2**53).round().astype(np.int64)


def adding_up(totals: Collection[int], figures: Sequence[np.ndarray]) -> set[int]:
    """Those that are sums of the other rows. Most of a row's figures must be, since a total may hold a rate."""
    at, votes = np.array(sorted(totals), int), np.zeros(len(totals))
    for column in figures if totals else ():
        is_part = ~np.isin(np.arange(len(column)), at)
        sums, counts = (np.append(0, each.cumsum(dtype=float)) for each in (column * is_part, is_part))
        # Of the rows since the last total, of all above, of all the others, or of those that stand under it.
        first, end = np.zeros_like(at), np.full_like(at, len(column))
        spans = [(np.append(0, at[:-1]), at), (first, at), (first, end), (at, np.append(at[1:], len(column)))]
        step = np.max([10**power * (column[at] % 10**power == 0) for power in range(12)], axis=0)
        agrees = [_agree(column[at], sums[b] - sums[a], counts[b] - counts[a], step) for a, b in spans]
        votes += np.where(np.any(agrees, axis=0), 1, -1) * (column[at] != 0)
    return set(at[votes > 0].tolist())


def _agree(totals: np.ndarray, sums: np.ndarray, counts: np.ndarray, step: np.ndarray | int = 1) -> np.ndarray:
    """But for the rounding of each part, and of the total to its own `step`."""
    rounding = np.minimum((counts > 1) * (counts + step) / 2, MOST_ROUNDING * abs(totals))
    return abs(totals - sums) <= rounding


def sums_among(
    table: Sequence[Sequence[str]], figures: Sequence[np.ndarray], but: Collection[int]
) -> tuple[set[int], bool]:
    """The rows that are sums of those beside them, and whether that is beyond chance."""
    found, evidence, figures = set[int](), 0.0, _independent(figures[:MOST_COLUMNS])
    cells = np.array([len(row) - row.count("") for row in table])
    rows = np.setdiff1d(np.flatnonzero(np.any(figures, axis=0)), list(but), assume_unique=True)
    part_of = np.arange(len(cells))  # Each row's total, or else the row itself.
    for _ in range(MOST_LEVELS):
        if len(rows) < 3:
            break
        # A total stands under its parts, or above them.
        chains = ((_best_chain(_groups(figures, cells, part_of, way), len(way)), way) for way in (rows, rows[::-1]))
        chain, way = max(chains, key=lambda pair: pair[0].bits)
        # What has been found lends its weight to a total of all, and to no other row.
        if not chain.before or (found and chain.bits < BEYOND_CHANCE and chain.end < len(way) - 1):
            break
        evidence += chain.bits
        while chain.before:
            part_of[way[chain.start : chain.end]] = way[chain.end]
            found.add(int(way[chain.end]))
            chain = chain.before
        rows = np.setdiff1d(rows, list(found), assume_unique=True)
    return found, evidence >= BEYOND_CHANCE


def _groups(
    figures: Sequence[np.ndarray], cells: np.ndarray, part_of: np.ndarray, rows: np.ndarray
) -> Iterable[tuple[int, int, float]]:
    """Where each begins, where its sum stands under it, and the evidence."""
    columns, cells, part_of = [_Column(column[rows]) for column in figures], cells[rows], part_of[rows]
    spans = np.concatenate([column.spans() for column in columns], axis=1)
    # A total that adds up with a row among its parts proves that row to be no sum of the others.
    spans = spans[:, part_of[spans[0]] != part_of[spans[1]]]
    ends, starts = np.divmod(np.unique(spans[1] * len(rows) + spans[0]), len(rows))
    bits = np.sum([column.bits(starts, ends) * (column.numbers[ends] != 0) for column in columns], axis=0)
    # Once, since a row that is large in one column is large in most.
    rarity = np.max([column.rarity[ends] * column.adds_up(starts, ends) for column in columns], axis=0)
    lacks_a_cell = cells[ends] < np.minimum(cells[starts], cells[ends - 1])
    # A group of one row proves nothing, but it may stand in a chain.
    bits += (ends - starts > 1) * (rarity + LEFT_EMPTY * lacks_a_cell - EACH_SUM)
    is_usual = np.all([column.is_usual[ends] for column in columns], axis=0)
    starts, ends, bits, is_usual = (each[bits > -1] for each in (starts, ends, bits, is_usual))
    kept = ~np.where(ends - starts > 1, _in_a_series(starts, ends, len(rows)), is_usual)
    return zip(*(each[kept].tolist() for each in (starts, ends, bits)), strict=True)


def _in_a_series(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    """Three rows running that each sum all above them, or as many as the last did, just grow so: 1, 2, 3, 5, 8."""
    places, found = ends * count + starts, np.zeros(len(ends), bool)
    for step in (count, count + 1):
        middles = places[np.isin(places - step, places) & np.isin(places + step, places)]
        found |= np.isin(places, [middles - step, middles, middles + step])
    return found


def _independent(figures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A column that is a multiple of another, as a tax is, adds up wherever that does, and so adds no evidence."""
    kept = list[np.ndarray]()
    for column in figures:
        size = abs(column).sum(dtype=float)
        if size and all(abs(column - other * (size / abs(other).sum(dtype=float))).max() > 1 for other in kept):
            kept.append(column)
    return kept


def _best_chain(groups: Iterable[tuple[int, int, float]], count: int) -> _Chain:
    """Of groups that do not overlap, which are given in the order of their ends."""
    anywhere = log2(count) + 2  # Against a group that follows no other.
    ending, bests = {-1: _Chain(0)}, [_Chain(0)]
    for start, end, bits in groups:
        before, cost = bests[bisect_left(bests, start, key=attrgetter("end")) - 1], anywhere
        for gap, price in enumerate(NEXT_GROUP):
            if (near := ending.get(start - 1 - gap)) and near.bits - price > before.bits - cost:
                before, cost = near, price
        chain = _Chain(before.bits - cost + bits, start, end, before)
        if end not in ending or chain.bits > ending[end].bits:
            ending[end] = chain
        closed = chain.bits - min(count - 1 - end, OPEN_END)
        if closed > bests[-1].bits:
            bests.append(_Chain(closed, start, end, before))
    return bests[-1]
