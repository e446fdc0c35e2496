"""A cell's value: its type, its words, and whether its quotes hold its figures."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from knowledge.claims.figures import stray_figures
from knowledge.claims.swaps import placed_figures, swapped_figures
from tables.columns import Column, folded

_PLAIN_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?", re.ASCII)
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
_DATE_IN_FIGURES = re.compile(r"(?<!\d)\d{1,4}[-./年]\d\d?[-./月]\d{1,4}(?!\d)")
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_FORMS = {
    "text": "text",
    "number": "a plain number, with no unit or separators",
    "boolean": "true or false",
    "date": "a date as YYYY-MM-DD, or YYYY-MM or YYYY if no more is known",
}


def form_of(column: Column) -> str:
    """What its values are, for a model or a person."""
    return _FORMS.get(column.type) or f"one of {', '.join(json.dumps(c, ensure_ascii=False) for c in column.choices)}"


def typed(column: Column, value: Any) -> Any:
    """The value in the column's type, or None if it is not of that type."""
    text = as_text(value).strip()
    match column.type:
        case "boolean":
            return TRUTHS.get(text.lower())
        case "number":
            return as_number(text)
        case "date":
            return text if _is_date(text) else None
        case "choice":
            return next((choice for choice in column.choices if folded(choice) == folded(text)), None)
    return text or None


def as_number(text: str) -> int | float | None:
    if not _PLAIN_NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number == int(number) else float(number)


def _is_date(text: str) -> bool:
    try:
        return bool((found := _DATE.fullmatch(text)) and date(*(int(part or 1) for part in found.groups())))
    except ValueError:
        return False


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float) and math.isfinite(value):
        return f"{Decimal(repr(value)):f}"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def unquoted_figures(column: Column, value: Any, quotes: Sequence[str], question: str = "") -> list[str]:
    """The figures of a typed value that neither the quotes nor the question hold in that sense."""
    quotes = [*quotes, question]
    match column.type:
        case "text":
            return stray_figures(value, quotes) or swapped_figures(placed_figures(value, quotes))
        case "number":
            return stray_figures(as_text(value), quotes, head=question, decimal_sign=".")
        case "date":
            return [] if any(_holds_date(text, value) for text in _datings(quotes)) else [value]
    return []


def _datings(quotes: Sequence[str]) -> list[str]:
    """Each date that is all figures, and then the rest of the words, where a date may be spread out."""
    text = "\n".join(quotes)
    return [*_DATE_IN_FIGURES.findall(text), _DATE_IN_FIGURES.sub(" ", text)]


def _holds_date(text: str, value: str) -> bool:
    """A month is often a word, in any language, and a year may have lost its century."""
    year, *rest = map(int, value.split("-"))
    held = Counter(int(digits) for digits in re.findall(r"\d{1,8}", text))
    wanted = rest if _DATE_IN_FIGURES.fullmatch(text) else rest[1:]
    is_whole = int(value.replace("-", "")) in held
    return is_whole or any(Counter([each, *wanted]) <= held for each in (year, year % 100))
