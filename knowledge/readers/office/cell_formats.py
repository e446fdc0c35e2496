"""Writes a spreadsheet's value with what its format says of it: percent, currency, unit, leading zeros, date."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby

# Quoted text, an escaped character, a currency, then what shows nothing: a colour or condition, padding and fill.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(General|[eE][-+]|.)', re.IGNORECASE)


def shown(value: object, code: str) -> str:
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return shown_number(value, code)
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


def shown_number(value: float, code: str) -> str:
    """Never rounded or scaled, whatever the format. A spreadsheet holds 15 digits."""
    from openpyxl.styles.numbers import is_date_format
    from openpyxl.utils.datetime import from_excel

    if is_date_format(code) and 0 <= value < 2_958_466:
        return shown(from_excel(value), code)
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
    # A comma after the digits divides by a thousand, so the unit beside it is not that of the value.
    if not places or "[<" in code or "[>" in code or re.search(r"[0#],+(?![0#,])|/\d", signs):
        return minus + digits + ("%" if "%" in signs else "")
    minus = "" if has_own_word else minus
    before, inner, after = (
        "".join(sign or text for sign, text in part)
        for part in (tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :])
    )
    if re.search(r"[eE][-+]|/\?", signs):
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


def _shows_split_seconds(code: str) -> bool:
    return bool(re.search(r"s\]?\.0", code, re.IGNORECASE))


def _shared(text: str, tokens: list[tuple[str, str]]) -> str:
    """Without the symbols that the other part of the format lacks. An exponent's sign is no symbol."""
    other = "".join(sign or text for sign, text in tokens)
    kept = (c for c in text if c in other or unicodedata.category(c) not in ("Sm", "So"))
    return text if text.upper() == "E+" else "".join(kept)


def _letters(tokens: list[tuple[str, str]]) -> str:
    return "".join(character for _, text in tokens for character in text if character.isalpha())
