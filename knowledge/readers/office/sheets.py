"""Reads XLSX. Each sheet is a section, and its rows are written as those of a CSV file are."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.cell.text import InlineFont
from openpyxl.utils import column_index_from_string

from knowledge.readers.document import Document
from knowledge.readers.layout.blocks import Block, Omissions, assemble, one_line
from knowledge.readers.layout.header import header_of
from knowledge.readers.layout.records import sheet_text
from knowledge.readers.layout.runs import Mark, TextRun, in_font, joined, marks_of
from knowledge.readers.office.cell_formats import BUILT_IN, in_format, shown
from knowledge.readers.office.package import RELATION, Package

_UNCALCULATED = re.compile(
    rb'<c\b(?![^>]*t="str")(?:[^>]* r="(\w+)")?[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
# A cell whose formula sums up a range of its own column.
_AGGREGATE = re.compile(
    rb'<c r="([A-Z]+)(\d+)"[^>]*><f\b[^>]*>[^<]*?(?:SUM|AVERAGE|SUBTOTAL)\((?:\d+,)?\$?\1\$?\d+:\$?\1\$?\d+'
)
_CONTROL = re.compile(r"_x00[01][0-9A-F]_")  # How Excel stores a carriage return and its like.


@dataclass
class Sheet:
    """Without its hidden columns. A run of empty rows is one row with no cells, and one of empty columns one column."""

    title: str
    is_hidden: bool
    rows: list[list[str]]  # As text. A merged cell stands in each place that it covers, unless it is a title.
    values: list[list[object]]  # As stored. A merged number stands only once, so that sums hold.
    hidden_rows: set[int]  # These three hold indexes into the lists above.
    filtered_rows: set[int]  # By a filter or in a folded group, and so one click away.
    aggregates: set[tuple[int, int]]  # The cells whose formulas sum up their own columns.
    hidden_columns: int
    uncalculated: list[str]  # The names of the cells whose formulas have no saved result.

    def seen_rows(self) -> Iterator[list[str]]:
        return (row for index, row in enumerate(self.rows) if index not in self.hidden_rows)


def read_xlsx(package: Package) -> Document:
    omitted, blocks, uncalculated = Omissions(), [], 0
    for name in package.archive.namelist():
        if re.match(r"xl/media/.", name):
            omitted["image"] += 1
        elif re.match(r"xl/charts/chart[^/]*$", name):
            omitted["chart"] += 1
        elif re.match(r"xl/drawings/[^/]*\.xml$", name):
            omitted["text shape"] += len(
                re.findall(rb"(?s)<xdr:txBody>(?:(?!</xdr:txBody>).)*?<a:t>", package.read(name))
            )
    for sheet in sheets_of(package, with_notes=True):
        omitted["hidden sheet"] += sheet.is_hidden
        if not sheet.is_hidden:
            omitted.update({"hidden row": len(sheet.hidden_rows), "hidden column": sheet.hidden_columns})
            uncalculated += len(sheet.uncalculated)
            if text := sheet_text(sheet.seen_rows, header_of(sheet.seen_rows())):
                blocks += [Block(sheet.title, 1), Block(text)]
    notes = omitted.warnings()
    if uncalculated:
        notes.append(f"No result is saved for {uncalculated:,} of its formulas. Open it in a spreadsheet, and save it.")
    return replace(assemble(blocks, "xlsx"), warnings=notes)


def sheets_of(package: Package, *, with_notes: bool = False) -> list[Sheet]:
    with zipfile.ZipFile(plain := io.BytesIO(), "w") as copy:
        for name in package.archive.namelist():
            copy.writestr(name, package.read(name))
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(plain, data_only=True, rich_text=True, keep_links=False)
    main = package.linked("", "officeDocument")
    links = package.links(main)
    parts = {entry.get("name"): links.get(entry.get(f"{RELATION}id")) for entry in package.xml(main).iter("{*}sheet")}
    markups = (package.read(part[1]) if (part := parts.get(sheet.title)) else b"" for sheet in book.worksheets)
    return [_sheet(*pair, with_notes=with_notes) for pair in zip(book.worksheets, markups, strict=True)]


def _sheet(sheet: Any, markup: bytes, *, with_notes: bool) -> Sheet:
    """Formulas come from the `markup`, since openpyxl gives either those or their results."""
    grid = _cells(sheet, with_notes=with_notes)
    alone = {row for row, cells in grid.items() if len(cells) == 1}
    left = min((min(cells) for cells in grid.values()), default=0)
    for area in sheet.merged_cells.ranges:
        is_title = area.min_row in alone and area.min_col == left < area.max_col
        if not is_title and (first := grid.get(area.min_row, {}).get(area.min_col)):
            for row, column in area.cells:
                repeat = (first[0], None) if isinstance(first[1], int | float) else first
                grid.setdefault(row, {}).setdefault(column, repeat)
    used = {column for cells in grid.values() for column in cells}
    spans = [size for size in sheet.column_dimensions.values() if size.hidden and not size.outlineLevel]
    hidden_columns = used & {column for size in spans for column in range(size.min, size.max + 1)}
    rows, columns = _with_gaps(grid), [column for column in _with_gaps(used) if column not in hidden_columns]
    cells = [[grid[row].get(column, ("", None)) for column in columns] if row in grid else [] for row in rows]

    is_filtered = any(owner.autoFilter and owner.autoFilter.filterColumn for owner in sheet.tables.values())
    is_filtered = is_filtered or bool(sheet.auto_filter.filterColumn)
    unseen = {row: size for row, size in sheet.row_dimensions.items() if size.hidden and row in grid}
    filtered = {at for at, row in enumerate(rows) if row in unseen and (is_filtered or unseen[row].outlineLevel)}
    markup = markup if b"<f" in markup else b""
    row_at, column_at = ({number: at for at, number in enumerate(numbers)} for numbers in (rows, columns))
    aggregates = ((int(row), column_index_from_string(name.decode())) for name, row in _AGGREGATE.findall(markup))
    return Sheet(
        sheet.title,
        is_hidden=sheet.sheet_state != "visible",
        rows=[[text for text, _ in row] for row in cells],
        values=[[value for _, value in row] for row in cells],
        hidden_rows={at for at, row in enumerate(rows) if row in unseen} - filtered,
        filtered_rows=filtered,
        aggregates={(row_at[row], column_at[at]) for row, at in aggregates if row in row_at and at in column_at},
        hidden_columns=len(hidden_columns),
        uncalculated=[name.decode() for name in _UNCALCULATED.findall(markup)],
    )


def _with_gaps(used: Collection[int]) -> list[int]:
    """In order, with one number for each run of those that are not used."""
    return sorted({*used, *(number - 1 for number in used)})[1:]


def _cells(sheet: Any, *, with_notes: bool) -> dict[int, dict[int, tuple[str, object]]]:
    """The text and the value of each that is not empty, by row and column."""
    grid: dict[int, dict[int, tuple[str, object]]] = {}
    looks: dict[tuple[int, int], tuple[str, _Font]] = {}  # openpyxl is slow to give a cell's, and few differ.
    epoch = sheet.parent.epoch
    # The public way to walk a sheet creates every empty cell, and one far-off cell makes that billions.
    for (row, column), cell in sheet._cells.items():
        note = cell.comment if with_notes else None
        if cell.value is None and not note:
            continue
        look = (cell._style.numFmtId, cell._style.fontId) if cell._style else (0, 0)
        if look not in looks:
            looks[look] = BUILT_IN.get(look[0]) or cell.number_format, _Font.of(cell.font)
        code, font = looks[look]
        if isinstance(cell.value, CellRichText):
            value: object = str(cell.value)
            runs = [(_Font.of(part.font) if hasattr(part, "font") else font).run(str(part)) for part in cell.value]
        else:
            value = in_format(cell.value, code, epoch)
            runs = [font.run(shown(value, code))]
        if text := one_line([joined(runs), f"[note: {note.text}]" if note else ""]):
            grid.setdefault(row, {})[column] = text, value
    return grid


class _Font(NamedTuple):
    name: str
    marks: tuple[Mark, ...]

    @classmethod
    def of(cls, font: Any) -> "_Font":
        shift = {"superscript": 1, "subscript": -1}.get(font.vertAlign, 0)
        name = font.rFont if isinstance(font, InlineFont) else font.name
        return cls(name or "", marks_of(shift, struck=bool(font.strike)))

    def run(self, text: str) -> TextRun:
        return TextRun(in_font(_CONTROL.sub("\n", text), self.name), self.marks)
