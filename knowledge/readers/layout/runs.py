"""Formatting that changes what text means: 10⁶ is not 106, and a struck price is not the price."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

_RAISED = dict(zip("0123456789+-−–=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# These say the same on the line: the ends of ordinals, a note's [number], and signs such as ® and †.
_NEEDS_NO_RAISING = re.compile(r"st|nd|rd|th|(?:\[[^\[\]]*\])+|[^\w+\-−–∞]+|[ºª]")
# The Symbol font draws these for the codes 0x20 to 0x7E and 0xA0 to 0xE5. Programs also store them from U+F020 on.
_SYMBOLS = {
    base + first + offset: character
    for first, characters in (
        (0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
        (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
        (0xF1, "⟩∫"),
    )
    for offset, character in enumerate(characters)
    for base in (0, 0xF000)
}
_STORED_SYMBOLS = {code: character for code, character in _SYMBOLS.items() if code > 0xFF}
_WINGDINGS = {
    base + code: character
    for code, character in zip(b"JLlnoq\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺☹●■☐☐▪☐➢←→➔✗✓☒☑", strict=True)
    for base in (0, 0xF000)
}
_FONTS = {"symbol": _SYMBOLS, "symbolmt": _SYMBOLS, "wingdings": _WINGDINGS}


class Mark(Enum):
    RAISED = auto()
    LOWERED = auto()
    STRUCK = auto()


class TextRun(NamedTuple):
    text: str
    marks: tuple[Mark, ...] = ()  # Outermost first.


def joined(runs: Iterable[TextRun]) -> str:
    """Neighbours with the same mark are marked as one, since editors split a number anywhere."""
    parts = []
    for outer, group in groupby((run for run in runs if run.text), key=lambda run: run.marks[:1]):
        if outer:
            parts.append(marked(joined(TextRun(run.text, run.marks[1:]) for run in group), outer[0]))
        else:
            parts += (run.text for run in group)
    return "".join(parts)


def marked(text: str, mark: Mark) -> str:
    core = text.strip()
    if not core or (mark is Mark.RAISED and _NEEDS_NO_RAISING.fullmatch(core)):
        return text
    small, sign = (_RAISED, "^") if mark is Mark.RAISED else (_LOWERED, "_")
    if mark is Mark.STRUCK:
        written = f"~~{core}~~"
    elif all(character in small for character in core):
        written = "".join(small[character] for character in core)
    else:
        written = f"{sign}{core}" if len(core) == 1 else f"{sign}({core})"
    return text.replace(core, written, 1)


def marks_of(shift: float, *, struck: bool = False) -> tuple[Mark, ...]:
    """`shift` is positive for raised text, and negative for lowered."""
    marks = (Mark.STRUCK,) if struck else ()
    return (*marks, Mark.RAISED if shift > 0 else Mark.LOWERED) if shift else marks


def in_font(text: str, font: str) -> str:
    """What the font draws: in Symbol, “m” is μ."""
    drawn = _FONTS.get(font.strip(" '\"").lower())
    return text.translate(drawn) if drawn else text


def stored_symbols(text: str, font: str = "") -> str:
    """Only the private codes that stand for a symbol font's characters."""
    if "wingdings" in font.lower():
        return re.sub("[\uf020-\uf0ff]", lambda found: in_font(found[0], "wingdings"), text)
    return text.translate(_STORED_SYMBOLS) if "symbol" in font.lower() else text
