"""Rows from a CSV or XLSX file, or a paste. The first row under any title names the fields. Imports no Django."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any

from engine.errors import BadInput, TooLarge
from engine.slow.apart import call_apart
from engine.text.clean import clean_json
from engine.text.decoding import NotText
from knowledge import limits as reading
from knowledge.readers.delimited import dialect
from knowledge.readers.layout.header import has_values
from knowledge.readers.office.package import Package
from knowledge.readers.text import to_text, with_plain_lines
from tables import limits

TOP_ROWS = 8  # In which titles and names may stand.
TOO_MANY = f"There are over {limits.ROWS:,} rows, which is the most that a table holds."
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")

csv.field_size_limit(limits.FILE_BYTES)


def rows_in_file(data: bytes) -> list[dict[str, Any]]:
    if not data.startswith(b"PK\x03\x04"):
        try:
            return rows_in_text(to_text(data).text)
        except NotText as error:
            raise BadInput(f"Cannot read the rows. Give a CSV or XLSX file. {error}", field="rows") from None
    answer = call_apart(partial(_first_sheet, data), reading.PARSE_MEMORY_BYTES, reading.PARSE_SECONDS)
    if answer is None:
        raise BadInput("Cannot read the rows. The file is no XLSX workbook, or is corrupt or too large.", field="rows")
    if (sheet := json.loads(answer)) == TOO_MANY:
        raise TooLarge(TOO_MANY)
    if isinstance(sheet, str):
        raise BadInput(sheet, field="rows")
    return _named(clean_json(sheet))


def rows_in_text(text: str) -> list[dict[str, Any]]:
    """Unlike a source's reader, this keeps each value exactly, with its lines."""
    if not (text := with_plain_lines(text)).strip():
        return []
    delimiter, start, _ = dialect(text)
    reader = csv.reader(io.StringIO(text[start:]), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return _named(reader)
    except csv.Error:
        message = f"The quotes do not pair up by line {reader.line_num:,}. Quote the whole value, and double its own."
        raise BadInput(message, field="rows") from None


def _named(rows: Iterable[Sequence[Any]]) -> list[dict[str, Any]]:
    filled = (row for row in rows if any(value not in (None, "") for value in row))
    top = list(islice(filled, TOP_ROWS))
    header, *records = [*top[_titles(top) :], *islice(filled, limits.ROWS + 1)] or [()]
    if len(records) > limits.ROWS:
        raise TooLarge(TOO_MANY)
    names = {place: str(name).strip() for place, name in enumerate(header) if name is not None and str(name).strip()}
    if len(set(names.values())) < len(names):
        raise BadInput("The first row names the fields, and has a name twice.", field="rows")
    used = {place for record in records for place, value in enumerate(record) if value not in (None, "")}
    names |= {place: f"Column {place + 1}" for place in used - names.keys()}
    in_order = sorted(names.items())
    return [{name: record[place] if place < len(record) else None for place, name in in_order} for record in records]


def _titles(rows: list[Sequence[Any]]) -> int:
    """How many rows stand above the names. Each is one cell, above a wider table."""
    texts = [[str(value) for value in row if value not in (None, "")] for row in rows]
    first = next((at for at, row in enumerate(texts) if len(row) > 1), 0)
    if texts and has_values(texts[first]):
        first = 0
    for row, below in pairwise(texts[first + 1 :]):
        if len(row) > len(texts[first]) and not has_values(row) and has_values(below):
            message = "More than one row may name the fields. Begin with one row that has a name for every column."
            raise BadInput(message, field="rows")
    return first


def _first_sheet(data: bytes) -> str:
    """As JSON: the rows that it shows, or why they cannot be read."""
    from knowledge.readers.office.sheet_size import first_sheet_shows  # openpyxl is slow to import.
    from knowledge.readers.office.sheets import sheets_of

    if first_sheet_shows(package := Package(data), TOP_ROWS + limits.ROWS + 1):
        return json.dumps(TOO_MANY)
    sheet = next(sheet for sheet in sheets_of(package) if not sheet.is_hidden)
    if sheet.uncalculated:
        formula = f"the formula in {sheet.uncalculated[0]}"
        return json.dumps(f"No result is saved for {formula}. Open it in a spreadsheet, and save it.")
    rows = (row for at, row in enumerate(zip(sheet.rows, sheet.values, strict=True)) if at not in sheet.hidden_rows)
    return json.dumps([list(map(_value, texts, values)) for texts, values in rows])


def _value(text: str, stored: object) -> object:
    """A text keeps its lines. A number stays one unless its format says more, as in 15% and 007."""
    is_plain = stored is not None and _PLAIN_NUMBER.fullmatch(text)
    return stored if is_plain or isinstance(stored, str | bool) else text or None
