"""Carries the indentation of a reply over to that of the file, when a SEARCH block got it wrong."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

TAB_WIDTH = 4

Reindent = Callable[[list[str]], list[str]]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t\u00a0"))]


def reindenter(search: Sequence[str], matched: Sequence[str], file: Sequence[str]) -> Reindent | None:
    """How to indent the replacement, or None if the search's lines are nested differently from the matched ones."""
    pairs = [(indent_of(given), indent_of(real)) for given, real in zip(search, matched, strict=True)]
    if all(given == real for given, real in pairs):
        return list
    if _keeps_order(pairs):
        return lambda lines: _reindent(lines, pairs, file)
    if not pairs[0][0] and all(given == real for given, real in pairs[1:]):
        # The block was trimmed as a whole, which took the indentation of its first line alone.
        return lambda lines: [pairs[0][1] + x if n == 0 and x == x.lstrip() else x for n, x in enumerate(lines)]
    return None


def _keeps_order(pairs: list[tuple[str, str]]) -> bool:
    widths = sorted({(_width(given), _width(real)) for given, real in pairs})
    return all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(widths))


def _reindent(lines: list[str], pairs: list[tuple[str, str]], file: Sequence[str]) -> list[str]:
    known = {_width(given): real for given, real in pairs}
    indents = [indent_of(line) for line in lines if line.strip()]
    least_given, least_real = min(pairs, key=lambda pair: _width(pair[0]))
    if not indents or (indents[0] == pairs[0][1] and min(indents, key=_width) == least_real != least_given):
        return lines  # Only the search was off: the replacement already sits where the file's lines do.

    tabs = any("\t" in real for real in known.values()) or (not any(known.values()) and _mostly_tabs(file))
    file_step = TAB_WIDTH if tabs else _usual_step(file)
    step = _reply_step(known, [_width(indent) for indent in indents], file_step, tabs)

    def moved(line: str) -> str:
        width = _width(indent_of(line))
        anchor = max((known_width for known_width in known if known_width <= width), default=min(known))
        if width == anchor:
            return known[anchor] + line[len(indent_of(line)) :]
        levels, spare = divmod(width - anchor, step)
        target = max(_width(known[anchor]) + levels * file_step, 0)
        indent = "\t" * (target // TAB_WIDTH) + " " * (target % TAB_WIDTH) if tabs else " " * target
        return indent + " " * spare + line[len(indent_of(line)) :]

    return [moved(line) if line.strip() else "" for line in lines]


def _reply_step(known: dict[int, str], widths: list[int], file_step: int, tabs: bool) -> int:
    """The width of one level in the reply."""
    low, high = min(known), max(known)
    if high > low:
        return max((high - low) * file_step // (_width(known[high]) - _width(known[low])), 1)
    step = math.gcd(*(width - low for width in widths)) or file_step
    if step * _width(known[low]) == low * file_step > 0:
        return step
    return 2 if tabs and step == 2 else file_step


def _width(indent: str) -> int:
    return len(indent.expandtabs(TAB_WIDTH))


def _mostly_tabs(file: Sequence[str]) -> bool:
    return sum(line.startswith("\t") for line in file) > sum(line.startswith("  ") for line in file)


def _usual_step(file: Sequence[str]) -> int:
    widths = [_width(indent_of(line)) for line in file if line.strip()]
    steps = Counter(after - before for before, after in pairwise(widths) if after - before > 1)
    return max(steps, key=steps.__getitem__, default=TAB_WIDTH)
