"""Writes a table as rows of cells between bars, with every value in its own column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from engine.text.tokens import estimate_tokens
from knowledge.passages import PASSAGE_TOKENS
from knowledge.readers.document import Unreadable
from knowledge.readers.layout.blocks import Block

COLUMNS = 1_000
MERGED_CELLS = 2_000_000
REPEATED_CHARACTERS = 200  # A merged cell that is longer is written once, and its other places are left empty.

is_figure = re.compile(r"(?!(19|20)\d\d$)[-−+(]?[$€£¥]? ?\d[\d.,' ]*(?:[eE][-+]?\d+)?[%$€£¥)]?").fullmatch


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def table(rows: Iterable[Sequence[Cell]], header_rows: int = 0) -> Iterator[Block]:
    """A table too long for one passage is cut into parts that each repeat its header, as in print."""
    grid = [row for row in _spread(rows) if any(row)]
    lines = [row_line(row) for row in grid]
    header_rows = min(header_rows, len(grid) - 1)
    if not header_rows:
        # A title may stand above the names of the columns.
        top = next((index for index, row in enumerate(grid[:3]) if len(row) > 1), None)
        header_rows = top + 1 if top is not None and not any(map(is_figure, grid[top])) else 0
    header_tokens = estimate_tokens("\n".join(lines[:header_rows]))
    if header_tokens > PASSAGE_TOKENS / 2:
        header_rows = header_tokens = 0
    part, size = lines[:header_rows], header_tokens
    for line in lines[header_rows:]:
        tokens = estimate_tokens(line) + 1
        if size + tokens > PASSAGE_TOKENS and len(part) > header_rows:
            yield Block("\n".join(part))
            part, size = lines[:header_rows], header_tokens
        part.append(line)
        size += tokens
    yield Block("\n".join(part))


def row_line(cells: Sequence[str]) -> str:
    return " | ".join(cell.replace("|", "\\|") for cell in cells).strip() if len(cells) > 1 else "".join(cells)


def _spread(rows: Iterable[Sequence[Cell]]) -> Iterator[list[str]]:
    """A merged cell is repeated in each place that it covers. One that fills its row, such as a title, is not."""
    above: dict[int, tuple[str, int]] = {}  # By column: a cell that reaches down, and for how many more rows.
    merged = 0
    for row in rows:
        placed = {column: text for column, (text, _) in above.items()}
        is_alone = len(row) == 1 and not above
        above = {column: (text, left - 1) for column, (text, left) in above.items() if left > 1}
        column = 0
        for cell in row:
            while column in placed:
                column += 1
            repeat = cell.text if len(cell.text) <= REPEATED_CHARACTERS else ""
            for offset in range(min(max(cell.columns, 1), COLUMNS)):
                placed[column] = repeat if offset else cell.text
                if cell.rows > 1:
                    above[column] = repeat, cell.rows - 1
                column += 1
        if (merged := merged + len(placed) - len(row)) > MERGED_CELLS:
            raise Unreadable(f"A table's merged cells cover more than {MERGED_CELLS:,} places.")
        yield [row[0].text] if is_alone else [placed.get(index, "") for index in range(max(placed, default=-1) + 1)]
