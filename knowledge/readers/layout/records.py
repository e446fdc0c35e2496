"""Writes a sheet of rows as text. Each row names its columns, so that it can be found and quoted alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, repeat, takewhile

from knowledge.readers.layout.blocks import listed
from knowledge.readers.layout.grids import is_figure

SAMPLE_ROWS = 50
# Not what people write for a missing number.
_is_name = re.compile(r"(?!\W*(?:n\W?[ad]|nan|none|null|tb[acd]|unknown)?\W*$)", re.IGNORECASE).match
_has_digit_or_address = re.compile(r"\d|\w@\w|://").search

Row = Sequence[str]


class Doubts:
    """Where a value may have come to stand under the wrong name."""

    def __init__(self) -> None:
        self.header: Row = ()  # The first that nothing tells from the rows under it.
        self.long_rows: list[int] = []

    def warnings(self) -> list[str]:
        names, records = "; ".join(filter(None, self.header))[:80], listed("record", self.long_rows)
        warnings = [
            (names, f"“{names}” was taken for the names of columns. If it is data, add a row of names above it."),
            (self.long_rows, f"There are more cells than column names in {records}, so values may be misplaced."),
        ]
        return [warning for holds, warning in warnings if holds]


def named_rows(rows: Iterable[Row], doubts: Doubts) -> Iterator[str]:
    """Each row's line. After an empty row a new table may begin."""
    for number, (line, is_long) in enumerate(_named_rows(rows, doubts), 1):
        if is_long:
            doubts.long_rows.append(number)
        yield line


def _named_rows(rows: Iterable[Row], doubts: Doubts) -> Iterator[tuple[str, bool]]:
    header: Row = ()
    ahead = iter(rows)
    while first := next((row for row in ahead if any(row)), None):
        rest = takewhile(any, ahead)
        sample = _with_groups([first, *islice(rest, SAMPLE_ROWS)])
        top = _header_position(sample, header)
        # Above the first table, a row alone may be a header with an empty row under it.
        if top is None and not header and len(sample) == 1 and _is_wide_header(first):
            below = next((row for row in ahead if any(row)), None)
            ahead = chain([below] if below else [], ahead)
            if below and _width(below) <= len(first) and not _is_data(first, below) and any(map(is_figure, below)):
                header = first
                continue
        if top is None and not header and len(sample) > 1:
            yield from ((line, False) for line in _unnamed_rows(sample, rest))
            continue
        if top is not None and not _stands_out(sample[top], sample[top + 1 :]):
            doubts.header = doubts.header or sample[top]
        for index, row in enumerate(chain(sample, rest)):
            if index == top:
                header = row
                continue
            names = () if top is not None and index < top else header
            named = zip(chain(names, repeat("")), row, strict=False)
            line = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
            yield line, bool(names) and any(row[len(names) :])


def _with_groups(sample: list[Row]) -> list[Row]:
    """A merged cell above names that repeat is saved as one filled cell and some empty ones. It joins those names."""
    for index, (upper, lower) in enumerate(pairwise(sample[:4])):
        names = list(filter(None, lower))
        if any(map(is_figure, (*upper, *lower))):
            break
        if len(upper) == len(lower) and 1 < sum(map(bool, upper)) < len(names) > len(set(names)):
            group = ""
            groups = [group := cell or group for cell in upper]
            joined = [f"{above} {name}".strip() for above, name in zip(groups, lower, strict=True)]
            if len(set(joined)) == len(joined) and any(map(is_figure, chain(*sample))):
                return [*sample[:index], joined, *sample[index + 2 :]]
    return sample


def _unnamed_rows(sample: list[Row], rest: Iterable[Row]) -> Iterator[str]:
    """With no names, only its place says which column a value is in. So an empty cell keeps its place."""
    used = {index for row in sample for index, cell in enumerate(row) if cell}
    for row in chain(sample, rest):
        yield "; ".join(cell for index, cell in enumerate(row[: _width(row)]) if cell or index in used)


def _header_position(sample: list[Row], header: Row) -> int | None:
    # Titles and notes above the header fill few cells. A header often leaves its first one empty.
    filled = [1 + sum(map(bool, row[1:])) for row in sample]
    top = next(index for index, count in enumerate(filled) if count > max(filled) / 2)
    # Comments may have as many commas as the names under them. Without such names, the last comment is the header.
    after = next((index for index, row in enumerate(sample) if not row[0].startswith("# ")), 0)
    if after > top and _is_wide_header(sample[after]) and _stands_out(sample[after], sample[after + 1 :]):
        top = after
    if len(sample) <= top + 1 or _is_data(sample[top], sample[top + 1]):
        return None
    if not _stands_out(sample[top], below := sample[top + 1 :]) and _is_like(sample[top], below):
        return None
    # One column of sentences has no name.
    if max(filled) == 1 and (len(sample[top][0]) > 60 or (sample[top][0].endswith(".") and " " in sample[top][0])):
        return None
    names_figures = any(
        _is_name(name) and is_figure(cell) for name, cell in zip(sample[top], sample[top + 1], strict=False)
    )
    is_other_shape = _columns(sample[top:]) - _columns([header]) and not any(map(is_figure, sample[top]))
    return top if not any(header[1:]) or names_figures or is_other_shape else None


def _stands_out(row: Row, below: list[Row]) -> bool:
    """It leaves its first cell empty, or has a word or a year on top of figures, dates or addresses."""
    pairs = (pair for other in below[:5] for pair in zip(row, other, strict=False))
    return not row[0] or any(
        name and _is_name(name) and (is_figure(cell) if _has_digit_or_address(name) else _has_digit_or_address(cell))
        for name, cell in pairs
    )


def _is_like(row: Row, below: list[Row]) -> bool:
    """One of its cells comes again in its column, or is a date or an address as the one under it is."""

    def shape(cell: str) -> str:
        return "@" if "@" in cell else "/" if "://" in cell else re.sub(r"\d+", "0", cell)

    pairs = (pair for other in below if other != row for pair in zip(row, other, strict=False))
    return any(cell and shape(cell) == shape(under) != "0" for cell, under in pairs)


def _columns(rows: Iterable[Row]) -> set[int]:
    return {index for row in rows for index, cell in enumerate(row) if cell and index}


def _width(row: Row) -> int:
    return max(_columns([row]), default=0) + 1


def _is_wide_header(row: Row) -> bool:
    return bool(_columns([row])) and not any(map(is_figure, row))


def _is_data(row: Row, below: Row) -> bool:
    """A row with a number on top of a number is data, unless it is a year that names a column."""
    return any(is_figure(cell) and is_figure(under) for cell, under in zip(row, below, strict=False))
