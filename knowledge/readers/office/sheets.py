"""Reads XLSX. Each sheet is a section, and its rows are written as those of a CSV file are."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from knowledge.readers.document import Document
from knowledge.readers.layout.blocks import Block, Omissions, assemble, one_line
from knowledge.readers.layout.grids import is_figure
from knowledge.readers.layout.records import Doubts, named_rows
from knowledge.readers.layout.runs import Run, in_font, joined, marks_of
from knowledge.readers.office.cell_formats import shown
from knowledge.readers.office.package import Package

_UNCALCULATED = re.compile(rb'<c\b(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')
_CONTROL = re.compile(r"_x00[01][0-9A-F]_")  # How Excel stores a carriage return and its like.

Grid = dict[int, dict[int, str]]


def read_xlsx(package: Package) -> Document:
    import openpyxl

    omitted, plain, uncalculated = Omissions(), io.BytesIO(), 0
    with zipfile.ZipFile(plain, "w") as copy:
        for name in package.archive.namelist():
            if re.match(r"xl/media/.", name):
                omitted["image"] += 1
            elif re.match(r"xl/charts/chart[^/]*$", name):
                omitted["chart"] += 1
            copy.writestr(name, data := package.read(name))
            if re.match(r"xl/drawings/[^/]*\.xml$", name):
                omitted["text shape"] += len(re.findall(rb"<xdr:txBody>(?:(?!</xdr:txBody>).)*?<a:t>", data, re.DOTALL))
            uncalculated += len(_UNCALCULATED.findall(data)) if name.startswith("xl/worksheets/") else 0
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(plain, data_only=True, rich_text=True, keep_links=False)
    omitted["hidden sheet"] += sum(sheet.sheet_state != "visible" for sheet in book.worksheets)
    sheets = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    notes: list[str] = []
    document = assemble((block for sheet in sheets for block in _sheet(sheet, omitted, notes)), "xlsx")
    notes += omitted.warnings()
    if uncalculated:
        notes.append(f"No result is saved for {uncalculated:,} of its formulas. Open it in a spreadsheet, and save it.")
    return replace(document, warnings=notes)


def _sheet(sheet: Any, omitted: Omissions, notes: list[str]) -> Iterator[Block]:
    grid: Grid = defaultdict(dict)
    # The public way to walk a sheet creates every empty cell, and one far-off cell makes that billions.
    for (row, column), cell in sheet._cells.items():
        if text := _text(cell):
            grid[row][column] = text
    _spread_merged(sheet, grid)
    hidden_rows, hidden_columns = _hidden(sheet)
    used = {column for cells in grid.values() for column in cells}
    omitted["hidden row"] += sum(bool(grid.get(row)) for row in hidden_rows)
    omitted["hidden column"] += len(used & hidden_columns)
    columns = sorted(used - hidden_columns)

    def rows(columns: list[int]) -> Iterator[list[str]]:
        for row in sorted(grid):
            if row - 1 not in grid:
                yield []
            if grid[row] and row not in hidden_rows:
                yield [grid[row].get(column, "") for column in columns]

    if columns:
        yield Block(sheet.title, 1)
        doubts = Doubts()
        for part in _side_by_side(grid, columns, used):
            yield from map(Block, named_rows(rows(part), doubts))
        notes += (f"{sheet.title}: {warning}" for warning in doubts.warnings())


def _side_by_side(grid: Grid, columns: list[int], used: set[int]) -> Iterator[list[int]]:
    """An empty column parts two tables if they do not share their rows. Otherwise it is a spacer within one."""
    start = 0
    for index, column in enumerate(columns):
        if column - 1 not in used and start + 1 < index < len(columns) - 1:
            left = {row for row, cells in grid.items() if any(columns[start] <= other < column for other in cells)}
            right = {row for row, cells in grid.items() if any(other >= column for other in cells)}
            if min(right) > min(left) + 2 and right - left:
                yield columns[start:index]
                start = index
    yield columns[start:]


def _text(cell: Any) -> str:
    from openpyxl.cell.rich_text import CellRichText

    if cell.value is None and not cell.comment:
        return ""
    if isinstance(cell.value, CellRichText):
        runs = [_run(str(part), getattr(part, "font", cell.font)) for part in cell.value]
    else:
        runs = [_run(shown(cell.value, cell.number_format), cell.font)]
    return one_line([joined(runs), f"[note: {cell.comment.text}]" if cell.comment else ""])


def _run(text: str, font: Any) -> Run:
    from openpyxl.cell.text import InlineFont

    shift = {"superscript": 1, "subscript": -1}.get(font.vertAlign, 0)
    name = (font.rFont if isinstance(font, InlineFont) else font.name) or ""
    return Run(in_font(_CONTROL.sub("\n", text), name), marks_of(shift, struck=bool(font.strike)))


def _spread_merged(sheet: Any, grid: Grid) -> None:
    """A merged cell stands in each place that it covers. One that groups the names of columns joins those names."""
    alone = {row for row, cells in grid.items() if len(cells) == 1}
    grouping = set()
    for area in sheet.merged_cells.ranges:
        text = grid.get(area.min_row, {}).get(area.min_col)
        if text and (area.min_row not in alone or area.min_col == area.max_col):
            for row, column in area.cells:
                grid[row][column] = text
            if area.min_row == area.max_row and (area.min_row - 1 in alone or area.min_row - 1 not in grid):
                grouping.add(area.min_row)
    for row in sorted(grouping):
        upper, lower = grid[row], grid.get(row + 1)
        if lower and row + 2 in grid and not any(map(is_figure, (*upper.values(), *lower.values()))):
            for column, name in upper.items():
                lower[column] = " ".join(dict.fromkeys([name, lower.get(column, name)]))
            grid[row] = {}


def _hidden(sheet: Any) -> tuple[set[int], set[int]]:
    """What a filter or a folded group hides is one click away, and is read."""
    is_filtered = any(owner.autoFilter and owner.autoFilter.filterColumn for owner in sheet.tables.values())
    is_filtered = is_filtered or bool(sheet.auto_filter.filterColumn)
    rows = {row for row, size in sheet.row_dimensions.items() if size.hidden and not size.outlineLevel}
    spans = [size for size in sheet.column_dimensions.values() if size.hidden and not size.outlineLevel]
    return set() if is_filtered else rows, {column for size in spans for column in range(size.min, size.max + 1)}
