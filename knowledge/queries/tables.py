"""A table that can be queried: typed columns, rows as plain CSV, and what a model must know of them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from operator import itemgetter
from typing import Any, NamedTuple

from knowledge.queries.columns import Typed

SAMPLE_ROWS = 3
SAMPLE_CHARACTERS = 40
NAME_CHARACTERS = 120
MAYBE_TOTAL = "maybe_total"


class TypedColumn(NamedTuple):
    name: str
    type: str
    unit: str
    note: str


@dataclass(frozen=True)
class Shape:
    """All of a table but its rows."""

    columns: list[TypedColumn]
    rows: int
    sample: list[str]  # Its first rows and its last.
    warnings: list[str] = field(default_factory=list)  # What could make a sum or a count wrong. Given with each result.
    remarks: list[str] = field(default_factory=list)
    maybe_totals: str = ""  # Which rows have MAYBE_TOTAL set. A query must then say whether they count.

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Shape":
        return replace(cls(**data), columns=[TypedColumn(*column) for column in data["columns"]])

    def describe(self) -> str:
        columns = (
            f"{quoted(name)} {kind}" + (f" in {unit}" if unit else "") + (f" ({note})" if note else "")
            for name, kind, unit, note in self.columns
        )
        return "\n".join(filter(None, [", ".join(columns), self.choice, *self.warnings, *self.remarks, *self.sample]))

    @property
    def choice(self) -> str:
        if not self.maybe_totals:
            return ""
        return (
            f"{self.maybe_totals} Each query must say whether they count: WHERE {MAYBE_TOTAL} = 0 leaves them out, "
            f"and WHERE {MAYBE_TOTAL} IN (0, 1) keeps them."
        )


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[list[str]]:
    full = [row if len(row) >= width else [*row, *[""] * (width - len(row))] for row in rows]
    return [list(map(itemgetter(at), full)) for at in range(width)]


def tabulate(names: Sequence[str], columns: Sequence[Sequence[str]], kinds: Sequence[Typed]) -> tuple[Shape, str]:
    """With its rows as CSV."""
    values = [kind.given(column) for column, kind in zip(columns, kinds, strict=True)]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(zip(*values, strict=True))

    wanted = (name[:NAME_CHARACTERS] or f"column{number}" for number, name in enumerate(names, 1))
    named = zip(distinct(wanted, taken={"rowid"}), kinds, strict=True)
    described = [TypedColumn(name, kind.type, kind.unit, kind.note) for name, kind in named]
    places = range(len(columns[0]))
    shown = dict.fromkeys([*places[:SAMPLE_ROWS], *places[-1:]])
    sample = [f"rowid {at}: {as_row(_short(column[at]) for column in values)}" for at in shown]
    return Shape(described, len(places), sample), text.getvalue()


def as_row(cells: Iterable[str]) -> str:
    return " | ".join(" ".join(cell.split()).replace("|", r"\|") or "NULL" for cell in cells)


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """SQL does not tell capitals from small letters."""
    seen, given = set(taken), []
    for name in names:
        options = chain([name], (f"{name}_{number}" for number in count(2)))
        given.append(next(option for option in options if option.lower() not in seen))
        seen.add(given[-1].lower())
    return given


def slug(title: str) -> str:
    """It never has two underscores in a row, which part a file's name from that of its sheet."""
    return "_".join(re.findall(r"[^\W_]+", title.lower())) or "sheet"


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _short(cell: str) -> str:
    return cell if len(cell) <= SAMPLE_CHARACTERS else f"{cell[:SAMPLE_CHARACTERS]}…"
