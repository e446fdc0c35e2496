"""Decides whether the hyphen at the end of a line is the word's own, by how the rest of the document spells it."""

import re
from collections import Counter
from itertools import pairwise

_WORD = re.compile(r"\w+(?:[-‐]\w+)*")
_BROKEN = re.compile(r"([\w‐-]*?)([^\W_]+)([-‐\xad])$")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
# These break no words unless they are told to.
_WORD_PROCESSORS = re.compile("Skia|Word|LibreOffice|OpenOffice|Google|ReportLab", re.IGNORECASE)


class Joiner:
    def __init__(self, lines: list[str], producer: str) -> None:
        self._words: Counter[str] = Counter()
        for before, line in pairwise(["", *lines]):
            words = _WORD.findall(line.lower().replace("‐", "-"))
            start = 1 if before.endswith(("-", "‐")) else 0
            end = -1 if line.endswith(("-", "‐")) else None
            for word in words[start:end]:
                parts = word.split("-")
                self._words.update([word] if len(parts) == 1 else [*parts, *map("-".join, pairwise(parts))])
        votes = sum(self._vote(*parts[:2]) for pair in pairwise(lines) if (parts := _parts(*pair)))
        self._breaks_words = votes > 0 or (votes == 0 and not _WORD_PROCESSORS.search(producer))

    def join(self, text: str, line: str, between: str = "\n") -> str:
        if parts := _parts(text, line):
            head, tail, hyphen, is_compound = parts
            vote = self._vote(head, tail)
            if hyphen == "\xad" or vote > 0:
                return text[:-1] + line
            # As in “pre- and post-war”.
            if tail in ("and", "or", "und", "oder"):
                return f"{text} {line}"
            are_words = min(len(head), len(tail)) > 2 and self._words[head.lower()] and self._words[tail.lower()]
            is_own = vote < 0 or are_words or is_compound or not (head[-1].islower() and tail[0].islower())
            return (text if is_own or not (self._breaks_words or hyphen == "‐") else text[:-1]) + line
        is_unspaced = _UNSPACED.fullmatch(text[-1:] + line[:1]) or re.search(r"\w[–—]$", text[-2:])
        return text + line if is_unspaced else text + between + line

    def _vote(self, head: str, tail: str) -> int:
        """1 if the document spells it as one word, and -1 if with a hyphen. Digits are never run together."""
        if not (head + tail).isalpha():
            return 0
        whole, hyphenated = self._words[(head + tail).lower()], self._words[f"{head}-{tail}".lower()]
        if whole == hyphenated:
            return 0
        return 1 if whole > hyphenated else -1


def _parts(text: str, line: str) -> tuple[str, str, str, bool] | None:
    """What stands on each side of the hyphen, the hyphen, and whether the word has other hyphens."""
    if text.endswith(("-", "‐", "\xad")) and (head := _BROKEN.search(text[-60:])) and (tail := _WORD.match(line)):
        first, *more = re.split("[-‐]", tail[0])
        return head[2], first, head[3], bool(head[1] or more)
    return None
