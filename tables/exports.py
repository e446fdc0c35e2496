"""A whole table as a file, with its quotes. No text in it becomes a formula."""

import io
import json
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from engine.text import spreadsheet
from knowledge.citations import escape_markdown
from tables.display import show, shown_columns
from tables.lines import in_pages
from tables.models import Table
from tables.values import as_text

EXCEL_CHARACTERS = 32_767  # Of a cell.
# What XML cannot hold, and what a spreadsheet would take for the escape of it.
_ESCAPED_IN_XLSX = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _rows(table: Table) -> Iterator[dict[str, Any]]:
    for page in in_pages(table.rows.all()):
        yield from show(table, page)


def _head(table: Table) -> dict[str, Any]:
    return {"id": str(table.pk), "name": table.run.title, "inputs": table.inputs, "columns": shown_columns(table)}


def as_data(table: Table) -> dict[str, Any]:
    return _head(table) | {"rows": list(_rows(table))}


def as_json(table: Table) -> bytes:
    """`as_data`, a row to a line."""
    file = io.BytesIO()
    file.write(f'{json.dumps(_head(table), ensure_ascii=False)[:-1]}, "rows": ['.encode())
    for place, row in enumerate(_rows(table)):
        file.write(f"{',' if place else ''}\n{json.dumps(row, ensure_ascii=False)}".encode())
    file.write(b"\n]}\n")
    return file.getvalue()


def as_markdown(data: dict[str, Any]) -> str:
    """The values of `as_data`, for reading."""

    def words(cell: dict[str, Any]) -> str:
        status = "" if cell["status"] == "found" else f"({cell['status']})"
        return f"{as_text(cell['value'])} {status}".strip()

    first = [] if data["inputs"] else ["Source"]
    names = [*data["inputs"], *(column["name"] for column in data["columns"])]
    rows = ([*(row["title"] for _ in first), *(words(row["cells"][name]) for name in names)] for row in data["rows"])
    lines = [f"| {' | '.join(map(escape_markdown, row))} |\n" for row in [[*first, *names], *rows]]
    return "".join([lines[0], "| --- " * len([*first, *names]) + "|\n", *lines[1:]])


def _grid(table: Table, *, dates: bool = False) -> Iterator[list[Any]]:
    """The values come first, so that a person sees them side by side. Then each column's status and quotes."""
    columns, first = table.columns, ["Source"] if table.batch_id else []
    details = ["status", "quotes"] if table.batch_id else ["status"]
    names = [*table.inputs, *(column.name for column in columns)]
    yield [*first, *names, *(f"{column.name} ({detail})" for column in columns for detail in details)]
    for row in _rows(table):
        cells = row["cells"]
        values = [*(row["title"] for _ in first), *(cells[name]["value"] for name in table.inputs)]
        for column in columns:
            cell = cells[column.name]
            is_day = dates and column.type == "date" and cell["status"] == "found" and len(cell["value"]) == 10
            values.append(date.fromisoformat(cell["value"]) if is_day and cell["value"] > "1901" else cell["value"])
        yield values + [text for column in columns for text in _details(cells[column.name])[: len(details)]]


def _details(cell: dict[str, Any]) -> list[str]:
    pinned = f", pinned by {cell['author_name'] or 'a person'}" if cell["pinned"] else ""
    quotes = [
        f"“{' '.join(citation['quote'].split())}”" + (f" (page {citation['page']})" if citation["page"] else "")
        for citation in cell["citations"]
    ]
    return [cell["status"] + pinned + (f": {cell['error']}" if cell["error"] else ""), "\n".join(quotes)]


def as_csv(table: Table) -> bytes:
    return spreadsheet.as_csv(map(as_text, row) for row in _grid(table))


def as_xlsx(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "B2"

    def safe(value: Any) -> Any:
        if value is None or isinstance(value, float | date) or (isinstance(value, int) and abs(value) < 10**15):
            return value
        text = _ESCAPED_IN_XLSX.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value))
        gap = " […] The rest is in the CSV and JSON exports."
        cell = WriteOnlyCell(
            sheet, text if len(text) <= EXCEL_CHARACTERS else text[: EXCEL_CHARACTERS - len(gap)] + gap
        )
        cell.data_type = "s"
        return cell

    for row in _grid(table, dates=True):
        sheet.append(list(map(safe, row)))
    book.save(file := io.BytesIO())
    return file.getvalue()


def export(table: Table, extension: str) -> str | bytes:
    if extension == "md":
        return as_markdown(as_data(table))
    return as_xlsx(table) if extension == "xlsx" else as_csv(table) if extension == "csv" else as_json(table)
