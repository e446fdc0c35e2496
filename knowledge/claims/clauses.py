"""What each figure of a text is said of, as far as its clause or its table tells. It knows no grammar."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from engine.text.accents import folded
from engine.text.stop_words import STOP_WORDS
from knowledge.claims.units import currencies_in, scales_stated

NEAR = 60  # Characters.
STEM = 5  # Letters, so that "north" is "northern".

_WORD = re.compile(r"[\u3040-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u9fff][^\W_\u3040-\u9fff]*")
_AND = "and|but|while|whereas|versus|vs|against|compared|than|und|aber|während|et|mais|y|pero|e|mas|и|а|но"
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|[,;](?=\s)|[，、；]|(?<!\S)(?:{_AND})(?!\w)|\Z")
_YEAR = r"\b(?:19|20)\d\d\b"
_LEADING_YEAR = re.compile(rf"\W*(?:[^\W\d]+ ){{1,2}}{_YEAR}")  # As in "In 2023, …".
_SCORE = re.compile(r"(?: to |[-–:])\d")
_JOINT = re.compile(
    rf"(?:(?P<year>{_YEAR})|\b(?!{_YEAR})\d+)(?P<joint>,? (?:and|or) |, )(?=(?(year){_YEAR}|(?!{_YEAR})\d))"
)


class Clause(NamedTuple):
    start: int
    end: int
    words: list[str]  # Those that carry meaning, in order, figures included.


@lru_cache(maxsize=2048)
def _clauses(text: str, head: str) -> list[Clause]:
    """A table's cell is a clause, with its row's labels and its column's name. `head` is that of a lone row."""
    clauses, start = list[Clause](), 0
    for line in text.split("\n"):
        if "|" not in line:
            clauses += _in_prose(line, start)
        elif head:
            clauses += _in_row(line, start, head)
        else:
            head = line
            clauses += _in_row(line, start, "")
        start += len(line) + 1
    return clauses


def clause_at(text: str, start: int, head: str = "") -> Clause:
    return next((clause for clause in _clauses(text, head) if clause.start <= start < clause.end), Clause(0, 0, []))


def beside(text: str, start: int, end: int) -> set[str]:
    """What tells a figure from the others of its clause: the words since the last one, and those that touch it."""
    if _in_lists(text) & {start - 1, end}:
        return set()
    lead = re.split(r"\d", text[max(start - NEAR, 0) : start])[-1]
    before, after = (_bare(part) for part in (lead, text[end : end + NEAR]))
    touching = {f"{word} _" for word in before[-1:]}
    # A score turns round with its verb: one side won 3 to 1, and the other lost 1 to 3.
    return touching if _SCORE.match(text, end) else {*touching, *_words(lead), *(f"_ {word}" for word in after[:1])}


def _in_prose(line: str, offset: int) -> Iterator[Clause]:
    """Words with no figure among them belong to the next figure of their sentence."""
    start = 0
    for end in _CLAUSE_END.finditer(line):
        text = line[start : end.start()]
        goes_on = (end[0] == "," and _LEADING_YEAR.fullmatch(text)) or end.start() in _in_lists(line)
        if (any(map(str.isdigit, text)) and not goes_on) or not end[0] or _SENTENCE_END.match(line, end.start()):
            yield Clause(offset + start, offset + end.start(), _words(text))
            start = end.end()


@lru_cache(maxsize=256)
def _in_lists(text: str) -> set[int]:
    """What stands between years, or between other figures, of a list. Their order says nothing."""
    return {at for found in _JOINT.finditer(text) for at in range(*found.span("joint"))}


def _in_row(line: str, offset: int, head: str) -> Iterator[Clause]:
    cells, names = (list(re.finditer(r"(?:\\\||[^|])+", row)) for row in (line, head))
    labels = [cell[0] for at, cell in enumerate(cells) if not at or not re.search(r"(?<!\w)\d", cell[0])]
    for at, cell in enumerate(cells):
        name = names[at][0] if len(names) == len(cells) else ""
        for clause in _in_prose(cell[0], offset + cell.start()):
            yield clause._replace(words=_words(" ".join([*labels, name])) + clause.words)


def _words(text: str) -> list[str]:
    """A capital alone is a name, as in "plan A"."""
    words = (folded(word) for word in _bare(text) if word.isupper() or word.casefold() not in _filler())
    return [(word.removesuffix("s") or word)[:STEM] if word.isalpha() else word for word in words]


def _bare(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if not _is_part_of_a_sum(word)]


@lru_cache(maxsize=4096)
def _is_part_of_a_sum(word: str) -> bool:
    return bool(currencies_in(word) or scales_stated(word))


@cache
def _filler() -> frozenset[str]:
    return frozenset(" ".join(STOP_WORDS.values()).split())
