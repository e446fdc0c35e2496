"""Splits requests, paths and identifiers into comparable words."""

import re
import sys
from collections import Counter
from functools import lru_cache

_NAME = re.compile(r"\w{2,100}")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-zß-ɏ]+\d*|\d+|[^\W\x00-ɏ]+")
_HAN = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_ENDINGS = ("ations", "ation", "ators", "ator", "ating", "ated", "ates", "ate", "ings", "ing", "ers", "ed", "er")


def singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "shes", "tches")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


def count_terms(text: str) -> dict[str, int]:
    """Words cut to their stems, so that "validation" finds "validators". Chinese is cut into pairs."""
    counts: dict[str, int] = {}
    for name, count in Counter(_NAME.findall(text)).items():
        for term in _terms_of_name(name):
            counts[term] = counts.get(term, 0) + count
    return counts


@lru_cache(maxsize=100_000)
def _terms_of_name(name: str) -> tuple[str, ...]:
    return tuple(sys.intern(term) for word in _WORD.findall(name) for term in _terms(word))


def _terms(word: str) -> tuple[str, ...]:
    if _HAN.match(word):
        return tuple(word[start : start + 2] for start in range(max(len(word) - 1, 1)))
    word = singular(word.lower())
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 4:
            word = word[: -len(ending)]
            word = word[:-1] if word[-1] == word[-2] and word[-1] not in "sl" else word
            break
    return (word.removesuffix("e") if len(word) > 4 else word,) if len(word) > 1 else ()
