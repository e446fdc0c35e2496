"""Reads CSV. Each row becomes a line that names its columns, so that it can be found and quoted alone."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, repeat

from knowledge import limits
from knowledge.readers.document import Document, Unreadable

SAMPLE_ROWS = 50
_DELIMITERS = "\t;,|"  # On a tie the earlier wins: commas also occur in numbers.
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?\n', re.IGNORECASE)

csv.field_size_limit(limits.SOURCE_CHARACTERS)


def read_csv(text: str) -> Document:
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    lines, size = [], 0
    for line in _lines(text, delimiter):
        lines.append(line)
        # Long column names, repeated on every row, can multiply a file's size.
        if (size := size + len(line)) > limits.SOURCE_CHARACTERS:
            raise Unreadable(f"With its column names on each row it is over {limits.SOURCE_CHARACTERS:,} characters.")
    return Document("\n\n".join(lines), "csv")


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    for row in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True):
        cells = [" ".join(cell.split()) for cell in row]
        if any(cells):
            yield cells


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows share one width of two or more columns."""
    widths = Counter(len(row) for row in islice(_rows(text[:200_000], delimiter), SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)


def _lines(text: str, delimiter: str) -> Iterator[str]:
    sample = list(islice(_rows(text, delimiter), SAMPLE_ROWS))
    # Titles and notes above the header fill few cells. A header often leaves its first one empty.
    filled = [1 + sum(map(bool, row[1:])) for row in sample]
    top = next((index for index, count in enumerate(filled) if count > max(filled) / 2), 0)
    has_header = len(sample) > top + 1 and not _is_data(sample[top], sample[top + 1])
    header: list[str] = []
    for index, row in enumerate(_rows(text, delimiter)):
        if has_header and index == top:
            header = row
        else:
            named = zip(chain(header, repeat("")), row, strict=False)
            yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)


def _is_data(row: list[str], below: list[str]) -> bool:
    """A row with a number on top of a number is data, unless it is a year that names a column."""
    number = re.compile(r"(?!(19|20)\d\d$)[-+]?[\d.,]+").fullmatch
    return any(number(cell) and number(under) for cell, under in zip(row, below, strict=False))
