"""Writes a table as rows of cells between bars, with every value in its own column."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from engine.text.tokens import estimate_tokens
from knowledge.passages import PASSAGE_TOKENS
from knowledge.readers.document import Unreadable
from knowledge.readers.layout.blocks import Block
from knowledge.readers.layout.header import SAMPLE_ROWS, Row, has_values, is_value, kind_of, width_of

COLUMNS = 1_000
TOP_ROWS = 6
TOP_TOKENS = PASSAGE_TOKENS // 2
GAP = "…"  # Stands for the rows between those that a part repeats.
MERGED_CELLS = 2_000_000
REPEATED_CHARACTERS = 200  # A merged cell that is longer is written once, and its other places are left empty.


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def table(rows: Iterable[Sequence[Cell]], header_rows: int = 0) -> Iterator[Block]:
    grid = list(_spread(rows))
    return map(Block, grid_parts(lambda: grid, header_rows))


def grid_parts(rows: Callable[[], Iterable[Row]], header_rows: int = 0) -> Iterator[str]:
    """A grid too long for one passage is cut into parts that each repeat its top rows, as in print.

    If those are too wide for that, it is first cut into bands of columns, which each repeat the first column.
    """
    sample = list(islice(filter(any, rows()), SAMPLE_ROWS))
    top = sample[: header_rows or _top_rows(sample)]
    bands = _bands(top) if len(sample) > len(top) else [0]
    for start, end in zip(bands, [*bands[1:], None], strict=True):
        yield from _parts(([*row[: min(start, 1)], *row[start:end]] for row in rows() if any(row)), len(top))


def _top_rows(sample: list[Row]) -> int:
    """Those above the first row of values that is about as wide as the table, or else its first such row."""
    widths = dict(islice(((at, width_of(row)) for at, row in enumerate(sample) if any(row[1:])), TOP_ROWS))
    wide = [at for at, width in widths.items() if width > 2 * max(widths.values()) / 3]
    data = (at for at in wide if has_values(sample[at]) or (at > wide[0] and _is_like_next(sample[at : at + 2])))
    return max(next(data, 0), wide[0] + 1) if wide else 1


def _is_like_next(rows: list[Row]) -> bool:
    """Cells of words and digits in one pattern, as May 26, 1951 above June 28, 1952, are both data."""
    patterns = ([re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell)) for cell in row] for row in rows)
    return len(rows) == 2 and any(
        one == other and {"a", "9"} <= set(one) for one, other in zip(*patterns, strict=False)
    )


def _bands(top: list[Row]) -> list[int]:
    """The first column of each."""
    starts, size = [0], 0
    wide = [row for row in top[-TOP_ROWS:] if any(row[1:])]
    for column in range(1, max(map(len, wide), default=0)):
        tokens = sum(estimate_tokens(f"{row[column]} | ") for row in wide if column < len(row))
        if tokens > TOP_TOKENS:
            return [0]  # Prose, and no names.
        if (size := size + tokens) > TOP_TOKENS:
            starts.append(column)
            size = tokens
    return starts


def _parts(rows: Iterable[Row], top_rows: int) -> Iterator[str]:
    """Words that stand above values further down may name the columns of another table, so they are repeated too."""
    top: list[str] = []
    later: list[str] = []
    wordy: list[Row] = []  # The rows since the last with values.
    part: list[str] = []
    size = 0
    for index, row in enumerate(rows):
        line = row_line(row)
        if index < top_rows:
            top = _last([*top, line], 1.2 * TOP_TOKENS)
            later = [GAP] if has_values(row) else []  # It may be no row of names.
        elif not has_values(row):
            wordy = [*wordy[-TOP_ROWS:], row]
        elif wordy:
            if any(_is_above_values(above, row) for above in wordy):
                later = [GAP, *_last(list(map(row_line, wordy)), TOP_TOKENS / 2)]
            wordy = []
        tokens = estimate_tokens(line) + 1
        if size + tokens > PASSAGE_TOKENS and index > top_rows:
            yield "\n".join(part)
            part = [*top, *later]
            size = estimate_tokens("\n".join(part))
        part.append(line)
        size += tokens
    yield "\n".join(part)


def _is_above_values(above: Row, row: Row) -> bool:
    pairs = zip(above[1:], row[1:], strict=False)
    return any(kind_of(name) in ("words", "year") and is_value(cell) for name, cell in pairs)


def _last(lines: list[str], tokens: float) -> list[str]:
    """As many as fit. The nearest to the values say most about them."""
    while estimate_tokens("\n".join(lines)) > tokens:
        lines = lines[1:]
    return lines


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
