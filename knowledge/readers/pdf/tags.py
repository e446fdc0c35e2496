"""The tables that a tagged PDF declares, as those from Word and from browsers are."""

import ctypes
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from knowledge.readers.layout.grids import COLUMNS, Cell

DEEPEST = 100
_LAYOUT = {"Table", "H", "H1", "H2", "H3"}  # A table that holds one of these only lays out its page.


@dataclass(eq=False)
class TaggedTable:
    rows: list[list[Cell]]  # With their spans, and no text.

    @property
    def adds_up(self) -> bool:
        """Not if empty cells are left out, as Chrome does, or if spans are not stated."""
        widths: Counter[int] = Counter()
        for number, cells in enumerate(self.rows):
            for cell in cells:
                widths.update(dict.fromkeys(range(number, min(number + cell.rows, len(self.rows))), cell.columns))
        return len(set(widths.values())) == 1


class Place(NamedTuple):
    table: TaggedTable
    row: int
    cell: int


def places_on(page: Any) -> dict[int, Place]:
    """By the id that marks a cell's content in the page."""
    if not (tree := raw.FPDF_StructTree_GetForPage(page)):
        return {}
    try:
        tops = (raw.FPDF_StructTree_GetChildAtIndex(tree, at) for at in range(raw.FPDF_StructTree_CountChildren(tree)))
        tables = [element for top in tops if top for element in _within(top) if _kind(element) == "Table"]
        return {mark: place for table in tables for mark, place in _places(table).items()}
    finally:
        raw.FPDF_StructTree_Close(tree)


def _places(element: Any) -> dict[int, Place]:
    _, *inner = _within(element)
    if not _LAYOUT.isdisjoint(map(_kind, inner)):
        return {}
    table, places = TaggedTable([]), dict[int, Place]()
    for number, row in enumerate(row for row in inner if _kind(row) == "TR"):
        table.rows.append([])
        for index, cell in enumerate(_children(row)):
            table.rows[-1].append(Cell("", _span(cell, b"ColSpan"), _span(cell, b"RowSpan")) if cell else Cell(""))
            places |= dict.fromkeys(_marks(cell) if cell else (), Place(table, number, index))
    return places if any(len(row) > 1 for row in table.rows) else {}


def _children(element: Any) -> list[Any]:
    """A null stands for each that has no content on this page."""
    count = raw.FPDF_StructElement_CountChildren(element)
    return [raw.FPDF_StructElement_GetChildAtIndex(element, index) for index in range(count)]


def _within(element: Any, depth: int = 0) -> Iterator[Any]:
    yield element
    for child in filter(None, _children(element)) if depth < DEEPEST else ():
        yield from _within(child, depth + 1)


def _marks(cell: Any) -> Iterator[int]:
    for element in _within(cell):
        for index in range(raw.FPDF_StructElement_CountChildren(element)):
            if (mark := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
                yield mark


def _kind(element: Any) -> str:
    name = ctypes.create_string_buffer(32)
    raw.FPDF_StructElement_GetType(element, name, len(name))
    return name.raw.decode("utf-16-le", "replace").rstrip("\0")


def _span(cell: Any, name: bytes) -> int:
    number = ctypes.c_float()
    for index in range(raw.FPDF_StructElement_GetAttributeCount(cell)):
        value = raw.FPDF_StructElement_Attr_GetValue(raw.FPDF_StructElement_GetAttributeAtIndex(cell, index), name)
        if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, number):
            return int(min(max(number.value, 1), COLUMNS))
    return 1
