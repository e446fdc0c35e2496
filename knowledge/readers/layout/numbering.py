"""The numbers that a program puts before list items and headings, and does not store with their text."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9}
_ROMAN |= {"v": 5, "iv": 4, "i": 1}
_SERIES = {
    "①": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "а": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "가": "가나다라마바사아자차카타파하",
    "甲": "甲乙丙丁戊己庚辛壬癸",
}


class Level(NamedTuple):
    template: str  # Such as "%1.%2", where %2 is the count at the second level.
    style: str = "1"
    start: int = 1
    restarts: bool = True


class Outline:
    """The counts of one list, at each depth from 0."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def restart(self, depth: int, start: int) -> None:
        self._counts[depth] = start - 1

    def next(self, levels: Mapping[int, Level], depth: int) -> str:
        """Counts an item, and gives its label with a space after it, or nothing."""
        for other, level in levels.items():
            if other < depth:
                self._counts.setdefault(other, level.start)
            elif other == depth:
                self._counts[other] = self._counts.get(other, level.start - 1) + 1
            elif level.restarts:
                self._counts.pop(other, None)

        def count(found: re.Match[str]) -> str:
            level = levels.get(index := int(found[1]) - 1, Level(""))
            return numeral(self._counts.get(index, level.start), level.style)

        label = re.sub(r"%(10|\d)", count, levels[depth].template).strip() if depth in levels else ""
        return label and f"{label} "


def numeral(number: int, style: str) -> str:
    """A style is named by how it writes one. “aa” goes on from z with aa, bb, and “a” with aa, ab."""
    if not 0 < number < 4000:
        return str(number)
    if style in ("A", "AA", "I"):
        return numeral(number, style.lower()).upper()
    letter, rounds = chr(ord("a") + (number - 1) % 26), (number - 1) // 26
    match style:
        case "a":
            return (numeral(rounds, style) if rounds else "") + letter
        case "aa":
            return letter * (rounds + 1)
        case "i":
            sign, value = next(pair for pair in _ROMAN.items() if pair[1] <= number)
            return sign + (numeral(number - value, style) if number > value else "")
        case "01":
            return f"{number:02}"
        case "1st":
            return f"{number}{'th' if number % 100 // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
        case "一" if number < 100:
            digits = ["", *"一二三四五六七八九"]
            tens = ["", "十", *(f"{digit}十" for digit in digits[2:])]
            return tens[number // 10] + digits[number % 10]
    return _SERIES.get(style, "")[number - 1 : number] or str(number)


def integer(text: str | None, default: int) -> int:
    """An attribute's whole number, where a missing or malformed one means the default."""
    found = re.match(r"\s*[-+]?[0-9]{1,9}", text or "")
    return int(found[0]) if found else default
