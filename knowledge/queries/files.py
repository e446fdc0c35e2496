"""Finds the tables of a CSV or XLSX file. It runs in a process of its own."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

from knowledge.queries.columns import TEXT, some_of, typed, typed_together
from knowledge.queries.tables import MAYBE_TOTAL, Shape, as_row, columns_of, distinct, slug, tabulate
from knowledge.queries.totals import is_called_total, totals_among
from knowledge.readers.delimited import csv_rows, dialect
from knowledge.readers.layout.header import SAMPLE_ROWS, Row, has_values, header_of, is_aside, kind_of, width_of
from knowledge.readers.office.package import Package
from knowledge.readers.text import with_plain_lines

if TYPE_CHECKING:
    from knowledge.readers.office.sheets import Sheet

HIDDEN = "hidden_row"
TOTALS = "__totals"

_Parts = dict[str, tuple[Shape, str]]  # A table and any rows of totals, by what each adds to its name.


@dataclass(frozen=True)
class _Grid:
    seen: Sequence[Row]  # For names. A merged cell repeats,
    cells: Sequence[Row]  # and for values it counts once.
    decimal_sign: str
    hidden_rows: Collection[int] = ()
    filtered_rows: Collection[int] = ()
    aggregates: Collection[tuple[int, int]] = ()
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def part(self, columns: slice) -> "_Grid":
        start, end, _ = columns.indices(max(map(len, self.seen)))
        return replace(
            self,
            seen=[row[columns] for row in self.seen],
            cells=[row[columns] for row in self.cells],
            aggregates=[(row, column - start) for row, column in self.aggregates if start <= column < end],
        )


def tables_as_json(data: bytes, format: str, encoding: str) -> str:
    """For each table, what its name adds to the file's, its shape and its rows."""
    if format == "csv":
        text = with_plain_lines(data.decode(encoding, "replace").removeprefix("\ufeff"))
        rows = list(csv_rows(text))
        # Semicolons and tabs are used with either decimal sign.
        grids = {"": _Grid(rows, rows, "." if dialect(text)[0] == "," else "")}
    else:
        from knowledge.readers.office.sheets import sheets_of  # openpyxl is slow to import.

        book = [sheet for sheet in sheets_of(Package(data)) if not sheet.is_hidden and any(map(any, sheet.rows))]
        names = distinct(f"__{slug(sheet.title)}" for sheet in book) if len(book) > 1 else [""]
        grids = dict(zip(names, map(_grid_of, book), strict=False))
    tables = [
        {"suffix": name + (f"__{number}" if number > 1 else "") + part, "shape": asdict(shape), "rows": rows}
        for name, grid in grids.items()
        for number, table in enumerate(sorted(_tables(grid), key=lambda table: -table[""][0].rows), 1)
        for part, (shape, rows) in table.items()
    ]
    return json.dumps(tables)


def _grid_of(sheet: "Sheet") -> _Grid:
    """A hidden row's figures count, as in the sheet's own sums. Its words stay as hidden as they are in the text."""
    shown = {cell for row in sheet.seen_rows() for cell in row}
    masks: dict[str, str] = {}

    def masked(cell: str) -> str:
        if cell in shown or kind_of(cell) == "missing" or typed([cell], ".").type != TEXT:
            return cell
        return masks.setdefault(cell, f"[hidden {len(masks) + 1}]" + (" total" if is_called_total(cell) else ""))

    seen, cells = [], []
    for at, (texts, values) in enumerate(zip(sheet.rows, sheet.values, strict=True)):
        bare = ["" if value is None else text for text, value in zip(texts, values, strict=True)]
        if at in sheet.hidden_rows:
            texts = bare = list(map(masked, bare))
        seen.append(texts)
        cells.append(bare)
    remarks = [f"The file hides {sheet.hidden_columns:,} more of its columns."] if sheet.hidden_columns else []
    unsaved = f"No result is saved for the formulas in {some_of(sheet.uncalculated)}, so those cells are NULL."
    warnings = [unsaved] if sheet.uncalculated else []
    return _Grid(seen, cells, ".", sheet.hidden_rows, sheet.filtered_rows, sheet.aggregates, warnings, remarks)


def _tables(grid: _Grid) -> list[_Parts]:
    if edge := _edge_between_tables(grid.seen):
        return _tables(grid.part(slice(edge))) + _tables(grid.part(slice(edge, None)))
    return [_table(grid, places) for places in _parted(grid.seen)]


def _table(grid: _Grid, places: list[int]) -> _Parts:
    top = [at for at in places if at not in grid.hidden_rows][: SAMPLE_ROWS + 1]
    names, start, remarks = _head([grid.seen[at] for at in top])
    if start:
        places = places[places.index(top[start - 1]) + 1 :]
    rows = [grid.cells[at] for at in places]
    columns = columns_of(rows, max([len(names), 1, *map(len, rows)]))
    while len(columns) > max(width_of(names), 1) and not any(columns[-1]):
        columns.pop()
    kinds, decimal_sign = typed_together(columns, grid.decimal_sign)
    computed = {row for row, _ in grid.aggregates}
    totals = totals_among(rows, columns, kinds, [index for index, at in enumerate(places) if at in computed])
    warnings, maybe_totals = grid.warnings + _asides(names, rows), ""
    names = [*names[: len(columns)], *[""] * (len(columns) - len(names))]

    def add_flag(name: str, flagged: Collection[int]) -> None:
        names.append(name)
        columns.append(["1" if index in flagged else "0" for index in range(len(rows))])
        kinds.append(typed(columns[-1]))

    if unseen := {index for index, at in enumerate(places) if at in grid.hidden_rows or at in grid.filtered_rows}:
        add_flag(HIDDEN, unseen)
        warnings.append(f"The file hides or filters out {len(unseen):,} of its rows. They count, with {HIDDEN} = 1.")
        if any(places[index] in grid.hidden_rows for index in unseen):
            warnings.append("A text that stands only in hidden rows reads as “[hidden 1]” and so on.")
    if totals.possible:
        add_flag(MAYBE_TOTAL, totals.possible)
        maybe_totals = f"{_named(rows, totals.possible)} may be totals of others, and have {MAYBE_TOTAL} = 1."
    if totals.perhaps_by_chance:
        warnings.append(
            f"{_named(rows, totals.perhaps_by_chance)} equal the sum of the rows beside them, perhaps by chance. "
            "They count like any other, so a sum must leave them out if they are totals."
        )

    def tabulated(indexes: Sequence[int]) -> tuple[Shape, str]:
        """Typed anew, since the label of a total may have kept a column text."""
        cells = [[column[index] for index in indexes] for column in columns]
        return tabulate(names, cells, typed_together(cells, decimal_sign)[0])

    found: _Parts = {}
    if totals.proven:
        warnings.append(f"Its rows of totals are left out. They are in the table whose name adds {TOTALS}.")
        shape, text = tabulated([index for index in range(len(rows)) if index not in totals.proven])
        found[TOTALS] = tabulated(sorted(totals.proven))
    else:
        shape, text = tabulate(names, columns, kinds)
    shape = replace(shape, warnings=warnings, remarks=remarks + grid.remarks, maybe_totals=maybe_totals)
    return {"": (shape, text)} | found


def _named(rows: Sequence[Row], indexes: Collection[int]) -> str:
    starts = dict.fromkeys(as_row([cell for cell in rows[at] if cell][:2]) for at in sorted(indexes))
    return f"Rows that begin {some_of(list(starts))}"


def _edge_between_tables(rows: Sequence[Row]) -> int:
    """The first column of a table that stands to the right of another, or 0.

    An empty column may only space out one table, whose rows must then stay whole.
    """
    top = rows[:SAMPLE_ROWS]
    # A title may run across both.
    is_used = [any(column) for column in zip_longest(*(row for row in top if len(set(row) - {""}) > 1))]
    for edge in range(1, len(is_used) - 1):
        if is_used[edge - 1] or not (is_used[edge] and is_used[edge + 1]) or sum(is_used[:edge]) < 2:
            continue
        left, right = header_of(row[:edge] for row in top), header_of(row[edge:] for row in top)
        if left.position is None or right.position is None or not right.names[0]:
            continue
        below = [row for row in rows[right.position + 1 :] if any(row[edge:])]
        has_labels = all(row[edge] for row in below) and any(kind_of(row[edge]) != "number" for row in below)
        has_own_rows = any(any(row[: edge - 1]) != any(row[edge:]) for row in rows[left.position :])
        is_apart = left.position != right.position or right.names[0] == next(filter(None, left.names), "")
        if has_labels and (is_apart or has_own_rows) and any(has_values(row[edge + 1 :]) for row in below):
            return edge
    return 0


def _parted(rows: Sequence[Row]) -> Iterator[list[int]]:
    """The places of each table's rows. Another begins only after an empty row or a title, with names above values."""
    table: list[int] = []
    titles: list[int] = []  # They belong to whichever table goes on below them.
    for is_wide, run in groupby(range(len(rows)), lambda at: any(rows[at][1:])):
        block = [at for at in run if any(rows[at])]
        if not is_wide:
            titles = block
            continue
        if table and _begins_a_table([rows[at] for at in block[:SAMPLE_ROWS]]):
            yield table
            table = []
        table += titles + block
        titles = []
    if table or titles:
        yield table + titles


def _begins_a_table(rows: list[Row]) -> bool:
    index, names, _ = header_of(rows)
    if index is None:
        return False
    pairs = (pair for row in rows[index + 1 : index + 4] for pair in zip(names, row, strict=False))
    return any(kind_of(name) in ("words", "year") and has_values([cell]) for name, cell in pairs)


def _head(rows: list[Row]) -> tuple[Row, int, list[str]]:
    """The names of the columns, where the values begin, and remarks."""
    index, names, doubt = header_of(rows)
    if index is None or (len(names) == 2 and names[0].endswith(":")):
        return (), 0, ["No row names its columns."]
    first, end = index, index + 1
    if rows[end:] and all(width_of(row) > len(rows[index]) for row in rows[end:]):
        return (), end, [f"Its first row has fewer names than it has columns: {as_row(names)}"]
    # Names that repeat are told apart by a row of groups above them, or are groups themselves.
    while len(set(names)) < len(names) or not all(names[1:]):
        if first and sum(map(bool, rows[first - 1])) > 1:
            first -= 1
            names = _joined(rows[first], names)
        elif end + 1 < len(rows) and not has_values(rows[end]) and any(map(has_values, rows[end + 1 : end + 3])):
            names, end = _joined(names, rows[end]), end + 1
        else:
            break
    if rows[end + 1 :] and _gives_units(rows[end], rows[end + 1 :]):
        names, end = [f"{name} {unit}".strip() for name, unit in zip_longest(names, rows[end], fillvalue="")], end + 1
    above = " / ".join(as_row(filter(None, row)) for row in rows[:first])[:300]
    remarks = [f"Above it stands: {above}"] if above else []
    if doubt and end - first == 1:
        remarks.append(f"One row was taken for its names. {doubt}")
    return names, end, remarks


def _gives_units(row: Row, below: list[Row]) -> bool:
    """It has no label and no value, and some of its words stand above figures."""
    if row[0] or has_values(row) or not all(any(other[:1]) for other in below):
        return False
    return any(kind_of(unit) == "words" and has_values([cell]) for unit, cell in zip(row, below[0], strict=False))


def _joined(upper: Row, lower: Row) -> Row:
    """A group's name holds until the next."""
    groups: list[str] = []
    for cell in upper:
        groups.append(cell or (groups[-1] if groups else ""))
    return [" ".join(dict.fromkeys(filter(None, pair))) for pair in zip_longest(groups, lower, fillvalue="")]


def _asides(names: Row, rows: Sequence[Row]) -> list[str]:
    labels = dict.fromkeys(row[0] for row in rows if len(names) > 2 and is_aside(row, names) and any(row))
    return [f"Rows labelled {some_of(list(labels))} hold nothing else, as a heading or a note does."] if labels else []
