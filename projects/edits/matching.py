"""Finds the one place that a SEARCH block means, and works out the lines to put there.

From strictest to loosest: the same lines; but for trailing space; but for indentation, blank lines and the shape
of quotes; part of a line. The first way that finds anything decides, and it must find exactly one place.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from engine.text.clean import clean
from engine.text.diff import align
from projects.edits.indents import indent_of, reindenter
from projects.edits.operations import Hunk, Substitute
from projects.files.content import Line

NEARBY_LINES = 4
MAX_QUOTED_LINES = 40

_JOINED = r"\d\.\d|[A-Za-z]-[A-Za-z]"  # As in 0.25 and max-width.
_STRAIGHT = str.maketrans("‘’“”\xa0", "''\"\" ")  # As models copy them.


class Splice(NamedTuple):
    start: int
    stop: int
    lines: list[Line]


class NoMatch(Exception):
    """The search is not in the file."""


class Ambiguous(Exception):
    def __init__(self, starts: list[int]) -> None:
        self.starts = starts


def locate(file: list[Line], hunk: Hunk) -> Splice:
    try:
        return _locate(file, hunk)
    except Ambiguous as error:
        start, stop = _scope(file, hunk.anchors)
        try:
            found = _locate(file[start:stop], hunk)
        except (Ambiguous, NoMatch):
            raise error from None
        return Splice(start + found.start, start + found.stop, found.lines)


def _scope(file: list[Line], anchors: Sequence[str]) -> tuple[int, int]:
    """The lines that the anchors head: each with all that is indented below it."""
    start, stop = 0, len(file)
    for anchor in anchors:
        heads = [at for at in range(start, stop) if file[at].text.strip().startswith(anchor)]
        if len(heads) != 1:
            return 0, 0
        start, depth = heads[0], len(indent_of(file[heads[0]].text))
        below = (at for at in range(start + 1, stop) if re.match(r"\s*[\w@]", file[at].text))
        stop = next((at for at in below if len(indent_of(file[at].text)) <= depth), stop)
    return start, stop


def substituted(file: list[Line], substitute: Substitute) -> list[Line] | None:
    """If the old text is there to the letter: once, unless all are meant. Otherwise `locate` is to judge."""
    old, new = (text.replace("\r\n", "\n") for text in (substitute.old, substitute.new))
    whole = "".join(f"{clean(line.text)}\n" for line in file)

    def counts(at: int) -> bool:
        # From inside a deeper indentation, the new lines after the first would not be in line.
        is_shifted = old[0] in " \t" and "\n" in new and whole[at - 1 : at] in (" ", "\t")
        return not (is_shifted or _splits_token(whole, at) or _splits_token(whole, at + len(old)))

    found = list(_occurrences(whole, old, counts, len(whole) if substitute.everywhere else 2)) if old.strip() else []
    if not found or (len(found) > 1 and not substitute.everywhere):
        return None
    pieces, done = [], 0
    for at in found:
        if at >= done:
            pieces += [whole[done:at], new]
            done = at + len(old)
    text = "".join([*pieces, whole[done:]])
    return rewrite(file, text.removesuffix("\n").split("\n") if text else [])


def _locate(file: list[Line], hunk: Hunk) -> Splice:
    texts = [clean(line.text) for line in file]
    search, replace = [line.lstrip("\ufeff") for line in hunk.search], [line.lstrip("\ufeff") for line in hunk.replace]
    for key in (str, str.rstrip):
        if starts := _runs(list(map(key, texts)), list(map(key, search))):
            start = _only(starts)
            places: list[int | None] = list(range(start, start + len(search)))
            return Splice(start, start + len(search), _rewritten(file, places, search, replace))
    return _loosely(file, texts, search, replace) or _within_lines(file, texts, search, replace)


def rewrite(file: list[Line], texts: list[str]) -> list[Line]:
    """New lines for a whole file. Those that stay keep their own bytes."""
    return _rewritten(file, list(range(len(file))), [clean(line.text) for line in file], texts)


def nearby(file: list[Line], search: Sequence[str]) -> tuple[int, list[str]]:
    """The first line number and the text of the part of the file most like the search."""
    texts = [clean(line.text) for line in file]
    numbers: dict[str, list[int]] = {}
    for number, text in enumerate(texts):
        numbers.setdefault(text.strip()[:200], []).append(number)
    votes: Counter[int] = Counter()
    for offset, line in [(offset, line.strip()[:200]) for offset, line in enumerate(search) if line.strip()][:8]:
        for similar in [line] if line in numbers else get_close_matches(line, numbers, 1, 0.4):
            votes.update({number - offset: len(similar) for number in numbers[similar]})
    best = max(votes, key=votes.__getitem__, default=0)
    start = max(best - NEARBY_LINES, 0)
    quoted = texts[start : start + min(len(search) + 2 * NEARBY_LINES, MAX_QUOTED_LINES)]
    return start + 1, [text[:400] for text in quoted]


def _runs(lines: list[str], wanted: list[str]) -> list[int]:
    text, needle = "\n".join(["", *lines, ""]), "\n".join(["", *wanted, ""])
    return [text.count("\n", 0, at) for at in _occurrences(text, needle, lambda at: True)]


def _occurrences(text: str, needle: str, counts: Callable[[int], bool], limit: int = 10) -> Iterator[int]:
    """Overlapping ones too."""
    at = text.find(needle)
    while at != -1 and limit:
        if counts(at):
            limit -= 1
            yield at
        at = text.find(needle, at + 1)


def _only(starts: list[int]) -> int:
    if len(starts) > 1:
        raise Ambiguous(starts)
    return starts[0]


def _loose(line: str) -> str:
    return unicodedata.normalize("NFC", line.strip()).translate(_STRAIGHT)


def _loosely(file: list[Line], texts: list[str], search: list[str], replace: list[str]) -> Splice | None:
    filled = [number for number, text in enumerate(texts) if text.strip()]
    wanted = [number for number, text in enumerate(search) if text.strip()]
    found = _runs([_loose(texts[number]) for number in filled], [_loose(search[number]) for number in wanted])
    if not found:
        return None
    _only([filled[at] for at in found])
    numbers = filled[found[0] : found[0] + len(wanted)]
    reindent = reindenter([search[n] for n in wanted], [texts[n] for n in numbers], texts)
    if reindent is None:
        raise NoMatch

    # Pair each blank line of the search with a blank line of the file, where there is one.
    places: list[int | None] = [None] * len(search)
    for position, number in zip(wanted, numbers, strict=True):
        places[position] = number
    for position in range(wanted[0] - 1, -1, -1):
        if (below := places[position + 1]) and not texts[below - 1].strip():
            places[position] = below - 1
    for position in range(wanted[0] + 1, len(search)):
        above = places[position - 1]
        if places[position] is None and above is not None and above + 1 < len(texts) and not texts[above + 1].strip():
            places[position] = above + 1
    used = [place for place in places if place is not None]
    return Splice(used[0], used[-1] + 1, _rewritten(file, places, reindent(search), reindent(replace)))


def _rewritten(file: list[Line], places: list[int | None], old: list[str], new: list[str]) -> list[Line]:
    """Make in the file the change that lies between the old lines and the new, and no other.

    `places` gives the file's line for each old one.
    """
    skipped: dict[int, list[Line]] = {}  # The file's blank lines that the search left out, by the line they precede.
    previous = None
    for position, place in enumerate(places):
        if place is not None:
            skipped[position] = file[previous + 1 : place] if previous is not None else []
            previous = place

    # Trailing space is a change only if the search shows that the model can see the file's.
    exact = all(place is not None and clean(file[place].text) == old[n] for n, place in enumerate(places))
    key = str if exact else str.rstrip
    result: list[Line] = []
    for same, was, now in align(list(map(key, old)), list(map(key, new))):
        if same:
            for position in was:
                if (place := places[position]) is not None:
                    result += skipped[position] if result and result[-1].text.strip() else []
                    result.append(file[place])
            continue
        ends = [file[place].end for position in was if (place := places[position]) is not None]
        if was and now and new[now.start].strip():
            result += skipped.get(was.start, [])
        result += [Line(new[n], ends[min(i, len(ends) - 1)] or None if ends else None) for i, n in enumerate(now)]
    return result


def _within_lines(file: list[Line], texts: list[str], search: list[str], replace: list[str]) -> Splice:
    whole, given = "\n".join(texts), "\n".join(search).strip("\n")
    needle = given.strip()

    def is_whole_tokens(at: int) -> bool:
        return not _splits_token(whole, at) and not _splits_token(whole, at + len(needle))

    if not (found := list(_occurrences(whole, needle, is_whole_tokens))):
        raise NoMatch
    start = _only([whole.count("\n", 0, at) for at in found])
    stop = start + needle.count("\n") + 1
    column = found[0] - whole.rfind("\n", 0, found[0]) - 1
    raw = "\n".join(line.text for line in file[start:stop])
    head, tail = raw[:column], raw[column + len(needle) :]

    lines = "\n".join(replace).strip("\n").split("\n")
    if head.strip() in ("#", "//", "--") and len(lines) > 1 and not lines[1].lstrip().startswith(head.strip()):
        raise NoMatch  # The search took a commented-out line for code, and half of the new code would be a comment.
    if not head.strip() and stop - start == 1 and (reindent := reindenter([given], [texts[start]], texts)):
        head, new = "", "\n".join(reindent(lines)) or head
    else:
        new = "\n".join(lines).removeprefix(indent_of(given))
    new = new.removesuffix(given[len(given.rstrip()) :])
    return Splice(start, stop, rewrite(file[start:stop], (head + new + tail).split("\n")))


def _splits_token(text: str, at: int) -> bool:
    """Whether the offset is inside a name, a number or an operator: `TAX = 0.2` is no part of `MAX_TAX = 0.25`."""
    before, after = text[max(at - 2, 0) : at], text[at : at + 2]
    return bool(
        re.fullmatch(r"[^\W\u0e00-\u9fff]{2}|[=!<>+*&|-]=|&&|\|\|", before[-1:] + after[:1])
        or re.fullmatch(_JOINED, before[-1:] + after)
        or re.fullmatch(_JOINED, before + after[:1])
    )
