"""Cuts text into sentences, which are cited. They are offsets, never copies."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

try:
    import sentencex
except ModuleNotFoundError:  # It is optional.
    sentencex = None

Span = tuple[int, int]

SENTENCE_CHARACTERS = 500
# A source's language is not known, and may change within it. A full stop ends a sentence if it does in each of these.
LANGUAGES = ("en", "de", "fr", "pt", "pl", "ru")
# These shorten words to "ago." and "best.", so each has a say only near one of its commonest words.
_LANGUAGE_OF = {
    word: language
    for language, words in {"es": "el la los las y", "it": "il di che è della", "nl": "de het een van"}.items()
    for word in words.split()
}
_TELLING = re.compile(rf"(?<![\w-])(?:{'|'.join(_LANGUAGE_OF)})(?= )", re.IGNORECASE)

_CLOSERS = r"""["'”’»)」』）*_]*"""
_END = re.compile(
    rf"[.!?…؟।]{_CLOSERS}(?:\[\d+\]|[⁰¹²³⁴-⁹])*(?=\s)|[。！？]+{_CLOSERS}"
    r"|\n(?=[ \t]*(?:[-*] |[•#|>]|\d+[.)] )|[^\n|]{0,300}(?: \||\S {3,}\d| … \d))|\n[ \t\r]*\n"
)
_NEXT_WORD = re.compile(r"\s*(\S{1,20})")
_CLAUSE_NUMBER = re.compile(r"\s+\d{1,2}(?:\.\d{1,2})*\.(?= +[^\W\d]| \()")
_BEFORE_NUMBERS = re.compile(r"(?:\b[A-Z][a-z]{1,3}|\b(?:nos?|art|sect?|para|fig|tab|eq|ch))\Z")  # As in "No. 5.".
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
    numbered = 0  # Where the last clause's number ends. It belongs to the sentence after it.
    for end in _END.finditer(text):
        if end.end() <= numbered:
            continue
        following = _NEXT_WORD.match(text, end.end()) if end[0][0] in ".!?…" else None
        if number := _clause_number_after(text, end):
            numbered = number.end()
        if number or not following or not _goes_on(text, end, following[1]):
            yield end.end()


def _clause_number_after(text: str, end: re.Match[str]) -> re.Match[str] | None:
    number = _CLAUSE_NUMBER.match(text, end.end()) if end[0][0] == "." else None
    if not number or "\n" in number[0] or _BEFORE_NUMBERS.search(text, max(end.start() - 5, 0), end.start()):
        return None
    return None if _goes_on(text, end, "Then") else number


def _goes_on(text: str, end: re.Match[str], following: str) -> bool:
    # A row of dots has no end within it, and one that leads to a figure has none at all.
    is_dots = end[0] == "…" or text.endswith((".", ". "), 0, end.start())
    if following[0].islower() or following == "." or (is_dots and following[0].isdigit()):
        return True
    return end[0] == "." and _shortens(text, end.start(), following)


def _shortens(text: str, stop: int, following: str) -> bool:
    if _NO_END.search(text, near := max(stop - 16, 0), stop + 1):
        return True
    if sentencex is None or not (word := _LAST_WORD.search(text, near, stop)):
        return False
    if word[0].isalpha() and following[0].isalpha() and not _may_be_short(word[0]):
        return False
    others = {_LANGUAGE_OF.get(found.lower(), "en") for found in _TELLING.findall(text, max(stop - 80, 0), stop + 80)}
    return _are_joined(word[0], following.rstrip(".,;:") if following[0].isalnum() else "Then", (*LANGUAGES, *others))


@lru_cache(maxsize=4096)
def _may_be_short(word: str) -> bool:
    """Most words that end a sentence are no abbreviation in any language, whatever follows them."""
    return _are_joined(word, "Name", (*LANGUAGES, *set(_LANGUAGE_OF.values())))


def _are_joined(word: str, following: str, languages: tuple[str, ...]) -> bool:
    sample = f"It is {word}. {following} too".encode(errors="replace").decode()
    return any(len(sentencex.segment(language, sample)) == 1 for language in languages)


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
