"""What a figure is a measure of. Only these common units are known, by their symbols and English names."""

import re
from typing import NamedTuple

# A unit ends at a comma, and its spellings at a space. A name may also take an s.
_UNITS = """
    km kilometre kilometer, m metre meter, cm centimetre centimeter, mm millimetre millimeter, mile, ft foot feet,
    inch inches, kg kilogram kilo, g gram, mg milligram, µg μg mcg microgram, tonne ton, lb, litre liter,
    ml millilitre milliliter, gallon, ns nanosecond, µs μs microsecond, ms millisecond, second sec, minute min, hour hr,
    day, week, month, year, bit, byte, kb kib kilobyte, mb mib megabyte, gb gib gigabyte, tb tib terabyte, kw kilowatt,
    mw megawatt, gw gigawatt, kwh, mwh, gwh, mph, km/h, °c, °f, % percent, $ usd dollar, € eur euro, £ gbp
"""
_UNIT_OF = {spelling: names.split()[0] for names in _UNITS.split(",") for spelling in names.split()}
_AFTER = re.compile(
    r"(?:\s(?P<scale>thousand|million|billion|trillion)\b)?(?:[\s-]?(?P<noun>km/h|[%$€£]|°?[^\W\d_]+\b))?",
    re.IGNORECASE,
)


class Measure(NamedTuple):
    text: str  # The figure with its scale and its unit, as they were written.
    scale: str
    unit: str
    noun: str  # The word after it, whether or not that is a unit.

    def contradicts(self, other: "Measure") -> bool:
        pairs = (self.scale, other.scale), (self.unit, other.unit)
        return any(mine and theirs and mine != theirs for mine, theirs in pairs)


def measure_at(text: str, start: int, end: int) -> Measure:
    """Of the figure that stands there."""
    after = _AFTER.match(text, end)
    assert after
    scale, noun = (after["scale"] or "").lower(), (after["noun"] or "").lower()
    if start and text[start - 1] in "$€£":
        return Measure(text[start - 1 : max(after.end("scale"), end)], scale, text[start - 1], noun)
    unit = _UNIT_OF.get(noun) or _UNIT_OF.get(noun.removesuffix("s"), "")
    return Measure(text[start : after.end("scale") if scale and not unit else after.end()], scale, unit, noun)
