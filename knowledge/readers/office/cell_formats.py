"""Writes a spreadsheet's value with what its format says of it: percent, currency, unit, leading zeros, date."""

import operator
import re
import unicodedata
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby

import regex

# Quoted text, an escaped character, a currency, then what shows nothing: a colour or condition, padding and fill.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|[eE][-+]|.)', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+\.?\d*)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_CURRENCY = regex.compile(r"\p{Sc}|\b[A-Z]{3}\b|%")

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


def _number(value: float, code: str) -> str:
    """Never rounded or scaled, whatever the format. A spreadsheet holds 15 digits."""
    if _CONDITION.search(code):
        parts = re.findall(r'(?:"[^"]*"|\\.|[^;])+', code)
        code = next((part for part in parts if _applies(part, value)), "General")
    tokens = [(found[4] or "", found[1] or found[2] or found[3] or "") for found in _TOKEN.finditer(code)]
    tokens, *others = [list(part) for ends, part in groupby(tokens, lambda token: token[0] == ";") if not ends] or [[]]
    # The format of negative numbers may have a word of its own in place of the sign, as in 5 CR and 5 DR.
    has_own_word = value < 0 and bool(others) and _letters(others[0]) not in ("", _letters(tokens))
    tokens = others[0] if has_own_word else tokens
    # A plus or an arrow is only for the numbers whose format has it.
    if own := others[:1] if value < 0 else others[1:2] if value == 0 else []:
        tokens = [(sign, _shared(text, own[0])) if text else (_shared(sign, own[0]), "") for sign, text in tokens]
    signs = "".join(sign for sign, _ in tokens)
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}").scaleb(2 * signs.count("%"))
    digits = f"{abs(number):f}" if abs(number.adjusted()) < 20 else f"{abs(number):E}"
    minus = "-" if number < 0 else ""
    places = [index for index, (sign, _) in enumerate(tokens) if sign.lower() in ("0", "#", "?", "general")]
    if not places:
        return minus + digits + ("%" if "%" in signs else "")
    minus = "" if has_own_word else minus
    before, inner, after = (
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
        return f"{minus}{before.lstrip().removesuffix('.')}{digits}{after}".strip()
    # As in .00. The full stop of a quoted "Rs." is no decimal point.
    if places[0] and tokens[places[0] - 1][0] == ".":
        before, inner = before[:-1], f".{inner}"
    whole, _, fraction = digits.partition(".")
    wanted_whole, _, wanted_fraction = inner.partition(".")
    whole, fraction = whole.zfill(wanted_whole.count("0")), fraction.ljust(wanted_fraction.count("0"), "0")
    if not fraction and re.fullmatch(r"0[0 )-]*", inner) and len(whole) == inner.count("0"):
        whole = inner.replace("0", "{}").format(*whole)
    return f"{minus}{before.lstrip()}{whole}{'.' if fraction else ''}{fraction}{after}".strip()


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
