"""Writes a sheet as text: each row with its columns' names if those are beyond doubt, and else the grid as it is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from knowledge.readers.document import Unreadable
from knowledge.readers.layout.blocks import check_length
from knowledge.readers.layout.grids import grid_parts
from knowledge.readers.layout.header import Header, Row, is_aside, width_of


def sheet_text(rows: Callable[[], Iterable[Row]], header: Header) -> str:
    """`rows` is called for each pass, so that a large file's cells are never all in memory."""
    if not header.doubt:
        # Long names on every row can multiply a file's size beyond the limit, where the grid still fits.
        with suppress(Unreadable):
            return _joined(_records(rows(), header))
    return _joined(grid_parts(lambda: (row[: width_of(row)] for row in rows())))


def _joined(paragraphs: Iterator[str]) -> str:
    parts, size = [], 0
    # In batches, since a million short strings take several times the memory of their text.
    while batch := list(islice(paragraphs, 1000)):
        parts.append("\n\n".join(batch))
        check_length(size := size + len(parts[-1]) + 2)
    return "\n\n".join(parts)


def _records(rows: Iterable[Row], header: Header) -> Iterator[str]:
    leads = [f"{name}: " if name else "" for name in header.names]
    for index, row in enumerate(rows):
        if index == header.position or not any(row):
            continue
        if index < (header.position or 0) or is_aside(row, header.names):
            yield row[0]
        else:
            yield "; ".join([lead + cell for lead, cell in zip(leads, row, strict=False) if cell])
