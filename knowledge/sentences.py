"""Cuts text into sentences, which are cited. They are offsets, never copies."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import sentencex

Span = tuple[int, int]

SENTENCE_CHARACTERS = 500
# A source's language is not known, and may change within it. A full stop ends a sentence if it does in each of these.
LANGUAGES = ("en", "de")

_CLOSERS = r"""["'”’»)」』）*_]*"""
_END = re.compile(
    rf"[.!?…؟।]{_CLOSERS}(?:\[\d+\]|[⁰¹²³⁴-⁹])*(?=\s)|[。！？]+{_CLOSERS}"
    r"|\n(?=[ \t]*(?:[-*] |[•#|>]|\d+[.)] )|[^\n|]{0,300} \|)|\n[ \t\r]*\n"
)
_NEXT_WORD = re.compile(r"\s*(\S{1,20})")
_LAST_WORD = re.compile(r"\w[\w.]*$")
# An initial, an item's number, a German ordinal after its article, and what sentencex does not know.
_NO_END = re.compile(
    r"(?:\b(?:[^\W\d_]|Figs|Eq|Vol|pp|cf|ca|al|approx)|(?:^|\n)[ \t]*\d{1,3}(?:\.\d{1,3})*"
    r"|\b(?i:[ai]m|vom|beim|zu[mr]|de[mnrs]|die|das) \d{1,3})\.$"
)


def sentences(text: str) -> list[Span]:
    """Every sentence, without the space around it. One that runs on is cut between words."""
    cuts = [0, *sentence_ends(text), len(text)]
    return [span for start, end in pairwise(cuts) for span in _bounded(text, *trim(text, start, end))]


def sentence_ends(text: str) -> Iterator[int]:
    for end in _END.finditer(text):
        if end[0][0] in ".!?…" and (following := _NEXT_WORD.match(text, end.end())):
            if following[1][0].islower():
                continue
            if end[0] == ".":
                near = max(end.start() - 16, 0)
                word = _LAST_WORD.search(text, near, end.start())
                if _NO_END.search(text, near, end.end()) or (word and not _stops(word[0], following[1])):
                    continue
        yield end.end()


@lru_cache(maxsize=4096)
def _stops(word: str, following: str) -> bool:
    following = following.rstrip(".,;:") if following[0].isalnum() else "Then"
    sample = f"It is {word}. {following} too".encode(errors="replace").decode()
    return all(len(sentencex.segment(language, sample)) > 1 for language in LANGUAGES)


def _bounded(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > SENTENCE_CHARACTERS:
        low, high = start + SENTENCE_CHARACTERS // 3, start + SENTENCE_CHARACTERS
        gaps = (text.rfind(gap, low, high) + 1 for gap in ("\n", "; ", "；", "，", " "))
        cut = next(filter(None, gaps), high)
        yield trim(text, start, cut)
        start, end = trim(text, cut, end)
    if start < end:
        yield start, end


def trim(text: str, start: int, end: int) -> Span:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end
