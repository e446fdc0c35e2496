"""Reads CSV, and any sheet of rows. Each row names its columns, so that it can be found and quoted alone."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, repeat, takewhile

from knowledge import limits
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.layout.blocks import listed, one_line
from knowledge.readers.layout.grids import is_figure

SAMPLE_ROWS = 50
_DELIMITERS = "\t;,|"  # On a tie the earlier wins: commas also occur in numbers.
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?\n', re.IGNORECASE)
_AMOUNT = re.compile(r"[^\d,]{0,4}\d[\d. \xa0\u202f']*(?:,\d+|(?:,\d{3})+(?:\.\d+)?)[^\d,]{0,6}")
_PARTING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")
# Not what people write for a missing number.
_is_name = re.compile(r"(?!\W*(?:n\W?[ad]|nan|none|null|tb[acd]|unknown)?\W*$)", re.IGNORECASE).match

Row = Sequence[str]


def read_csv(text: str) -> Document:
    hint = _EXCEL_HINT.match(text)
    delimiter = hint[1] if hint else _delimiter(text[:200_000])
    rows = _rows(text, delimiter, hint.end() if hint else 0)
    sample = list(islice(rows, SAMPLE_ROWS))
    # Some exports put an empty line after every row.
    is_spaced = not any(any(row) and any(below) for row, below in pairwise(sample))
    lines = named_rows(row for row in chain(sample, rows) if not is_spaced or any(row))
    parts: list[str] = []
    size, long_rows = 0, []
    # In batches, since a million short strings take several times the memory of their text.
    while batch := list(islice(lines, 1000)):
        long_rows += [len(parts) * 1000 + index for index, (_, is_long) in enumerate(batch, 1) if is_long]
        parts.append("\n\n".join(line for line, _ in batch))
        # Long column names, repeated on every row, can multiply a file's size.
        if (size := size + len(parts[-1])) > limits.SOURCE_CHARACTERS:
            raise Unreadable(f"With its column names on each row it is over {limits.SOURCE_CHARACTERS:,} characters.")
    warning = f"There are more cells than column names in {listed('record', long_rows)}, so values may be misplaced."
    return Document("\n\n".join(parts), "csv", warnings=[warning] if long_rows else [])


def named_rows(rows: Iterable[Row]) -> Iterator[tuple[str, bool]]:
    """Each row's line, and whether the row is longer than its header. After an empty row a new table may begin."""
    header: Row = ()
    ahead = iter(rows)
    while first := next((row for row in ahead if any(row)), None):
        rest = takewhile(any, ahead)
        sample = [first, *islice(rest, SAMPLE_ROWS)]
        top = _header_position(sample, header)
        # Above the first table, a row alone may be a header with an empty row under it.
        if top is None and not header and len(sample) == 1 and _is_wide_header(first):
            below = next((row for row in ahead if any(row)), None)
            ahead = chain([below] if below else [], ahead)
            if below and _width(below) <= len(first) and not _is_data(first, below) and any(map(is_figure, below)):
                header = first
                continue
        if top is None and not header and len(sample) > 1:
            yield from ((line, False) for line in _unnamed_rows(sample, rest))
            continue
        for index, row in enumerate(chain(sample, rest)):
            if index == top:
                header = row
                continue
            names = () if top is not None and index < top else header
            named = zip(chain(names, repeat("")), row, strict=False)
            line = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
            yield line, bool(names) and any(row[len(names) :])


def _unnamed_rows(sample: list[Row], rest: Iterable[Row]) -> Iterator[str]:
    """With no names, only its place says which column a value is in. So an empty cell keeps its place."""
    used = {index for row in sample for index, cell in enumerate(row) if cell}
    for row in chain(sample, rest):
        yield "; ".join(cell for index, cell in enumerate(row[: _width(row)]) if cell or index in used)


def _header_position(sample: list[Row], header: Row) -> int | None:
    # Titles and notes above the header fill few cells. A header often leaves its first one empty.
    filled = [1 + sum(map(bool, row[1:])) for row in sample]
    top = next(index for index, count in enumerate(filled) if count > max(filled) / 2)
    if len(sample) <= top + 1 or _is_data(sample[top], sample[top + 1]):
        return None
    # One column of sentences has no name.
    if max(filled) == 1 and (len(sample[top][0]) > 60 or (sample[top][0].endswith(".") and " " in sample[top][0])):
        return None
    names_figures = any(
        _is_name(name) and is_figure(cell) for name, cell in zip(sample[top], sample[top + 1], strict=False)
    )
    is_other_shape = _columns(sample[top:]) - _columns([header]) and not any(map(is_figure, sample[top]))
    return top if not any(header[1:]) or names_figures or is_other_shape else None


def _columns(rows: Iterable[Row]) -> set[int]:
    return {index for row in rows for index, cell in enumerate(row) if cell and index}


def _width(row: Row) -> int:
    return max(_columns([row]), default=0) + 1


def _is_wide_header(row: Row) -> bool:
    return bool(_columns([row])) and not any(map(is_figure, row))


def _is_data(row: Row, below: Row) -> bool:
    """A row with a number on top of a number is data, unless it is a year that names a column."""
    return any(is_figure(cell) and is_figure(under) for cell, under in zip(row, below, strict=False))


def _delimiter(sample: str) -> str:
    def regularity(delimiter: str) -> int:
        """How many of the first rows share one width of two or more columns."""
        rows = islice(filter(any, _rows(sample, delimiter)), SAMPLE_ROWS)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    best = max(_DELIMITERS, key=regularity)
    return "\t" if best == "," and _is_one_column(sample) else best


def _is_one_column(sample: str) -> bool:
    """Where semicolons part the columns, a spreadsheet leaves the commas of a single column unquoted."""
    first, *rest = [line for line in sample.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    if all(_AMOUNT.fullmatch(line) for line in (first, *rest) if "," in line):
        return True
    return "," not in first and not any(map(_PARTING_COMMA.search, rest))


def _rows(text: str, delimiter: str, position: int = 0) -> Iterator[Row]:
    """Unlike the csv module, this takes a quote that opens no whole cell as text, and does not read on past it."""
    parting = re.escape(delimiter)
    field = re.compile(rf' *"((?:[^"]++|"")*+)" *({parting}|\n|\Z)|([^{parting}\n]*)({parting}|\n|\Z)')
    while position < len(text):
        end = text.find("\n", position)
        line = text[position : end if end >= 0 else None]
        if '"' not in line:
            position += len(line) + 1
            yield [" ".join(cell.split()) for cell in line.split(delimiter)]
            continue
        row, ending = [], delimiter
        while ending == delimiter and (found := field.match(text, position)):
            quoted, ending = found[1], found[2] or found[4]
            # Tabs and line ends between two quotes are two stray quotes, such as inches, with rows between them.
            if quoted is not None and delimiter == "\t" and "\t" in quoted and "\n" in quoted:
                cell = re.split("[\t\n]", text[position : found.end()], maxsplit=1)[0]
                ending, position = text[position + len(cell)], position + len(cell) + 1
            else:
                cell, position = found[3] if quoted is None else quoted.replace('""', '"'), found.end()
            row.append(one_line([cell]) if "\n" in cell else " ".join(cell.split()))
        yield row
