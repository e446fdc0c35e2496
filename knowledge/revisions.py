"""How a new version of a source differs from an earlier one, sentence by sentence."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter

from engine.text.diff import EXACT_LINE_PAIRS, Stretch, align
from knowledge.citations import Quote
from knowledge.models import Source

Span = tuple[int, int]

_END = re.compile(r"[.!?](?=\s)|[\n。！？]")


class Revision:
    """Making one is slow for a long text. Asking it is quick. Space between sentences is no difference."""

    def __init__(self, old: Source, new: Source) -> None:
        self.old, self.new, self.new_id = old, new, str(new.id)
        self._shifts: list[tuple[int, int]] = [(0, 0)]  # From this offset of the old text on, it has moved so far.
        self._removed: list[Span] = []  # Of the old text. For an insertion, the gap that it went into.
        self._insertions: list[Span] = []
        self._added: list[Span] = []  # Of the new text.
        before, after = _sentences(old.text), _sentences(new.text)
        texts = [old.text[a:b] for a, b in before], [new.text[a:b] for a, b in after]
        for same, olds, news in _aligned(*texts, range(len(before)), range(len(after))):
            if same:
                for was, now in zip(olds, news, strict=True):
                    if (shift := after[now][0] - before[was][0]) != self._shifts[-1][1]:
                        self._shifts.append((before[was][0], shift))
                continue
            if news:
                self._added.append((after[news[0]][0], after[news[-1]][1]))
            if olds:
                self._removed.append((before[olds[0]][0], before[olds[-1]][1]))
            else:
                gap_start = before[olds.start - 1][1] if olds.start else 0
                gap_end = before[olds.start][0] if olds.start < len(before) else len(old.text)
                self._insertions.append((gap_start, gap_end))

    def adds(self, start: int, end: int) -> bool:
        """Whether this part of the new text holds anything new."""
        return _overlaps(self._added, start, end)

    def alters(self, start: int, end: int) -> bool:
        """Whether this part of the old text, its heading or what directly borders on it is otherwise now."""
        return self.moved(start, end) is None or _overlaps(self._insertions, start - 1, end + 1)

    def moved(self, start: int, end: int) -> Span | None:
        """Where this part of the old text stands now, if it is whole and under the same heading."""
        if _overlaps(self._removed, start, end) or _overlaps(self._insertions, start, end):
            return None
        first, last = (
            self._shifts[bisect_right(self._shifts, at, key=itemgetter(0)) - 1][1] for at in (start, end - 1)
        )
        return (start + first, end + last) if _heading(self.old, start) == _heading(self.new, start + first) else None

    def carried(self, quote: Quote) -> Quote | None:
        """The same words in the new version. A query's result stands nowhere in the text, so it is never carried."""
        if not (span := quote.start < quote.end and self.moved(quote.start, quote.end)):
            return None
        (start, end), new = span, self.new
        place = {"start": start, "end": end, "page": bisect_right(new.page_starts, start) or None}
        return replace(quote, source_id=self.new_id, source_title=new.title, quote=new.text[start:end], **place)  # type: ignore[arg-type]


def _sentences(text: str) -> list[Span]:
    """Cruder and far quicker than `knowledge.sentences`. A cut too many does no harm here."""
    spans = []
    for start, end in pairwise([0, *(found.end() for found in _END.finditer(text)), len(text)]):
        if words := text[start:end].strip():
            first = text.index(words[0], start)
            spans.append((first, first + len(words)))
    return spans


def _aligned(old: Sequence[str], new: Sequence[str], olds: range, news: range) -> Iterator[Stretch]:
    """`align` gives up on long texts, so they are first halved at a sentence that each has once."""
    left, right = old[olds.start : olds.stop], new[news.start : news.stop]
    if len(left) * len(right) > EXACT_LINE_PAIRS and left != right:
        here, there = Counter(left), Counter(right)
        if anchors := [at for at, sentence in enumerate(left) if here[sentence] == there[sentence] == 1]:
            was = anchors[len(anchors) // 2]
            now = right.index(left[was])
            yield from _aligned(old, new, olds[:was], news[:now])
            yield Stretch(True, olds[was : was + 1], news[now : now + 1])
            yield from _aligned(old, new, olds[was + 1 :], news[now + 1 :])
            return
    for same, these, those in align(left, right):
        yield Stretch(same, olds[these.start : these.stop], news[those.start : those.stop])


def _overlaps(spans: Sequence[Span], start: int, end: int) -> bool:
    before_end = bisect_left(spans, end, key=itemgetter(0))
    return before_end > 0 and spans[before_end - 1][1] > start


def _heading(source: Source, offset: int) -> str:
    above = bisect_right(source.sections, offset, key=itemgetter(0))
    return source.sections[above - 1][1] if above else ""
