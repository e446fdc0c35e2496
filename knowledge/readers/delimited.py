"""Reads CSV and TSV: finds the delimiter, and tells a quoted cell from stray quotes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from knowledge.readers.document import Document
from knowledge.readers.layout.blocks import listed, one_line
from knowledge.readers.layout.header import LONG_ROWS, SAMPLE_ROWS, Row, header_of
from knowledge.readers.layout.records import sheet_text

_DELIMITERS = "\t;,|"  # On a tie the earlier wins: commas also occur in numbers.
_CHARACTERS_AT_ONCE = 10_000
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?\n', re.IGNORECASE)
_AMOUNT = re.compile(r"[^\d,]{0,4}\d[\d. \xa0\u202f']*(?:,\d+|(?:,\d{3})+(?:\.\d+)?)[^\d,]{0,6}")
_NAMES_COMMA = re.compile(",(?! )")
_PARTING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")


def read_csv(text: str) -> Document:
    spanning: set[int] = set()
    header, (_, _, warnings) = header_of(csv_rows(text)), dialect(text)
    written = sheet_text(lambda: csv_rows(text, spanning), header)
    if header.doubt == LONG_ROWS:
        warnings.append(LONG_ROWS)
    if spanning:
        rows = listed("row", sorted(spanning))
        warnings.append(f"Quotes join several lines in {rows}. If they are stray, remove them.")
    return Document(written, "csv", warnings=warnings)


def dialect(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, where the rows begin, and a warning if the delimiter is in doubt."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1], hint.end(), []
    delimiter, warnings = _delimiter(text[:200_000])
    return delimiter, 0, warnings


def csv_rows(text: str, spanning: set[int] | None = None) -> Iterator[Row]:
    """`spanning` gets the number of each row whose lines would also do as rows of their own."""
    delimiter, start, _ = dialect(text)
    rows = _rows(text, delimiter, start, set() if spanning is None else spanning)
    sample = list(islice(rows, SAMPLE_ROWS))
    if delimiter == "," and (header := _header_with_commas(text[start:200_000], sample)):
        sample[0] = header
    # Some exports put an empty line after every row.
    is_spaced = not any(any(row) and any(below) for row, below in pairwise(sample))
    return filter(any, chain(sample, rows)) if is_spaced else chain(sample, rows)


def _delimiter(sample: str) -> tuple[str, list[str]]:
    """With a warning, if it is in doubt."""

    def regularity(delimiter: str) -> int:
        """How many of the first rows share one width of two or more columns."""
        rows = islice(filter(any, _rows(sample, delimiter, 0, set())), SAMPLE_ROWS)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    if (best := max(_DELIMITERS, key=regularity)) != ",":
        return best, []
    # Where semicolons part the columns, a spreadsheet leaves the commas of a single column unquoted.
    first, *rest = [line for line in sample.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    are_amounts = all(_AMOUNT.fullmatch(line) for line in rest if "," in line)
    if "," not in first:
        return "\t" if are_amounts or not any(map(_PARTING_COMMA.search, rest)) else ",", []
    if are_amounts and _AMOUNT.fullmatch(first):
        return "\t", []
    if are_amounts and rest and not _NAMES_COMMA.search(first) and not any(map(_PARTING_COMMA.search, rest)):
        return "\t", [f"“{first[:80]}” was read as one column. If it is more, take out the space after the comma."]
    return ",", []


def _header_with_commas(start: str, rows: list[Row]) -> Row:
    """As in `Site,Temp, in C`, above rows of two cells with no space after a comma. Empty for any other."""
    first, *rest = start.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    names = [" ".join(name.split()) for name in _NAMES_COMMA.split(first)]
    fits = {len(row) for row in rows[1:] if any(row)} == {len(names)} and len(names) < len(rows[0])
    return names if fits and '"' not in first and not any(", " in line for line in rest) else ()


def _rows(text: str, delimiter: str, position: int, spanning: set[int]) -> Iterator[Row]:
    """Unlike the csv module, this takes a quote that opens no whole cell as text, and does not read on past it."""
    parting = re.escape(delimiter)
    field = re.compile(rf' *"((?:[^"]++|"")*+)" *({parting}|\n|\Z)|([^{parting}\n]*)({parting}|\n|\Z)')

    def quoted_row(start: int, limit: int) -> tuple[list[str], int]:
        row, ending = [], delimiter
        while ending == delimiter and (found := field.match(text, start, limit)):
            row.append(found[3] if found[1] is None else found[1].replace('""', '"'))
            ending, start = found[2] or found[4], found.end()
        return row, start

    width = number = 0
    while position < len(text):
        if lines := _unquoted_lines(text, position):
            rows = [line.split(delimiter) for line in lines.removesuffix("\n").split("\n")]
            if " " in lines or not lines.replace("\n", "").replace(delimiter, "").isprintable():
                rows = [[" ".join(cell.split()) for cell in row] for row in rows]
            end = position + len(lines)
        else:
            line_end = text.find("\n", position) + 1 or len(text)
            row, end = quoted_row(position, len(text))
            if end > line_end and _holds_rows(text[position:end], row, delimiter, width):
                # Inches or a ditto mark: two stray quotes, with rows between them.
                if delimiter == "\t" or len(row) != width or any(cell.startswith(delimiter) for cell in row):
                    row, end = quoted_row(position, line_end)
                else:
                    spanning.add(number + 1)
            rows = [[one_line([cell]) if "\n" in cell else " ".join(cell.split()) for cell in row]]
        position, number = end, number + len(rows)
        width = next((len(row) for row in reversed(rows) if any(row)), width)
        yield from rows


def _unquoted_lines(text: str, start: int) -> str:
    """The next whole lines that have no quote, since many are split more quickly than one at a time."""
    end = text.find("\n", start + _CHARACTERS_AT_ONCE) + 1 or len(text)
    if (quote := text.find('"', start, end)) >= 0:
        end = text.rfind("\n", start, quote) + 1
    return text[start:end]


def _holds_rows(written: str, row: Row, delimiter: str, width: int) -> bool:
    """Whether a row of several lines has delimiters in its quotes, as rows like the one before it would."""
    quoted = "".join(cell for cell in row if "\n" in cell)
    if delimiter not in quoted or delimiter == "\t":
        return delimiter in quoted
    lines = [line for line in written.split("\n") if line]
    fitting = sum(line.count(delimiter) + 1 == width for line in lines)
    is_prose = quoted.count(delimiter) == quoted.count(f"{delimiter} ")
    return width > 1 and not is_prose and '"' not in quoted and 2 * fitting > len(lines)
