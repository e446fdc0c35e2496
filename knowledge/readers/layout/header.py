"""Finds the row that names a sheet's columns, and says whether that is beyond doubt."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from statistics import mode
from typing import NamedTuple

SAMPLE_ROWS = 50
LONG_ROWS = "Some rows have more cells than there are names, so their values may stand under the wrong ones."

Row = Sequence[str]

_KIND = re.compile(
    r"""(?P<missing>[-–—.…?*\ ]*|\W*(?:n\W?[ad]|nan|none|null|tb[acd]|unknown)\W*)
    |(?P<year>(?:19|20)\d\d)
    |(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T]\d\d?:.*)?|\d+:\d\d(?:[:.]\d+)*(?:\ ?[ap]m)?)
    |(?P<number>\W{0,4}\d(?:[\d\W]|e[-+]?\d)*(?:\ [^\W\d]{1,3})?)
    |(?P<address>\S+(?:@|://)\S+)""",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR_LINE = re.compile(r"^(?:19|20)\d\d$", re.MULTILINE)
_AS_NINES = str.maketrans("012345678", "9" * 9)
_ROWS_AT_ONCE = 500
_VALUES = ("number", "date", "address")


class Header(NamedTuple):
    position: int | None  # Of the row that most likely names the columns. The data follows it.
    names: Row
    doubt: str  # Why the names may be wrong for some value. Empty if they are beyond doubt.


@lru_cache(4096)
def kind_of(cell: str) -> str:
    """“missing”, “year”, “date”, “number”, “address” or “words”."""
    found = _KIND.fullmatch(cell) if len(cell) < 200 else None
    return (found and found.lastgroup) or "words"


def is_value(cell: str) -> bool:
    """A year is none here, since years often name columns."""
    return kind_of(cell) in _VALUES


def has_values(row: Row) -> bool:
    return any(map(is_value, filter(None, row)))


def width_of(row: Row) -> int:
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


def is_aside(row: Row, names: Row) -> bool:
    """An empty row, or a heading or a note that stands alone at the left of a wider table."""
    return not any(row[1:] if len(names) > 1 else row)


def header_of(rows: Iterable[Row]) -> Header:
    rest = iter(rows)
    sample = list(islice(rest, SAMPLE_ROWS))
    # Titles and details above a table fill fewer cells than its names do.
    filled = [sum(map(bool, row[1:])) + any(row) for row in sample]
    if not any(filled):
        return Header(None, (), "It is empty.")
    full = next(index for index, count in enumerate(filled) if count > 2 * max(filled) / 3)
    wordy = [at for at in range(full + 1) if filled[at] > max(filled) / 2 and not has_values(sample[at])]
    if not wordy:
        return Header(None, (), "Its first full row holds values, so no row names its columns.")
    index = wordy[-1]
    names = sample[index][: max(map(width_of, sample[index:]))]
    above, below = sample[:index], sample[index + 1 :]
    return Header(index, names, _doubt_of_body(names, below, rest) or _doubt_of_names(above, names, below))


def _doubt_of_names(above: list[Row], names: Row, below: list[Row]) -> str:
    if any(width_of(row) > 1 for row in above):
        return "More than one row may name its columns."
    if not all(names[1:]) or len(set(names)) < len(names):
        return "Some columns have no name of their own."
    body = [row for row in below if not is_aside(row, names)]
    columns = [[row[at] for row in body if at < len(row)] for at in range(len(names))]
    stands_out = [_stands_out(name, cells) for name, cells in zip(names, columns, strict=True)]
    if not any(stands_out):
        return "Nothing tells its first row from the rows under it."
    are_labels = not any(stands_out[::2]) and all(len(set(cells)) == len(cells) for cells in columns[::2])
    if (are_labels and len(names) % 2 == 0) or any(name.endswith(":") for name in names):
        return "It may be a list of labels, each with its value beside it."
    return ""


def _stands_out(name: str, cells: list[str]) -> bool:
    """Words or a year on top of values, words on top of years, or a short name on top of sentences."""
    given = [cell for cell in cells if kind_of(cell) != "missing"]
    kinds, own = set(map(kind_of, given)), kind_of(name)
    if not given or own == "missing":
        return False
    if "words" in kinds:
        return len(name.split()) < 3 and all(len(cell.split()) > 4 for cell in given)
    return own not in kinds


def _doubt_of_body(names: Row, below: list[Row], rest: Iterable[Row]) -> str:
    """Another row of names, or another table, shows as a break in the rows or as a change in what a column holds."""
    usual = [_usual_kind([row[at] for row in below if at < len(row)]) for at in range(len(names))]
    typed = {at: kind for at, kind in enumerate(usual) if kind in (*_VALUES, "year")}
    has_begun = has_ended = False
    for is_break, run in groupby(chain(below, rest), lambda row: is_aside(row, names)):
        while rows := list(islice(run, _ROWS_AT_ONCE)):
            if any(any(row[len(names) :]) for row in rows if len(row) > len(names)):
                return LONG_ROWS
            if is_break:
                has_ended = has_begun
                continue
            if has_ended:
                return "Its rows go on after an empty row or a heading, where another table may begin."
            has_begun = True
            for at, kind in typed.items():
                if cell := _odd_cell([row for row in rows if at < len(row)], at, kind):
                    return f"The column “{names[at][:80]}” holds more than one kind of thing, such as “{cell[:80]}”."
    return ""


def _odd_cell(rows: list[Row], at: int, kind: str) -> str:
    cells = "\n".join([row[at] for row in rows])
    # Only a year's kind depends on which digits it has, so a long column has few shapes to tell apart.
    shapes = (cells if _YEAR_LINE.search(cells) else cells.translate(_AS_NINES)).split("\n")
    odd = {shape for shape in set(shapes) if kind_of(shape) not in (kind, "missing")}
    for row, shape in zip(rows, shapes, strict=True) if odd else ():
        # A number may look like a year, but a row of nothing else may name columns.
        if shape in odd and ({kind_of(shape), kind} != {"year", "number"} or not has_values(row)):
            return row[at]
    return ""


def _usual_kind(cells: list[str]) -> str:
    """On a tie the later wins, since names stand above values."""
    return mode([kind for kind in map(kind_of, reversed(cells)) if kind != "missing"] or ["missing"])
