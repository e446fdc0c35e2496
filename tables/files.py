"""Rows from a CSV or XLSX file, or a paste. The first row that is not empty names the fields. Imports no Django."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import islice
from typing import Any

from engine.errors import BadInput, TooLarge
from engine.slow.apart import call_apart
from engine.text.clean import clean, clean_json
from engine.text.decoding import NotText, decode
from knowledge import limits as reading
from knowledge.readers.delimited import dialect
from tables import limits

csv.field_size_limit(limits.FILE_BYTES)


def rows_in_file(data: bytes) -> list[dict[str, Any]]:
    if not data.startswith(b"PK\x03\x04"):
        try:
            return rows_in_text(decode(data).text)
        except NotText as error:
            raise BadInput(f"Cannot read the rows. Give a CSV or XLSX file. {error}", field="rows") from None
    answer = call_apart(partial(_first_sheet, data), reading.PARSE_MEMORY_BYTES, reading.PARSE_SECONDS)
    if answer is None:
        raise BadInput("Cannot read the rows. The file is no XLSX workbook, or is corrupt or too large.", field="rows")
    if isinstance(sheet := json.loads(answer), str):
        raise BadInput(sheet, field="rows")
    return _named(clean_json(sheet))


def rows_in_text(text: str) -> list[dict[str, Any]]:
    """Unlike a source's reader, this keeps each value exactly, with its lines."""
    if not (text := clean(text).replace("\r\n", "\n").replace("\r", "\n")).strip():
        return []
    delimiter, start, _ = dialect(text)
    reader = csv.reader(io.StringIO(text[start:]), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return _named(reader)
    except csv.Error:
        message = f"The quotes do not pair up by line {reader.line_num:,}. Quote the whole value, and double its own."
        raise BadInput(message, field="rows") from None


def _filled(rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    """One more than a table holds, with the names."""
    return islice((row for row in rows if any(value not in (None, "") for value in row)), limits.ROWS + 2)


def _named(rows: Iterable[Sequence[Any]]) -> list[dict[str, Any]]:
    header, *records = [*_filled(rows)] or [()]
    if len(records) > limits.ROWS:
        raise TooLarge(f"There are over {limits.ROWS:,} rows, which is the most that a table holds.")
    names = {place: str(name).strip() for place, name in enumerate(header) if name is not None and str(name).strip()}
    if len(set(names.values())) < len(names):
        raise BadInput("The first row names the fields, and has a name twice.", field="rows")
    used = {place for record in records for place, value in enumerate(record) if value not in (None, "")}
    names |= {place: f"Column {place + 1}" for place in used - names.keys()}
    in_order = sorted(names.items())
    return [{name: record[place] if place < len(record) else None for place, name in in_order} for record in records]


def _first_sheet(data: bytes) -> str:
    """As JSON: its rows, or why they cannot be read."""
    import openpyxl

    def sheet(*, data_only: bool) -> Any:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)
        first = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        first.reset_dimensions()  # Some programs write wrong ones.
        return first

    def values(saved: Sequence[Any], written: Sequence[Any]) -> list[Any]:
        for result, cell in zip(saved, written, strict=True):
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                raise LookupError(cell.coordinate)
        return [_plain(cell.value) for cell in saved]

    try:
        return json.dumps(list(_filled(map(values, sheet(data_only=True).rows, sheet(data_only=False).rows))))
    except LookupError as error:
        if type(error) is not LookupError:
            raise
        return json.dumps(f"No result is saved for the formula in {error}. Open it in a spreadsheet, and save it.")


def _plain(value: Any) -> Any:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return str(value) if isinstance(value, date | time | timedelta) else value
