"""What a figure is a measure of. Only these common units, currencies and scale words are known."""

import re
from typing import NamedTuple

# A unit ends at a comma, and its spellings at a space. A name may also take an s.
_UNITS = """
    km kilometre kilometer, m metre meter, cm centimetre centimeter, mm millimetre millimeter, mile, ft foot feet,
    inch inches, kg kilogram kilo, g gram, mg milligram, µg μg mcg microgram, tonne ton, lb, litre liter,
    ml millilitre milliliter, gallon, ns nanosecond, µs μs microsecond, ms millisecond, second sec, minute min, hour hr,
    day, week, month, year, bit, byte, kb kib kilobyte, mb mib megabyte, gb gib gigabyte, tb tib terabyte, kw kilowatt,
    mw megawatt, gw gigawatt, kwh, mwh, gwh, mph, km/h, °c, °f,
    km² km2, m² m2, m³ m3, hectare, acre, % ％ percent prozent, ‰, pp point
"""
_UNIT_OF = {spelling: {names.split()[0]} for names in _UNITS.split(",") for spelling in names.split()}
# Those of several words. Of two that begin alike, the longer comes first.
_PHRASES = {
    r"(?:per ?cent(?:age)?|%)[ -]?(?:points?|pts?|punkte?n?)\b|prozentpunkte?n?|points? de pourcentage|p\.p\b"
    r"|puntos? porcentual(?:es)?|pontos? percentua(?:l|is)|процентн\w+ пункт\w*"
    r"|[个個]百分[点點]|(?:%|パーセント)ポイント|%p\b": "pp",
    r"basis[ -]?(?:points?|punkte?n?)": "bp",
    r"per cent\b|pour cent\b|por ci?ento\b|процент\w*|パーセント": "%",
    r"(?:square|sq\.?) (?:km|kilomet(?:re|er)s?)\b": "km²",
    r"(?:square|sq\.?) (?:m|met(?:re|er)s?)\b": "m²",
    r"(?:square|sq\.?) miles?\b": "mile²",
    r"(?:square|sq\.?) (?:ft|f(?:oo|ee)t)\b": "ft²",
    r"cubic met(?:re|er)s?\b": "m³",
}
_DOLLARS = "USD CAD AUD NZD SGD HKD"
_CODES = f"{_DOLLARS} MXN BRL EUR GBP CHF JPY CNY INR KRW RUB SEK NOK DKK PLN CZK HUF ZAR"
# What each sign or word may stand for.
_CURRENCIES = {code: code for code in _CODES.split()} | {
    "$": f"{_DOLLARS} MXN",
    "US$": "USD",
    "C$": "CAD",
    "A$": "AUD",
    "R$": "BRL",
    "DOLLAR": _DOLLARS,
    "€": "EUR",
    "EURO": "EUR",
    "£": "GBP",
    "STERLING": "GBP",
    "FRANC": "CHF",
    "₹": "INR",
    "RUPEE": "INR",
    "¥": "JPY CNY",
    "YEN": "JPY",
    "YUAN": "CNY",
    "RMB": "CNY",
    "₩": "KRW",
    "₽": "RUB",
}
_CURRENCY = (
    r"(?:(?<![a-z])(?:US|[CAR]))?\$|[€£¥₹₩₽]"
    rf"|(?<![a-z])(?:{'|'.join(filter(str.isalpha, _CURRENCIES))})s?(?![a-z])"
)
# By their powers of ten.
_SCALES = {
    3: r"thousands?|tausend|tsd|mille|mila|mil|тыс\w*",
    4: "[万萬만]",
    5: "lakhs?",
    6: r"mill?i?[oó]n(?:s|en|es|[ei])?|milh(?:ão|ões)|miljoen|mio|mln|mn|млн|миллион\w*",
    7: "crores?",
    8: "[亿億억]",
    9: r"billions?|bn|mill?[ij]ard\w*|bilh(?:ão|ões)|mrd|mld|млрд|миллиард\w*",
    12: "trillions?|tn|billionen",
}
_LETTERS = {"k": 3, "m": 6, "b": 9}  # Beside a currency. Elsewhere they may be kelvin, metres or bytes.
_SCALE = "|".join(rf"(?:{words})(?![a-zà-ÿ])" for words in _SCALES.values())
_NOUN = rf"{'|'.join(_PHRASES)}|km/h|k?m[23]\b|[%％‰]|°?[^\W\d_]+\b"
_BEFORE = re.compile(rf"(?P<currency>{_CURRENCY})\s?$", re.IGNORECASE)
_AFTER = re.compile(
    rf"(?:[\s-]?(?P<scale>{_SCALE})|\s?(?P<letter>[kmb])\b(?!/))?"
    rf"(?:\.?\s?(?P<currency>{_CURRENCY})(?!\s?\d)|[\s-]?(?P<noun>{_NOUN}))?",
    re.IGNORECASE,
)
_RANGE = re.compile(r"\s?(?:[-–]|to|and|or|bis|und|à|et)\s?[$€£]?(?P<end>\d+(?:[.,]\d+)*)")
# As above a table: "in millions", "(€m)", "EUR m", "'000". After a figure, it is that figure's own.
_STATED = re.compile(
    rf"\d[\s-]?(?:{_SCALE})|(?<![a-z])(?P<scale>{_SCALE})(?! of (?!{_CURRENCY}))"
    rf"|(?:(?:{_CURRENCY})[ _]?|\()(?P<letter>[kmb])\b"
    r"|(?<!\d)['’(£$€](?P<zeros>000)|(?<![a-z])(?P<prefix>[kmt])(?:eur|usd|€)",
    re.IGNORECASE,
)


class Measure(NamedTuple):
    text: str  # The figure with its scale and its unit, as they were written.
    scales: set[int]  # The powers of ten that it may be counted in.
    units: set[str]  # Those that it may be in. Empty if it names none that is known.
    noun: str  # The word after it, whether or not that is a unit.

    @property
    def is_money(self) -> bool:
        return any(unit in _CURRENCIES for unit in self.units)


def measure_at(text: str, start: int, end: int) -> Measure:
    """Of the figure that stands there. The first of "5 to 10 million km" has the scale and the unit of the second."""
    before, after = _BEFORE.search(text, max(start - 10, 0), start), _AFTER.match(text, end)
    assert after
    currency = after["currency"] or (before["currency"] if before else "")
    letter, noun = (after["letter"] or "").lower(), (after["noun"] or "").lower()
    other = _RANGE.match(text, end)
    second = _AFTER.match(text, other.end()) if other else None
    if after["scale"]:
        scales = {_power(after["scale"])}
    elif letter:
        scales = {_LETTERS[letter]} if currency or text[end] in "kK" else {0, _LETTERS[letter]}
    else:
        scales = {0, _power(second["scale"])} if second and second["scale"] else {0}
    if currency:
        last = max(end, after.end("scale"), after.end("letter"), after.end("currency"))
        return Measure(text[before.start() if before else start : last], scales, currencies_in(currency), noun)
    if after["letter"] == "m":
        return Measure(text[start : after.end("letter")], scales, {"m"}, noun)
    if second:
        return Measure(text[start:end], scales, _units_of(second["noun"] or ""), noun)
    units = _units_of(noun)
    last = after.end("scale") if after["scale"] and not units else after.end()
    return Measure(text[start:last], scales, units, noun)


def _units_of(noun: str) -> set[str]:
    noun = noun.lower()
    phrased = {unit for phrase, unit in _PHRASES.items() if re.fullmatch(phrase, noun)}
    return phrased or _UNIT_OF.get(noun) or _UNIT_OF.get(noun.removesuffix("s"), set())


def currencies_in(text: str) -> set[str]:
    names = (found[0].upper() for found in re.finditer(_CURRENCY, text, re.IGNORECASE))
    return {code for name in names for code in _CURRENCIES.get(name.removesuffix("S"), "").split()}


def scales_stated(text: str) -> set[int]:
    """Those that it gives for figures that stand elsewhere."""
    return {
        _power(found["scale"])
        if found["scale"]
        else _LETTERS.get((found["letter"] or found["prefix"] or "").lower(), 3)
        for found in _STATED.finditer(text)
        if found.lastgroup
    }


def _power(word: str) -> int:
    return next(power for power, words in _SCALES.items() if re.fullmatch(words, word, re.IGNORECASE))
