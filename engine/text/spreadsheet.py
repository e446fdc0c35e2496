"""CSV for spreadsheets, in which no text becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]|[\t\r\n]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:\.\d+)?(?:e[-+]?\d+)?")


def as_csv(rows: Iterable[Iterable[str]]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    file = io.TextIOWrapper(data := io.BytesIO(), "utf-8-sig", newline="")
    # Quoted, a cell also stays whole in a spreadsheet that parts columns at semicolons.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in rows)
    file.flush()
    return data.getvalue()


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell
