"""Finds the figures of a claim that its quotes do not hold. It compares values, so 6,650 is 6650 and 3.5 is 3,5."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from knowledge.claims.units import Measure, measure_at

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
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = dict(
    zip(f"{_SMALL} seventeen eighteen nineteen {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True)
)
# Up to ninety-nine. `more` begins a larger number, which is not read.
_SPELT = re.compile(
    rf"\b(?P<more>(?:hundred|thousand|million|point)(?: and)? )?"
    rf"(?P<words>(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_SMALL.split()[1:10])})|{'|'.join(_WORDS)})\b",
    re.IGNORECASE | re.ASCII,
)
_NAME = re.compile(r"\b(?![A-Z]{3}\d)[A-Za-z_]\w*", re.ASCII)  # But USD45 is a sum.

Value = tuple[Decimal | str, str]  # With its power.


class Mention(NamedTuple):
    values: set[Value]
    measure: Measure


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
    return list(dict.fromkeys([*stray, *_in_other_units(claim, quotes), *_miscounted(claim, quotes, known)]))


def _in_other_units(claim: str, quotes: list[str]) -> Iterator[str]:
    """Such as "5 miles", where the quotes have 5 only as "5 km"."""
    held = [mention for quote in quotes for mention in _mentions(quote)]
    for mention in _mentions(claim):
        same = [other.measure for other in held if other.values & mention.values]
        if same and all(mention.measure.contradicts(measure) for measure in same):
            yield mention.measure.text


def _miscounted(claim: str, quotes: list[str], known: frozenset[Value]) -> Iterator[str]:
    """A number in words must have a unit, or count what the quotes count: "the two options" is the writer's own sum."""
    counted = {mention.measure.noun for quote in quotes for mention in _mentions(quote)}
    for values, measure in _spelt(claim):
        is_figure = measure.unit or measure.scale or (measure.noun.endswith("s") and measure.noun in counted)
        if is_figure and values.isdisjoint({*known, (Decimal(1), "")}):
            yield measure.text


@lru_cache(maxsize=2048)
def _held(quote: str) -> frozenset[Value]:
    return frozenset[Value]().union(
        *(mention.values for mention in _mentions(quote)), *map(_parts, _FIGURE.finditer(quote))
    )


@lru_cache(maxsize=2048)
def _mentions(text: str) -> list[Mention]:
    return [
        *(Mention(_values(figure), measure_at(text, *figure.span())) for figure in _FIGURE.finditer(text)),
        *_spelt(text),
    ]


def _spelt(text: str) -> Iterator[Mention]:
    for found in _SPELT.finditer(text):
        if not found["more"]:
            value = sum(_WORDS[word] for word in re.split("[- ]", found["words"].lower()))
            yield Mention({(Decimal(value), "")}, measure_at(text, *found.span()))


def _values(figure: re.Match[str]) -> set[Value]:
    """What it may mean: "1,500" is read both as in English and as in German."""
    digits, sign = re.sub(r"[^\d.,]", "", figure["digits"]), "-" if figure["sign"] else ""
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
