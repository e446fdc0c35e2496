"""Finds the figures of a claim that its quotes do not hold. It compares values, so 6,650 is 6650 and 3.5 is 3,5."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from knowledge.claims.units import Measure, currencies_in, measure_at, scales_stated
from knowledge.wording import wording_for

_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_FIGURE = re.compile(
    # A dash is a sign only where no word or number ends before it, as one does in "5-10" and "UTF-8".
    r"(?P<sign>(?<![A-Za-z\d)%°-])(?<!\d )[-−–])?"
    r"(?P<digits>(?:\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:[.,]\d+)*)"
    r"(?P<power>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+|\^[({]?[-−]?\d+)?"
)
# By their decimal signs.
_NOTATIONS = {
    ".": (re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d+)?"), str.maketrans("", "", ",")),
    ",": (re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?"), str.maketrans(",", ".", ".")),
}
# Spanish is written both ways.
_DECIMAL_SIGNS = dict.fromkeys(("de", "fr", "pt", "ru"), ",") | dict.fromkeys(("ja", "ko", "zh"), ".") | {"es": ""}
_ENGLISH = re.compile(r"\b(?:the|and|its?|are|were|has|have|with|from|what|how|which|why)\b", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\d,\d\d?(?![\d,])|\d\.\d{3}\.\d{3}")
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
_FILE_NAME = r"(?<![\w.-])[\w.-]{1,100}\.(?:txt|md|pdf|docx|odt|pptx|xlsx|[ct]sv|html?|epub|json|srt|vtt)\b"
_NAME = re.compile(rf"{_FILE_NAME}|\b(?![A-Z]{{3}}\d)[A-Za-z_]\w*(?:\[\d+\])?", re.ASCII)  # But USD45 is a sum.
# As in "ISO 27001", "on Python 3.12" and "section 2.1". A capital that opens a sentence shows no name.
_NAMED_BY = re.compile(r"(?:\b[A-Z]{2,}|[\w,] [A-Z][A-Za-z]+|\b(?i:version|port|section|chapter|clause|item))[ -]\Z")
_IDENTIFIER = re.compile(r"(?!(?:19|20)\d\d$)(?:\d+|\d+(?:\.\d\d?)+)")

OWN_COUNTS = 20

Value = tuple[Decimal | str, str]  # With its power.


class Mention(NamedTuple):
    written: str
    start: int
    values: set[Value]
    parts: set[Value]  # Of what may be several numbers, such as the date 3.10.1990 or the list 10 200 300.
    measure: Measure

    @property
    def digits(self) -> set[object]:
        """What it has in common with the same amount at any scale."""
        bare = (
            value.normalize().as_tuple().digits if isinstance(value, Decimal) else value for value, _ in self.values
        )
        return {self.written, *bare}


@dataclass(frozen=True, eq=False)
class Held:
    """A figure of a quote, with what the quotes say of figures that name no scale or currency of their own."""

    mention: Mention
    text: str
    scales: set[int]
    currencies: set[str]
    is_computed: bool

    def has_digits_of(self, claimed: Mention) -> bool:
        return claimed.written == self.mention.written or bool(claimed.values & self.mention.values)

    def supports(self, claimed: Mention, stated: set[int]) -> bool:
        measure = claimed.measure
        units = self.mention.measure.units or (self.currencies if measure.is_money else set())
        if units and measure.units and units.isdisjoint(measure.units):
            return False
        mine, theirs = _scales(measure, stated), _scales(self.mention.measure, self.scales)
        if self.has_digits_of(claimed) and mine & theirs:
            return True
        if self.is_computed and measure.units & {"%", "pp"}:
            mine = mine | {-2}
        pairs = ((one, other) for one in _amounts(claimed, mine) for other in _amounts(self.mention, theirs))
        return any(one == other or (self.is_computed and _rounds_to(other, one)) for one, other in pairs)


class _Holdings:
    """The figures of some quotes. One that does not show how it writes numbers is read as the claim is."""

    def __init__(self, quotes: tuple[str, ...], results: tuple[str, ...], claims_sign: str) -> None:
        scales = set[int]().union(*(_stated(text)[0] for text in (*quotes, *results)))
        currencies = set[str]().union(*(_stated(text)[1] for text in (*quotes, *results)))
        self._computed = [
            Held(mention, result, scales, currencies, is_computed=True)
            for result in results
            for mention in _mentions(result, ".")
        ]
        self._quoted = defaultdict[object, list[Held]](list)
        mentions = [figure.mention for figure in self._computed]
        for quote in quotes:
            sign = decimal_sign_of(quote) or ("," if _DECIMAL_COMMA.search(quote) else claims_sign)
            for mention in _mentions(quote, sign):
                mentions.append(mention)
                figure = Held(mention, quote, scales, currencies, is_computed=False)
                for digits in mention.digits:
                    self._quoted[digits].append(figure)
        self.parts = {part for mention in mentions for part in mention.parts}
        self.known = self.parts.union(*(mention.values for mention in mentions))
        self.counted = {mention.measure.noun for mention in mentions}

    def like(self, claimed: Mention) -> set[Held]:
        """Those that may be the same figure."""
        return {*self._computed, *(figure for digits in claimed.digits for figure in self._quoted.get(digits, ()))}


_holdings = lru_cache(maxsize=32)(_Holdings)


def stray_figures(
    claim: str,
    quotes: Iterable[str],
    *,
    results: Iterable[str] = (),
    head: str = "",
    decimal_sign: str = "",
    may_count: bool = False,
    may_name: bool = False,
) -> list[str]:
    """As the claim writes them. Digits in a name, as in H2O and GPL-3.txt, are no figure.

    `results` are quotes that a query gave, whose figures may be rounded. `head` is that of the claim's table.
    `decimal_sign` is that of the text around it. With `may_count`, the 3 of "3 risks" may be the writer's own count.
    With `may_name`, the writer may know of Python 3.12 without being told.
    """
    sign = decimal_sign_of(claim) or decimal_sign
    if not (claimed := _claimed(claim, sign)):
        return []
    holdings, stated = _holdings(tuple(quotes), tuple(results), sign), scales_stated(f"{head}\n{claim}")
    parts, known, counted = holdings.parts, holdings.known, holdings.counted
    stray = []
    for mention in claimed:
        held, measure, is_spelt = holdings.like(mention), mention.measure, mention.written[0].isalpha()
        if any(figure.supports(mention, stated) for figure in held):
            continue
        if may_name and _is_in_a_name(claim, mention) and not _measures(measure, counted):
            continue
        if any(figure.has_digits_of(mention) for figure in held):
            if not is_spelt or measure.units or 0 not in measure.scales:
                stray.append(measure.text)
        elif mention.values & parts or (mention.parts and mention.parts <= known):
            continue
        elif is_spelt:
            if _measures(measure, counted) and mention.values != {(Decimal(1), "")}:
                stray.append(measure.text)
        elif not (may_count and _is_small(mention)) or _measures(measure, counted):
            stray.append(mention.written)
    return list(dict.fromkeys(stray))


def held_figures(
    claim: str, quotes: Iterable[str], *, results: Iterable[str] = (), head: str = "", decimal_sign: str = ""
) -> Iterator[tuple[Mention, set[Held]]]:
    """Each that the quotes hold, with the places where they do."""
    sign = decimal_sign_of(claim) or decimal_sign
    holdings, stated = _holdings(tuple(quotes), tuple(results), sign), scales_stated(f"{head}\n{claim}")
    for mention in _claimed(claim, sign):
        if places := {figure for figure in holdings.like(mention) if figure.supports(mention, stated)}:
            yield mention, places


def figures_in(text: str) -> list[str]:
    return [figure[0] for figure in _FIGURE.finditer(text)]


def without_figures(text: str) -> str:
    return _FIGURE.sub("", text)


@lru_cache(maxsize=2048)
def decimal_sign_of(text: str) -> str:
    """By its language. Empty if that does not tell."""
    return _DECIMAL_SIGNS.get(wording_for(text).language, "." if _ENGLISH.search(text) else "")


def _claimed(claim: str, decimal_sign: str) -> list[Mention]:
    in_names = {offset for name in _NAME.finditer(claim) for offset in range(*name.span())}
    return [each for each in _mentions(claim, decimal_sign) if each.start not in in_names or each.written[0].isalpha()]


@lru_cache(maxsize=2048)
def _stated(text: str) -> tuple[set[int], set[str]]:
    return scales_stated(text), currencies_in(text)


def _measures(measure: Measure, counted: set[str]) -> bool:
    """It has a unit, or counts what the quotes count. "The two options" or "3 points" is the writer's own sum."""
    has_unit = bool(measure.units) and measure.noun != "points"
    return has_unit or 0 not in measure.scales or (measure.noun.endswith("s") and measure.noun in counted)


def _is_in_a_name(claim: str, mention: Mention) -> bool:
    name = _NAMED_BY.search(claim, max(mention.start - 30, 0), mention.start)
    return bool(name and _IDENTIFIER.fullmatch(mention.written))


def _is_small(mention: Mention) -> bool:
    return mention.written.isdecimal() and len(mention.written) <= 2 and int(mention.written) <= OWN_COUNTS


def _scales(measure: Measure, stated: set[int]) -> set[int]:
    return measure.scales | stated if 0 in measure.scales else measure.scales


def _amounts(mention: Mention, scales: set[int]) -> list[Decimal]:
    values = (value for value, power in mention.values if isinstance(value, Decimal) and not power)
    return [value.scaleb(scale) for value in values for scale in scales]


def _rounds_to(exact: Decimal, rounded: Decimal) -> bool:
    """At the last place that is written."""
    return 2 * abs(exact - rounded) <= Decimal(1).scaleb(int(rounded.as_tuple().exponent))


@lru_cache(maxsize=2048)
def _mentions(text: str, decimal_sign: str) -> list[Mention]:
    figures = [
        Mention(
            figure[0], figure.start(), _values(figure, decimal_sign), _parts(figure), measure_at(text, *figure.span())
        )
        for figure in _FIGURE.finditer(text)
    ]
    return [*figures, *_spelt(text)]


def _spelt(text: str) -> Iterator[Mention]:
    for found in _SPELT.finditer(text):
        if not found["more"]:
            value = sum(_WORDS[word] for word in re.split("[- ]", found["words"].lower()))
            yield Mention(found[0], found.start(), {(Decimal(value), "")}, set(), measure_at(text, *found.span()))


def _values(figure: re.Match[str], decimal_sign: str) -> set[Value]:
    """What it may mean. With no decimal sign to go by, "1,500" is read both as in English and as in German."""
    digits, sign = re.sub(r"[^\d.,]", "", figure["digits"]), "-" if figure["sign"] else ""
    power = re.sub(r"[\^({]", "", figure["power"] or "").replace("−", "-").translate(_RAISED)
    numbers = {
        point: Decimal(sign + digits.translate(table))
        for point, (form, table) in _NOTATIONS.items()
        if form.fullmatch(digits)
    }
    if decimal_sign in numbers:
        return {(numbers[decimal_sign], power)}
    if both := _ROUND_THOUSANDS.fullmatch(digits):
        return {(Decimal(sign + both["whole"] + both["rest"]), power), (f"{sign}{both['whole']}.{both['rest']}", power)}
    return {(number, power) for number in numbers.values()} or {(digits, power)}


def _parts(figure: re.Match[str]) -> set[Value]:
    digits = figure["digits"]
    if any(form.fullmatch(digits) for form, _ in _NOTATIONS.values()):
        return set()
    return {(Decimal(part), "") for part in re.findall(r"\d+", digits)}
