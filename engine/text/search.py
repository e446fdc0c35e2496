"""Ranks texts against a query with BM25, in any script and with no language setting.

Words are indexed as overlapping runs of four characters, so inflected forms and compounds find each other.
Chinese, Japanese and Korean are indexed as single characters and pairs.
"""

import logging
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import regex

GRAM = 4
# The share of a word's grams that a text must hold to count as having the word: "rivers" finds "river",
# while "nation" does not find "motion".
WORD_SHARE = 0.6

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_WORD = regex.compile(rf"[{_CJK}]+|[[\p{{L}}\p{{M}}\p{{N}}]--[{_CJK}]]+", regex.VERSION1)
_IS_CJK = regex.compile(f"[{_CJK}]").match
_IS_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]").match
# Accents, Hebrew and Arabic vowel marks, soft hyphens and joiners: people search without them.
_OPTIONAL_MARKS = regex.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u00ad\u200c\u200d]")
_STOP_LISTS = ("EN_PLUS", "GERMAN", "FRENCH", "SPANISH", "PORTUGUESE", "ITALIAN", "DUTCH", "RUSSIAN", "TURKISH")
_CJK_FILLER = regex.compile("什么|什麼|哪些|如何|怎么|怎样|为何|多少|[的了是吗呢のはをがにと]")


class Index:
    """A search index over a fixed list of texts. Safe to share between threads."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size = len(texts)
        self._vocabulary: dict[str, int] = {}
        ids_of_word: dict[str, list[int]] = {}
        documents = []
        for text in texts:
            document: list[int] = []
            for word in _words(text):
                if word not in ids_of_word:
                    ids_of_word[word] = [self._vocabulary.setdefault(g, len(self._vocabulary)) for g in _grams(word)]
                document += ids_of_word[word]
            documents.append(document)
        if self._vocabulary:
            import bm25s

            logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets its own level to DEBUG on import.
            self._bm25 = bm25s.BM25(k1=1.2)
            self._bm25.index((documents, self._vocabulary), create_empty_token=False, show_progress=False)

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        """Position and score of the best texts, best first; ties keep their order.

        A text is returned only if it has a word of the query other than "the", "of" and their like.
        """
        words = _words(query)
        ids = self._ids([gram for word in words for gram in _grams(word)])
        if not ids or limit <= 0:
            return []
        import numpy as np

        scores = self._bm25.get_scores_from_ids(ids)
        matches = np.flatnonzero(self._has_any(_terms(words)))
        best = matches[np.argsort(-scores[matches], kind="stable")[:limit]]
        return [(int(position), float(scores[position])) for position in best]

    def _ids(self, grams: list[str]) -> list[int]:
        return [self._vocabulary[gram] for gram in dict.fromkeys(grams) if gram in self._vocabulary]

    def _has_any(self, terms: list[list[str]]) -> Any:
        import numpy as np

        texts, starts = self._bm25.scores["indices"], self._bm25.scores["indptr"]
        found = np.zeros(self._size, dtype=bool)
        for grams in terms:
            if postings := [texts[starts[gram] : starts[gram + 1]] for gram in self._ids(grams)]:
                found |= np.bincount(np.concatenate(postings), minlength=self._size) >= WORD_SHARE * len(set(grams))
        return found


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold())


def _runs(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(max(len(text) - length, 0) + 1)]


def _grams(word: str) -> list[str]:
    if _IS_CJK(word):
        return [*word, *_runs(word, 2)] if len(word) > 1 else [word]
    return _runs(f" {word} ", GRAM)


def _terms(words: list[str]) -> list[list[str]]:
    """The grams of each part of a query that carries meaning."""
    # One language's list only: "war" and "die" are filler in German, but not in English.
    filler = max(_stop_lists(), key=lambda stop_list: len(stop_list.intersection(words)))
    return [grams for word in [word for word in words if word not in filler] or words for grams in _word_terms(word)]


def _word_terms(word: str) -> Iterator[list[str]]:
    if _IS_CJK(word):
        for part in [part for part in _CJK_FILLER.split(word) if part] or [word]:
            yield from ([pair] for pair in _runs(part, 2))
    elif _IS_UNSPACED(word):
        yield from ([gram] for gram in _grams(word))
    else:
        # Without the gram that marks the word's end, so that "cat" finds "cats".
        yield _runs(f" {word}", GRAM) if len(word) >= GRAM - 1 else _grams(word)
        if len(word) >= GRAM and word.endswith("s"):
            yield _grams(word[:-1])
            if word.endswith("ies"):
                yield _grams(f"{word[:-3]}y")


@cache
def _stop_lists() -> list[frozenset[str]]:
    from bm25s import stopwords

    return [frozenset(_words(" ".join(getattr(stopwords, f"STOPWORDS_{name}")))) for name in _STOP_LISTS]
