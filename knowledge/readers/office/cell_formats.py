"""Writes a spreadsheet's value with what its format says of it: percent, currency, unit, leading zeros, date."""

import operator
import re
import unicodedata
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import regex

# Quoted text, an escaped character, a currency, then what shows nothing: a colour or condition, padding and fill.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|[eE][-+]|.)', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_CURRENCY = regex.compile(r"\p{Sc}|\b[A-Z]{3}\b|%")
_GROUPED = re.compile(r"0[0 )-]*")  # As a telephone number is.

# The formats that a file gives only by number (ECMA-376 part 1, 18.8.30), where openpyxl lacks them or has them wrong.
# The East Asian and Thai ones differ by language, but only in ways that ISO dates and plain digits do not show.
BUILT_IN = {
    **dict.fromkeys((*range(27, 32), 36, *range(50, 59), *range(71, 75), 81), "yyyy-mm-dd"),
    **dict.fromkeys((*range(32, 36), 75, 76, 78), "h:mm:ss"),
    44: '"$"#,##0.00',
    59: "0",
    60: "0.00",
    61: "#,##0",
    62: "#,##0.00",
    67: "0%",
    68: "0.00%",
    77: "yyyy-mm-dd h:mm",
    79: "[h]:mm:ss",
    80: "mm:ss.0",
}


def in_format(value: object, code: str, epoch: datetime = datetime(1899, 12, 30)) -> object:
    """A number that is shown as a date or a time becomes one."""
    from openpyxl.styles.numbers import is_date_format, is_timedelta_format
    from openpyxl.utils.datetime import from_excel

    if isinstance(value, int | float) and code != "General" and is_date_format(code) and 0 <= value < 2_958_466:
        value = from_excel(value, epoch, timedelta=is_timedelta_format(code))
    # A time past midnight counts its days from the epoch, which is no date of the sheet's.
    if isinstance(value, datetime) and value.year < 1905 and not re.search("[dy]", _signs(code), re.IGNORECASE):
        return value.time()
    return value


def shown(value: object, code: str) -> str:
    """`value` is as `in_format` gives it."""
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, code)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() if _shows_split_seconds(code):
            return value.isoformat(" ", "milliseconds")
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix(":00")
        case date() | time():
            return value.isoformat()
        case timedelta():
            places = 3 if _shows_split_seconds(code) else 0
            whole, point, part = f"{abs(value.total_seconds()):.{places}f}".partition(".")
            minutes, seconds = divmod(int(whole), 60)
            minus = "-" if value < timedelta() else ""
            return f"{minus}{minutes // 60}:{minutes % 60:02}:{seconds:02}{point}{part}"
    return "" if value is None else str(value)


class _Format(NamedTuple):
    """What a format writes around the digits of positive numbers, of negative ones or of zero."""

    before: str
    after: str
    digits: str  # Such as #,##0.00. Empty if they are to be written as they are.
    percents: int
    has_own_sign: bool = False  # A word in place of the minus, as in 5 CR and 5 DR.


def _number(value: float, code: str) -> str:
    """Never rounded or scaled, whatever the format. A spreadsheet holds 15 digits."""
    if _CONDITION.search(code):
        parts = re.findall(r'(?:"[^"]*"|\\.|[^;])+', code)
        code = next((part for part in parts if _applies(part, value)), "General")
    form = _format(code, is_negative=value < 0, is_zero=value == 0)
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}").scaleb(2 * form.percents)
    digits = f"{abs(number):f}" if abs(number.adjusted()) < 20 else f"{abs(number):E}"
    minus = "-" if number < 0 and not form.has_own_sign else ""
    return f"{minus}{form.before}{_padded(digits, form.digits)}{form.after}".strip()


def _padded(digits: str, wanted: str) -> str:
    whole, _, fraction = digits.partition(".")
    wanted_whole, _, wanted_fraction = wanted.partition(".")
    whole, fraction = whole.zfill(wanted_whole.count("0")), fraction.ljust(wanted_fraction.count("0"), "0")
    if fraction:
        return f"{whole}.{fraction}"
    is_grouped = _GROUPED.fullmatch(wanted) and len(whole) == wanted.count("0")
    return wanted.replace("0", "{}").format(*whole) if is_grouped else whole


@lru_cache(1024)
def _format(code: str, *, is_negative: bool, is_zero: bool) -> _Format:
    tokens = [(found[4] or "", found[1] or found[2] or found[3] or "") for found in _TOKEN.finditer(code)]
    tokens, *others = [list(part) for ends, part in groupby(tokens, lambda token: token[0] == ";") if not ends] or [[]]
    has_own_sign = is_negative and bool(others) and _letters(others[0]) not in ("", _letters(tokens))
    tokens = others[0] if has_own_sign else tokens
    # A plus or an arrow is only for the numbers whose format has it.
    if own := others[:1] if is_negative else others[1:2] if is_zero else []:
        tokens = [(sign, _shared(text, own[0])) if text else (_shared(sign, own[0]), "") for sign, text in tokens]
    signs = "".join(sign for sign, _ in tokens)
    places = [index for index, (sign, _) in enumerate(tokens) if sign.lower() in ("0", "#", "?", "general")]
    if not places:
        return _Format("", "%" if "%" in signs else "", "", signs.count("%"))
    before, digits, after = (
        "".join(sign or text for sign, text in part)
        for part in (tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :])
    )
    # A comma after the digits divides by a thousand, so a word beside them, such as “k”, is not true of the value.
    if is_scaled := re.search(r"[0#],+(?![0#,])", signs):
        before, after = ("".join(_CURRENCY.findall(text)) for text in (before, after))
        before, after = f"{before} " if before.isalpha() else before, f" {after}" if after.isalpha() else after
    elif re.search(r"/\d", signs):
        after = re.sub(r"^/?\d+", "", after)
    if is_scaled or re.search(r"[eE][-+]|/[?\d]", signs):
        before, digits = before.removesuffix("."), ""
    elif places[0] and tokens[places[0] - 1][0] == ".":  # As in .00. That of a quoted "Rs." is no decimal point.
        before, digits = before[:-1], f".{digits}"
    return _Format(before.lstrip(), after, digits, signs.count("%"), has_own_sign)


def _applies(part: str, value: float) -> bool:
    condition = _CONDITION.search(part)
    return not condition or _TESTS[condition[1]](value, float(condition[2]))


def _signs(code: str) -> str:
    return "".join(found[4] or "" for found in _TOKEN.finditer(code))


def _shows_split_seconds(code: str) -> bool:
    return bool(re.search(r"s\]?\.0", code, re.IGNORECASE))


def _shared(text: str, tokens: list[tuple[str, str]]) -> str:
    """Without the symbols that the other part of the format lacks. An exponent's sign is no symbol."""
    other = "".join(sign or text for sign, text in tokens)
    kept = (c for c in text if c in other or unicodedata.category(c) not in ("Sm", "So"))
    return text if text.upper() == "E+" else "".join(kept)


def _letters(tokens: list[tuple[str, str]]) -> str:
    return "".join(character for _, text in tokens for character in text if character.isalpha())
