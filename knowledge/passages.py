"""Cuts text into passages, which are searched. They are offsets, never copies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from engine.text.tokens import estimate_tokens
from knowledge.sentences import Span, sentences, trim

PASSAGE_TOKENS = 500
SHORT_PASSAGE_TOKENS = 100  # A passage this short takes in the next paragraph too.

_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n\s*")


class Section(NamedTuple):
    """It runs from its heading to the next section. As JSON it is a list."""

    start: int
    heading: str
    level: int = 1


class Cut(NamedTuple):
    """Where a passage lies, and the headings that it stands under, outermost first."""

    start: int
    end: int
    headings: tuple[str, ...]

    @property
    def section(self) -> str:
        return self.headings[-1] if self.headings else ""


def cut(text: str, page_starts: Sequence[int] = (), sections: Iterable[Sequence[Any]] = ()) -> list[Cut]:
    """Whole paragraphs where they fit, else whole sentences. No passage crosses a page, or leaves its section."""
    opening = {section[0]: Section(*section) for section in sections}
    pages = set(page_starts)
    found: list[Cut] = []
    trail: list[Section] = []
    waiting: int | None = None  # The start of headings that have no text of their own, and go with what follows.
    for first, last in pairwise([*sorted({0, *pages, *opening}), len(text)]):
        if section := opening.get(first):
            trail = [*(outer for outer in trail if outer.level < section.level), section]
        spans = _passages(text, first, last)
        is_bare = section and len(spans) == 1 and _is_only(text[slice(*spans[0])], section.heading)
        if spans and waiting is not None:
            spans[0], waiting = (waiting, spans[0][1]), None
        if is_bare and last in opening and last not in pages and opening[last].level > trail[-1].level:
            waiting = spans.pop()[0]
        headings = tuple(outer.heading for outer in trail if outer.heading)
        found += (Cut(start, end, headings) for start, end in spans)
    return found


def passages(text: str, page_starts: Sequence[int] = ()) -> list[Span]:
    return [(start, end) for start, end, _ in cut(text, page_starts)]


def _is_only(passage: str, heading: str) -> bool:
    return passage.strip("#=- \n").split() == heading.split()


def _passages(text: str, first: int, last: int) -> list[Span]:
    found: list[Span] = []
    size = PASSAGE_TOKENS
    for start, end in _pieces(text, first, last):
        tokens = estimate_tokens(text[start:end])
        if size < SHORT_PASSAGE_TOKENS:
            found[-1], size = (found[-1][0], end), size + tokens
        else:
            found.append((start, end))
            size = tokens
    return found


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    cuts = [start, *(gap.end() for gap in _PARAGRAPH_END.finditer(text, start, end)), end]
    for first, last in (trim(text, *span) for span in pairwise(cuts)):
        paragraph = text[first:last]
        tokens = estimate_tokens(paragraph)
        if tokens > PASSAGE_TOKENS:
            yield from ((first + a, first + b) for a, b in _even_parts(paragraph, tokens // PASSAGE_TOKENS + 1))
        elif paragraph:
            yield first, last


def _even_parts(paragraph: str, count: int) -> Iterator[Span]:
    opened = None
    for start, end in sentences(paragraph):
        opened = start if opened is None else opened
        if end - opened >= len(paragraph) / count or end == len(paragraph):
            yield opened, end
            opened = None
