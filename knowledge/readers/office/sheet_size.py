"""Tells from the start of a workbook's markup that a sheet is too long. Reading all of one can take minutes."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from openpyxl.utils.cell import column_index_from_string

from knowledge.readers.office.package import Package


def first_sheet_shows(package: Package, count: int) -> bool:
    """Whether the first visible sheet surely shows so many rows that are not empty."""
    main = package.linked("", "officeDocument")
    entry = next(entry for entry in package.xml(main).iter("{*}sheet") if entry.get("state", "visible") == "visible")
    link = next(value for name, value in entry.items() if name.endswith("}id"))
    rows = _filled_rows(package, package.links(main)[link][1], package.linked(main, "sharedStrings"))
    return any(islice(rows, count - 1, None))


def _filled_rows(package: Package, sheet: str, strings: str) -> Iterator[bool]:
    hidden_columns = set[int]()
    shared, unread = list[bool](), (_has_text(item) for item in package.stream(strings, "si"))

    def shows(cell: Any) -> bool:
        if column_index_from_string(cell.get("r", "A").rstrip("0123456789")) in hidden_columns:
            return False
        value = cell.findtext("{*}v", "").strip()
        if cell.get("t") == "s" and value:
            shared.extend(islice(unread, max(int(value) + 1 - len(shared), 0)))
            return shared[int(value)]
        # A format may show a zero as nothing.
        return value not in ("", "0") or _has_text(cell)

    for element in package.stream(sheet, "col", "row"):
        is_hidden = element.get("hidden") in ("1", "true")
        if is_hidden and element.get("min"):
            hidden_columns.update(range(int(element.get("min")), int(element.get("max")) + 1))
        elif not is_hidden and any(map(shows, element.iterfind("{*}c"))):
            yield True


def _has_text(element: Any) -> bool:
    return any((text.text or "").strip() for text in element.iter("{*}t"))
