"""Finds the figures of a claim that its quotes do not hold. It compares values, so 6,650 is 6650 and 3.5 is 3,5."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache

_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_FIGURE = re.compile(
    # A dash is a sign only where no word or number ends before it, as one does in "5-10" and "UTF-8".
    r"(?P<sign>(?<![A-Za-z\d)%°-])(?<!\d )[-−–])?"
    r"(?P<digits>(?:\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:[.,]\d+)*)"
    r"(?P<power>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+|\^[({]?[-−]?\d+)?"
)
_NOTATIONS = {
    re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d+)?"): str.maketrans("", "", ","),
    re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?"): str.maketrans(",", ".", "."),
}
# As a fraction, it is the same only with its zeros: otherwise 5,000 would be 5.
_ROUND_THOUSANDS = re.compile(r"(?P<whole>[1-9]\d{0,2})[.,](?P<rest>\d\d0)")
_SCALED = re.compile(r"(?P<digits>\d[\d.,]*)\s(?P<scale>thousand|million|billion|trillion)\b", re.IGNORECASE)
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NAME = re.compile(r"\b(?![A-Z]{3}\d)[A-Za-z_]\w*", re.ASCII)  # But USD45 is a sum.

Value = tuple[Decimal | str, str]  # With its power.


def stray_figures(claim: str, quotes: Iterable[str]) -> list[str]:
    """As the claim writes them. Digits in a name, as in H2O and utf8, are no figure."""
    quotes = list(quotes)
    known = frozenset[Value]().union(*map(_held, quotes))

    def is_known(figure: re.Match[str]) -> bool:
        parts = _parts(figure)
        return not known.isdisjoint(_values(figure)) or (bool(parts) and known.issuperset(parts))

    in_names = {offset for name in _NAME.finditer(claim) for offset in range(*name.span())}
    figures = (figure for figure in _FIGURE.finditer(claim) if figure.start() not in in_names)
    stray = [figure[0] for figure in figures if not is_known(figure)]
    return list(dict.fromkeys([*stray, *_rescaled(claim, quotes)]))


def _rescaled(claim: str, quotes: list[str]) -> Iterator[str]:
    """Such as "5 billion", where the quotes have only "5 million"."""
    for figure in _SCALED.finditer(claim):
        same = (found for quote in quotes for found in _SCALED.finditer(quote) if found["digits"] == figure["digits"])
        if (scales := {found["scale"].lower() for found in same}) and figure["scale"].lower() not in scales:
            yield figure[0]


@lru_cache(maxsize=2048)
def _held(quote: str) -> frozenset[Value]:
    words = set(re.findall(r"[a-z]+", quote.lower()))
    spelt = ((Decimal(number), "") for number, word in enumerate(_WORDS.split()) if word in words)
    return frozenset(spelt).union(*(_values(figure) | _parts(figure) for figure in _FIGURE.finditer(quote)))


def _values(figure: re.Match[str]) -> set[Value]:
    """What it may mean: "1,500" is read both as in English and as in German."""
    digits, sign = re.sub(r"[^\d.,]", "", figure["digits"]), "-" * bool(figure["sign"])
    power = re.sub(r"[\^({]", "", figure["power"] or "").replace("−", "-").translate(_RAISED)
    if both := _ROUND_THOUSANDS.fullmatch(digits):
        return {(Decimal(sign + both["whole"] + both["rest"]), power), (f"{sign}{both['whole']}.{both['rest']}", power)}
    numbers = [Decimal(sign + digits.translate(table)) for form, table in _NOTATIONS.items() if form.fullmatch(digits)]
    return {(number, power) for number in numbers} or {(digits, power)}


def _parts(figure: re.Match[str]) -> set[Value]:
    """Of what may be several numbers, such as the date 3.10.1990 or the list 10 200 300."""
    digits = figure["digits"]
    if any(form.fullmatch(digits) for form in _NOTATIONS):
        return set()
    return {(Decimal(part), "") for part in re.findall(r"\d+", digits)}
