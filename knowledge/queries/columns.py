"""Gives a column a type only if every cell fits it. Any other column stays text, and says why."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from knowledge.readers.layout.header import kind_of

TEXT = "VARCHAR"
EXACT_PLACES = 9  # With more, a product of two columns would overflow.
DECIMAL_DIGITS, DOUBLE_DIGITS, BIGINT_DIGITS = 38, 17, 18

_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK"
_NUMBER = re.compile(
    rf"(?P<sign>[-−–+(])? ?(?P<before>{_CURRENCY})? ?(?P<late_sign>[-−–(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)(?P<exponent>[eE][-+][0-9]{1,3})?(?P<end>[-)])?"
    r" ?(?P<after>[%‰$€£¥₹₩₽]|°?[^\W\d_]{1,12}[²³.]?(?:/[^\W\d_]{1,4}[²³]?)?)?(?P<last>\))?"
)
_AS_NINES = bytes.maketrans(b"12345678", b"9" * 8)
# By their decimal signs.
_NOTATIONS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d{2,3})*,\d{3}|(?:[ '’]\d{3})+))(?:\.\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?"),
}
_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?", re.ASCII)
_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})")
_YEAR_FIRST = re.compile(r"\d{4}([-./])\d\d?\1\d\d?", re.ASCII)
_SPELT_DATE = re.compile(r"(\w{1,9})[. -]+(\w{1,9})[., -]+(\d{4})")


class Typed(NamedTuple):
    type: str = TEXT
    values: dict[str, str] = {}  # What the database is given for each cell that it cannot read as it stands.
    unit: str = ""
    note: str = ""
    decimal_sign: str = ""  # If its cells prove it.
    is_ambiguous: bool = False  # It would be numbers, if its decimal sign were known.
    places: int = 0  # The most that a number has after its decimal sign.

    @property
    def is_number(self) -> bool:
        return self.type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))

    def given(self, cells: Sequence[str]) -> Sequence[str]:
        """As the database is given them."""
        return [self.values.get(cell, cell) for cell in cells] if self.values else cells


class _Number(NamedTuple):
    """The cells of one shape."""

    cells: list[str]
    sign: str
    first: re.Match[str]

    @property
    def digits(self) -> str:
        return self.first["digits"]

    def value_of(self, cell: str, plain: Mapping[int, int | None]) -> str:
        end = max(self.first.end("digits"), self.first.end("exponent"))
        return self.sign + cell[self.first.start("digits") : end].translate(plain)


def typed(cells: Iterable[str], decimal_sign: str = "") -> Typed:
    """`decimal_sign` decides a column such as 1,250 and 3,400, which can be read both ways."""
    distinct = dict.fromkeys(filter(None, cells))
    missing = [cell for cell in distinct if not cell[-1].isdigit() and kind_of(cell) == "missing"]
    for cell in missing:
        del distinct[cell]
    if not distinct:
        return Typed()
    column = _numbers(distinct, decimal_sign)
    if column.type == TEXT:
        column = _dates(distinct) or column
    if column.type == TEXT or not missing:
        return column
    note = f"NULL stands for {some_of(missing)}"
    return column._replace(
        values=column.values | dict.fromkeys(missing, ""), note="; ".join(filter(None, [column.note, note]))
    )


def typed_together(columns: Sequence[Sequence[str]], decimal_sign: str) -> tuple[list[Typed], str]:
    """With the decimal sign that they were read by: the one that they prove, or else the likely one given."""
    kinds = [typed(column) for column in columns]
    if proven := {kind.decimal_sign for kind in kinds} - {""}:
        decimal_sign = proven.pop() if len(proven) == 1 else ""
    pairs = zip(columns, kinds, strict=True)
    return [typed(column, decimal_sign) if kind.is_ambiguous else kind for column, kind in pairs], decimal_sign


def _numbers(cells: Collection[str], decimal_sign: str) -> Typed:
    """Cells that differ only in the digits 1 to 9 are read alike, so one of each shape is looked at."""
    alike = defaultdict[bytes, list[str]](list)
    for cell in cells:
        alike[cell.encode(errors="replace").translate(_AS_NINES)].append(cell)
    numbers, units, odd = list[_Number](), Counter[str](), list[str]()
    for group in alike.values():
        found = _NUMBER.fullmatch(group[0]) if len(group[0]) < 100 else None
        sign = "".join(filter(None, found.group("sign", "late_sign", "end", "last"))) if found else ""
        if found and found["digits"].replace("’", "").isascii() and sign in ("", "+", "-", "−", "–", "()"):
            numbers.append(_Number(group, "" if sign in ("", "+") else "-", found))
            units[" ".join(filter(None, found.group("before", "after")))] += len(group)
        else:
            odd += group
    if odd:
        return _text(f"{some_of(odd)} cannot be read as a number") if len(odd) <= units.total() else Typed()
    if codes := [number.cells[0] for number in numbers if _is_code(number.cells[0], number.digits)]:
        return _text(f"a number would lose the start of {some_of(codes[:1])}")
    # A few cells often lack their column's currency. One that lacks a percent or a unit may mean another value.
    ((unit, _),) = units.most_common(1)
    if units.keys() - {unit, ""} or (len(units) > 1 and not re.fullmatch(_CURRENCY, unit)):
        return _text(f"its numbers have different units: {some_of(sorted(units))}")

    marked = [number.digits for number in numbers if not number.digits.isdigit()]
    signs = [sign for sign, form in _NOTATIONS.items() if all(map(form.fullmatch, marked))]
    if not signs:
        return _text("its numbers are not all written one way")
    proven, note = signs[0] if len(signs) == 1 else "", ""
    doubtful = "" if proven else next((digits for digits in marked if "," in digits or "." in digits), "")
    if doubtful and not decimal_sign:
        return _text(f"“{doubtful}” may be thousands or a fraction")._replace(is_ambiguous=True)
    plain = _PLAIN[proven or decimal_sign or "."]
    if doubtful:
        note = f"“{doubtful}” was read as {doubtful.translate(plain)}"
    elif bracketed := next((number.cells[0] for number in numbers if "(" in number.cells[0]), ""):
        note = f"“{bracketed}” was read as negative"
    examples = [number.value_of(number.cells[0], plain) for number in numbers]
    changed = (number for number, example in zip(numbers, examples, strict=True) if example != number.cells[0])
    values = {cell: number.value_of(cell, plain) for number in changed for cell in number.cells}
    places = max(len(example.partition(".")[2]) for example in examples)
    kind = _exact_type(examples, places) or ("DOUBLE" if all(_fits_a_double(values.get(c, c)) for c in cells) else "")
    if not kind:
        return _text("its numbers have too many digits")
    return Typed(kind, values, unit, note, proven, places=places)


def _is_code(cell: str, digits: str) -> bool:
    """Such as 007, or a telephone number."""
    return (digits[0] == "0" and digits[1:2].isdigit()) or (cell[0] == "+" and len(digits) > 8 and digits.isdigit())


def _exact_type(numbers: Collection[str], places: int) -> str:
    if not any("e" in number or "E" in number for number in numbers):
        whole = max(len(number.partition(".")[0]) for number in numbers)
        if not places and whole <= BIGINT_DIGITS:
            return "BIGINT"
        if places <= EXACT_PLACES and whole + places <= DECIMAL_DIGITS:
            return f"DECIMAL({DECIMAL_DIGITS},{places})"
    return ""


def _fits_a_double(value: str) -> bool:
    number = Decimal(value)
    return len(number.as_tuple().digits) <= DOUBLE_DIGITS and abs(number.adjusted()) < 300


def _dates(cells: Collection[str]) -> Typed | None:
    if all(map(_ISO.fullmatch, cells)):
        try:
            moments = {cell: datetime.fromisoformat(cell).isoformat(" ") for cell in cells}
        except ValueError:
            return _text("some of its dates do not exist")
        return Typed("DATE") if max(map(len, cells)) == len("2000-01-01") else Typed("TIMESTAMP", moments)
    if all(map(_YEAR_FIRST.fullmatch, cells)):
        days = {cell: "-".join(part.zfill(2) for part in re.split("[-./]", cell)) for cell in cells}
        as_iso = _dates(days.values())
        return Typed("DATE", days) if as_iso and as_iso.type == "DATE" else as_iso
    if not all(map(_DATE.fullmatch, cells)):
        return _spelt_dates(cells)
    day_first, month_first = _in_order(cells, 1, 3), _in_order(cells, 3, 1)
    # Nobody puts the month first between full stops.
    if day_first and month_first and day_first != month_first and not all("." in cell for cell in cells):
        return _text("its dates may have the day or the month first")
    values = day_first or month_first
    if values:
        return Typed("DATE", values)
    if wrong := [cell for cell in cells if not (_in_order([cell], 1, 3) or _in_order([cell], 3, 1))]:
        return _text(f"some of its dates do not exist: {some_of(wrong)}")
    return _text("its dates are not all written one way")


def _spelt_dates(cells: Collection[str]) -> Typed | None:
    """With the month's name in English, as in October 25, 1998 and 25 Oct 1998."""
    values, odd = dict[str, str](), list[str]()
    for cell in cells:
        if day := _spelt_date(cell):
            values[cell] = day
        elif len(odd) >= len(cells) / 2:
            return None
        else:
            odd.append(cell)
    if odd:
        return _text(f"{some_of(odd)} cannot be read as a date") if values else None
    return Typed("DATE", values)


def _spelt_date(cell: str) -> str:
    if found := _SPELT_DATE.fullmatch(cell):
        for form in ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y"):
            with suppress(ValueError):
                return datetime.strptime(" ".join(found.groups()), form).date().isoformat()
    return ""


def _in_order(cells: Iterable[str], day: int, month: int) -> dict[str, str]:
    dates = (found for found in map(_DATE.fullmatch, cells) if found)
    try:
        return {found[0]: date(int(found[4]), int(found[month]), int(found[day])).isoformat() for found in dates}
    except ValueError:
        return {}


def _text(reason: str) -> Typed:
    return Typed(note=f"text, since {reason}")


def some_of(cells: list[str]) -> str:
    more = f" and {len(cells) - 3:,} more" if len(cells) > 3 else ""
    return ", ".join(f"“{cell[:40]}”" for cell in cells[:3]) + more
