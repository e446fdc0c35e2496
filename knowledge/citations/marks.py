"""A model cites with marks such as [cite:3]. Ordinary text never holds one, so nothing else in it is touched."""

import re
from collections.abc import Iterable, Iterator, Mapping

from knowledge.citations.text import CODE, Cited, Quote, free_markers

LONGEST_RANGE = 20
# Models also write [cite: 1, 2], [cite 1-3], [citation:1], [^cite_1], [cite:1, p. 4], \[cite:1\] and 【cite：1†L5】.
# A backslash belongs to the first bracket only if the last has one too. In a JSON string each is doubled.
_OPENING = r"(?:\\{1,2}(?=\[[^\[\]\n]{1,200}\\\]))?[\[【［\ue200][ ^]?"
_CLOSING = r" ?\\{0,2}[\]】］\ue201]"
_WORD = r"(?:cite(?: ?(?:\\?_|[-:：=\ue202]))?|citation ?[:：]) ?#?"
_JOINT = r"(?: ?[-–—~,;，；、&\ue202] ?|,? and | )"
_PLACE = r"(?:†[^\[\]【】\n]{0,40}|[,;] ?(?:pp?\.|pages?) ?\d{1,9}(?:[-–]\d{1,9})?|[,;])"
MARK = rf"{_OPENING}(?i:{_WORD}(?P<numbers>\d{{1,9}}(?:{_JOINT}(?:{_WORD}|#)?\d{{1,9}})*){_PLACE}?){_CLOSING}"
# Gemini puts these around a statement that it cites for.
_BOUND = rf"{_OPENING}(?i:cite\\{{0,2}}[_ -](?:start|end)){_CLOSING}"
_BOUNDS = re.compile(rf"{CODE}| {_BOUND}(?![^\s.,;:!?])|(?<![^ \n]){_BOUND} ?|{_BOUND}", re.MULTILINE)
_MARK = re.compile(MARK)
_BRACKET = re.compile(r"[\[【［\ue200]")
_RUN = re.compile(rf"{CODE}|(?P<space> ?)(?P<marks>(?:{MARK})+)", re.MULTILINE)


def mark(*numbers: int) -> str:
    return "".join(f"[cite:{number}]" for number in numbers)


def cite(text: str, shown: Mapping[int, Quote]) -> Cited:
    """A model's text with a marker in the place of each mark. A mark for a sentence that it was not shown goes."""

    def cited_by(run: re.Match[str]) -> list[Quote]:
        return list(dict.fromkeys(shown[number] for number in numbers_in(run["marks"] or "") if number in shown))

    text = without_bounds(text)
    # First, since dropping the mark from "[1[cite:99]]" leaves a number in brackets.
    text = _RUN.sub(lambda run: run[0] if run["code"] or cited_by(run) else "", text)
    free = free_markers(text)
    markers: dict[Quote, int] = {}

    def replace(run: re.Match[str]) -> str:
        if not (quotes := cited_by(run)):
            return run[0]
        markers.update((quote, next(free)) for quote in quotes if quote not in markers)
        return run["space"] + "".join(f"[{markers[quote]}]" for quote in quotes)

    text = _RUN.sub(replace, text)
    return Cited(text, {marker: quote for quote, marker in markers.items()})


def without_bounds(text: str) -> str:
    """Without [cite_start] and [cite_end], which cite nothing."""
    return _BOUNDS.sub(lambda found: found["code"] or "", text)


def numbers_in(text: str) -> list[int]:
    """Those of every mark in the text, in order and once each."""
    return list(dict.fromkeys(_expand(found["numbers"] for found in _MARK.finditer(text))))


def unmarked(text: str) -> str:
    """For a prompt: text from a source or a person, in which nothing can pass for a mark."""
    if not _BRACKET.search(text):  # Far quicker than the search for a mark.
        return text
    return _MARK.sub(lambda found: "({})".format(found[0].lstrip("\\")[1:-1].rstrip("\\")), text)


def _expand(lists: Iterable[str]) -> Iterator[int]:
    for first, last in re.findall(r"(\d+)(?: ?[-–—~] ?(\d+))?", ",".join(lists)):
        if int(last or first) - int(first) <= LONGEST_RANGE:
            yield from range(int(first), int(last or first) + 1)
