"""The part of a table that its page shows: the rows in view, as the address sorts and filters them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.html import format_html_join

from engine.text.clean import clean
from engine.text.tidy import one_line
from tables import display
from tables.columns import TITLE, Column
from tables.models import Table
from tables.values import as_text
from web.api.pagination import SEARCH_CHARACTERS

WINDOW = 80  # Rows on the page at a time. Scrolling moves it.
CELL_CHARACTERS = 160
# Not in the template, which takes several times as long over a window's thousands of cells.
_CELL = '<td id="cell-{}-{}" class="{}" dir="auto">{}</td>'
STATUS_NAMES = {
    "found": "Found",
    "absent": "Not stated",
    "failed": "Failed",
    "stale": "Out of date",
    "pending": "Not asked yet",
    "pinned": "Corrected",
}


@dataclass(frozen=True)
class Heading:
    name: str
    column: Column | None  # None for a field that was given with the rows.

    @property
    def options(self) -> list[tuple[str, str]]:
        """Each value that it can have, with its label, if they are few."""
        if self.column is None:
            return []
        if self.column.type == "boolean":
            return [("true", "Yes"), ("false", "No")]
        return [(choice, choice) for choice in self.column.choices]


def headings_of(table: Table) -> dict[str, Heading]:
    given = {name: Heading(name, None) for name in table.inputs}
    return given | {column.name: Heading(column.name, column) for column in table.columns}


def in_words(value: Any, between: str = "\n") -> str:
    """A flow's result can have parts."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return between.join(f"{name}: {in_words(part, ', ')}" for name, part in value.items())
    if isinstance(value, list):
        return between.join(in_words(part, ", ") for part in value)
    return as_text(value)


def choice_in(query: Mapping[str, Any], headings: Mapping[str, Heading]) -> dict[str, Any]:
    """The arguments of `select_rows`. An address outlives the columns that it names, so what is unknown is left out."""
    column = headings.get(query.get("column", ""))
    return {
        "sort": query["sort"] if query.get("sort") in (*headings, TITLE) else "",
        "descending": bool(query.get("descending")),
        "q": clean(query.get("q", "")).strip()[:SEARCH_CHARACTERS],
        "column": column.name if column else "",
        "status": query["status"] if query.get("status") in STATUS_NAMES else "",
        "value": query["value"] if column and query.get("value") in dict(column.options) else None,
    }


def window(table: Table, headings: list[Heading], choice: dict[str, Any], start: int) -> dict[str, Any]:
    numbers = display.select_rows(table, **choice)
    start = max(0, min(start, len(numbers) - WINDOW))
    rows = display.shown_rows(table, numbers[start : start + WINDOW])
    for index, row in enumerate(rows, start + 2):  # The headings are row 1.
        cells = ((row["id"], n, *_brief(row["cells"][each.name], each)) for n, each in enumerate(headings, 1))
        row["index"], row["html"] = index, format_html_join("", _CELL, cells)
    return {"headings": headings, "rows": rows, "start": start, "count": len(numbers)}


def _brief(cell: dict[str, Any], heading: Heading) -> tuple[str, str]:
    """Its classes and its text."""
    classes = f"{cell['status']} pinned" if cell["pinned"] else cell["status"]
    if cell["value"] is not None:
        return classes, one_line(in_words(cell["value"], " · "), CELL_CHARACTERS)
    is_blank = heading.column is None or cell["status"] == "pending"
    return classes, "" if is_blank else STATUS_NAMES[cell["status"]]
