"""Marks the lines that open sections: those that the outline names, or with no outline those in larger type."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from knowledge.readers.pdf.lines import Line

HEADING_CHARACTERS = 150
LARGER = 1.14


def mark_headings(pdf: Any, pages: list[list[Line]], body_size: float) -> None:
    if sum(_mark(pages[page], title, level, top) for page, title, level, top in _outline(pdf, len(pages))) < 2:
        _by_size(pages, body_size)


def _outline(pdf: Any, pages: int) -> Iterator[tuple[int, str, int, float | None]]:
    import pypdfium2.raw as raw

    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        if target and (page := target.get_index()) is not None and page < pages:
            mode, place = target.get_view()
            top = {raw.PDFDEST_VIEW_XYZ: place[1:2], raw.PDFDEST_VIEW_FITH: place[:1]}.get(mode)
            yield page, bookmark.get_title(), bookmark.level + 1, top[0] if top else None


def _mark(lines: list[Line], title: str, level: int, top: float | None) -> bool:
    wanted, free = _letters(title), [line for line in lines if not line.level]
    below = [line for line in free if not top or line.baseline <= top + line.size]

    def is_named(line: Line) -> bool:
        letters = _letters(line.text)
        is_start = len(letters) > 15 and wanted.startswith(letters)
        return bool(wanted) and (is_start or (letters.endswith(wanted) and len(letters) <= len(wanted) + 9))

    if named := [line for line in below if is_named(line)] or [line for line in free if is_named(line)]:
        max(named, key=lambda line: round(line.size)).level = level
    elif below and wanted:
        first = max(below, key=lambda line: line.baseline)
        first.level, first.heading = level, title
    return bool(named or below)


def _by_size(pages: list[list[Line]], body_size: float) -> None:
    large = [
        (line, before)
        for lines in pages
        for before, line in zip([None, *lines], lines, strict=False)
        if line.size > LARGER * body_size and not line.turn and len(line.pieces) < 3
        if len(line.text) < HEADING_CHARACTERS and re.search(r"[^\W\d]{2}", line.text)
    ]
    sizes = sorted(Counter(round(line.size) for line, _ in large), reverse=True)
    for line, before in large:
        is_wrapped = (
            before and abs(before.size - line.size) < 0.3 and 0 < before.baseline - line.baseline < 1.6 * line.size
        )
        if not is_wrapped:
            line.level = line.level or min(sizes.index(round(line.size)) + 1, 6)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
