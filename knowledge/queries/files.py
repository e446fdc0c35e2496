"""Finds the tables of a CSV or XLSX file. It runs in a process of its own."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby, zip_longest

from knowledge.queries.columns import some_of
from knowledge.queries.tables import Shape, as_row, distinct, slug, tabulate
from knowledge.queries.totals import labelled_as_totals, proven_totals
from knowledge.readers.delimited import csv_rows, dialect
from knowledge.readers.layout.header import SAMPLE_ROWS, Row, has_values, header_of, is_aside, kind_of, width_of
from knowledge.readers.office.package import Package
from knowledge.readers.office.sheets import Sheet, sheets_of
from knowledge.readers.text import with_plain_lines

HIDDEN = "hidden_row"
TOTALS = "__totals"

Found = dict[str, tuple[Shape, str]]  # A table and any rows of totals, by what each adds to its name.


def tables_as_json(data: bytes, format: str, encoding: str) -> str:
    """For each table, what its name adds to the file's, its shape and its rows."""
    if format == "csv":
        text = with_plain_lines(data.decode(encoding, "replace").removeprefix("\ufeff"))
        rows = list(csv_rows(text))
        # Semicolons and tabs are used with either decimal sign.
        sheets = {"": _tables(rows, rows, "." if dialect(text)[0] == "," else "")}
    else:
        book = [sheet for sheet in sheets_of(Package(data)) if any(map(any, sheet.rows))]
        names = distinct(f"__{slug(sheet.title)}" for sheet in book) if len(book) > 1 else [""]
        sheets = dict(zip(names, map(_of_sheet, book), strict=False))
    tables = [
        {"suffix": name + (f"__{number}" if number > 1 else "") + part, "shape": asdict(shape), "rows": rows}
        for name, found in sheets.items()
        for number, table in enumerate(sorted(found, key=lambda table: -table[""][0].rows), 1)
        for part, (shape, rows) in table.items()
    ]
    return json.dumps(tables)


def _of_sheet(sheet: Sheet) -> list[Found]:
    def bare(text: str, value: object) -> str:
        return "" if value is None else re.sub(r"[ ;/]*\[note: .*", "", text)

    cells = [list(map(bare, texts, values)) for texts, values in zip(sheet.rows, sheet.values, strict=True)]
    tables = _tables(sheet.rows, cells, ".", sheet.hidden_rows | sheet.filtered_rows, sheet.hidden_columns)
    hidden = ["This whole sheet is hidden in its file."] if sheet.is_hidden else []
    return [
        {part: (replace(shape, warnings=hidden + shape.warnings), rows) for part, (shape, rows) in table.items()}
        for table in tables
    ]


def _tables(
    seen: Sequence[Row],
    cells: Sequence[Row],
    decimal_sign: str,
    hidden_rows: Collection[int] = (),
    hidden_columns: Collection[int] = (),
) -> list[Found]:
    """Names come from what is `seen`, where a merged cell repeats, and values from `cells`, where it counts once."""
    if edge := _edge_between_tables(seen):
        shifted = [at - edge for at in hidden_columns if at >= edge]
        left = _tables(
            [row[:edge] for row in seen], [row[:edge] for row in cells], decimal_sign, hidden_rows, hidden_columns
        )
        return left + _tables(
            [row[edge:] for row in seen], [row[edge:] for row in cells], decimal_sign, hidden_rows, shifted
        )
    found = []
    for places in _parted(seen):
        names, start, remarks = _head([seen[at] for at in places[: SAMPLE_ROWS + 1]])
        places = places[start:]
        rows = [cells[at] for at in places]
        width = max(map(width_of, [names, *rows]))
        labelled = labelled_as_totals(rows)
        totals = proven_totals(rows, labelled, decimal_sign)
        warnings = _warnings(names, rows, [label for at, label in labelled.items() if at not in totals])
        names = _padded(names, width)
        if unseen := sum(at in hidden_rows for at in places):
            flags = (str(int(at in hidden_rows)) for at in places)
            rows = [[*_padded(row, width), flag] for row, flag in zip(rows, flags, strict=True)]
            names.append(HIDDEN)
            warnings.append(f"The file hides or filters out {unseen:,} of its rows. They are here, with {HIDDEN} = 1.")
        else:
            rows = [row[:width] if len(row) > width else row for row in rows]
        if totals:
            warnings.append(f"Its rows of totals are left out. They are in the table whose name adds {TOTALS}.")
        shape, text = tabulate(names, [row for at, row in enumerate(rows) if at not in totals], decimal_sign)
        if columns := [shape.columns[at].name for at in sorted(hidden_columns) if at < width]:
            remarks.append(f"The file hides the columns {', '.join(columns)}.")
        found.append({"": (replace(shape, warnings=warnings, remarks=remarks), text)})
        if totals:
            found[-1][TOTALS] = tabulate(names, [rows[at] for at in sorted(totals)], decimal_sign)
    return found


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


def _padded(row: Row, width: int) -> list[str]:
    return [*row[:width], *[""] * (width - len(row))]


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
    above = " / ".join(as_row(filter(None, row)) for row in rows[:first])[:300]
    remarks = [f"Above it stands: {above}"] if above else []
    return (
        names,
        end,
        [*remarks, *([f"One row was taken for its names. {doubt}"] if doubt and end - first == 1 else [])],
    )


def _joined(upper: Row, lower: Row) -> Row:
    """A group's name holds until the next."""
    groups: list[str] = []
    for cell in upper:
        groups.append(cell or (groups[-1] if groups else ""))
    return [" ".join(dict.fromkeys(filter(None, pair))) for pair in zip_longest(groups, lower, fillvalue="")]


def _warnings(names: Row, rows: Sequence[Row], totals: list[str]) -> list[str]:
    asides = [row[0] for row in rows if len(names) > 2 and any(row) and is_aside(row, names)]
    kinds = {"may be totals of other rows": totals, "hold nothing else, as a heading or a note does": asides}
    return [f"Rows labelled {some_of(list(dict.fromkeys(labels)))} {what}." for what, labels in kinds.items() if labels]
