"""A table that can be queried: typed columns, rows as plain CSV, and what a model must know of them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, zip_longest
from typing import Any, NamedTuple

from knowledge.queries.columns import Typed, typed

SAMPLE_ROWS = 3
SAMPLE_CHARACTERS = 40
NAME_CHARACTERS = 120


class Column(NamedTuple):
    name: str
    type: str
    unit: str
    note: str


@dataclass(frozen=True)
class Shape:
    """All of a table but its rows."""

    columns: list[Column]
    rows: int
    sample: list[str]  # Its first rows and its last.
    warnings: list[str] = field(default_factory=list)  # What could make a sum or a count wrong. Given with each result.
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Shape":
        return replace(cls(**data), columns=[Column(*column) for column in data["columns"]])

    def describe(self) -> str:
        columns = (
            f"{quoted(name)} {kind}" + (f" in {unit}" if unit else "") + (f" ({note})" if note else "")
            for name, kind, unit, note in self.columns
        )
        return "\n".join([", ".join(columns), *self.warnings, *self.remarks, *self.sample])


def tabulate(
    names: Sequence[str], rows: Sequence[Sequence[str]], decimal_sign: str = ".", known: Sequence[Typed] = ()
) -> tuple[Shape, str]:
    """With its rows as CSV. `decimal_sign` is the likely one, if there is one. Other columns' evidence comes first.

    `known` has the type of every column, if none is to be guessed.
    """
    cells = [column[1:] for column in zip_longest(names, *rows, fillvalue="")]
    kinds = list(known) or [typed(column) for column in cells]
    proven = {kind.decimal_sign for kind in kinds} - {""}
    if sign := decimal_sign if not proven else min(proven) if len(proven) == 1 else "":
        kinds = [typed(column, sign) if kind.is_ambiguous else kind for column, kind in zip(cells, kinds, strict=True)]
    values = [
        list(map(kind.values.get, column, column)) if kind.values else column
        for column, kind in zip(cells, kinds, strict=True)
    ]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(zip(*values, strict=True))

    given = [*names, *[""] * (len(cells) - len(names))]
    wanted = (name[:NAME_CHARACTERS] or f"column{number}" for number, name in enumerate(given, 1))
    named = zip(distinct(wanted, taken={"rowid"}), kinds, strict=True)
    columns = [Column(name, kind.type, kind.unit, kind.note) for name, kind in named]
    shown = dict.fromkeys([*range(min(len(rows), SAMPLE_ROWS)), *range(len(rows))[-1:]])
    sample = [f"rowid {at}: {as_row(_short(column[at]) for column in values)}" for at in shown]
    return Shape(columns, len(rows), sample), text.getvalue()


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
