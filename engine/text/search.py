"""Ranks texts against a query with BM25, in any script and with no language setting. Slow to import.

Words are indexed as overlapping runs of four characters, so inflected forms and compounds find each other.
Chinese, Japanese and Korean are indexed as single characters and pairs.

`pack` indexes a few texts into bytes that can be stored. A `Segment` merges many packs in memory, and `scores` ranks
any subset of the texts of any segments, so texts come and go without the others being indexed again. Stored packs
depend on `_words`, `_grams` and `_hash`: a change to those needs a migration that has every text indexed anew.
"""

import math
import struct
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
import regex

PACK_TEXTS = 200  # Under 256, so that a text's number in its pack takes one byte.
K1, B = 1.2, 0.75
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
_NOT_LATIN = regex.compile(r"[\p{L}--[a-zA-Z]]", regex.VERSION1)
_HEADER = struct.Struct("<II")


def pack(texts: Sequence[str]) -> bytes:
    """Up to PACK_TEXTS texts: each one's length, each gram, how many texts have it, which they are, and how often."""
    hashed = [b"".join(map(_hashes, _words(text))) for text in texts]
    lengths = np.array([len(grams) // 4 for grams in hashed], "<u4")
    numbers = np.repeat(np.arange(len(texts), dtype=np.uint64), lengths)
    pairs, times = np.unique(
        np.frombuffer(b"".join(hashed), "<u4").astype(np.uint64) << 8 | numbers, return_counts=True
    )
    grams, holders = np.unique(pairs >> 8, return_counts=True)
    columns = (
        lengths,
        grams.astype("<u4"),
        *(column.astype(np.uint8) for column in (holders, pairs, times.clip(0, 255))),
    )
    return _HEADER.pack(len(texts), len(grams)) + b"".join(column.tobytes() for column in columns)


class Segment:
    """The texts of some packs, numbered on from one pack to the next. Safe to share between threads."""

    def __init__(self, packs: Iterable[bytes]) -> None:
        columns: list[list[bytes]] = [[], [], [], [], []]
        for data in packs:
            texts, distinct = _HEADER.unpack_from(data)
            pairs, at = (len(data) - _HEADER.size - 4 * texts - 5 * distinct) // 2, _HEADER.size
            for column, size in zip(columns, (4 * texts, 4 * distinct, distinct, pairs, pairs), strict=True):
                column.append(data[at : (at := at + size)])
        self.sizes = np.array([len(part) // 4 for part in columns[0]], np.int64)  # Texts in each pack.
        self.lengths, grams = (np.frombuffer(b"".join(column), "<u4") for column in columns[:2])
        holders, numbers, times = (np.frombuffer(b"".join(column), np.uint8) for column in columns[2:])

        # One sort of whole numbers, each a gram, a text and a count, is far quicker than sorting one column by another.
        firsts = (np.cumsum(self.sizes) - self.sizes).astype(np.uint32)
        merged = np.repeat(grams.astype(np.uint64) << 32, holders)
        merged |= (np.repeat(firsts, [len(part) for part in columns[3]] or 0) + numbers) << 8 | times
        merged.sort()
        self._entries = merged.astype(np.uint32)
        merged >>= 32
        starts = np.flatnonzero(np.concatenate([[len(merged) > 0], merged[1:] != merged[:-1]]))
        self._grams, self._starts = merged[starts].astype(np.uint32), np.append(starts, len(merged)).astype(np.uint32)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.lengths, self._entries, self._grams, self._starts))

    def entries(self, gram: int) -> np.ndarray:
        """For each text that has the gram: its number times 256, plus how often it has it."""
        at = int(self._grams.searchsorted(np.uint32(gram)))
        if at == len(self._grams) or self._grams[at] != gram:
            return self._entries[:0]
        return self._entries[self._starts[at] : self._starts[at + 1]]


def scores(query: str, segments: Sequence[Segment], wanted: np.ndarray) -> np.ndarray:
    """The score of each text of the segments, as if only the `wanted` ones were there.

    It is 0 unless the text has a word of the query other than "the", "of" and their like.
    """
    total, count, words = np.zeros(len(wanted)), int(wanted.sum()), _words(query)
    if not count or not words:
        return total
    lengths = np.concatenate([segment.lengths for segment in segments])
    damping = K1 * (1 - B + B * lengths / max(lengths[wanted].mean(), 1))
    firsts = np.cumsum([0, *(len(segment.lengths) for segment in segments[:-1])]) << 8

    def holding(gram: str) -> tuple[np.ndarray, np.ndarray]:
        key = _hash(gram)
        entries = np.concatenate([part.entries(key) + first for part, first in zip(segments, firsts, strict=True)])
        entries = entries[wanted[entries >> 8]]
        return entries >> 8, entries & 255

    for gram in dict.fromkeys(gram for word in words for gram in _grams(word)):
        texts, times = holding(gram)
        total[texts] += math.log(1 + (count - len(texts) + 0.5) / (len(texts) + 0.5)) * times / (times + damping[texts])
    has_word = np.zeros(len(wanted), bool)
    for grams in dict.fromkeys(map(frozenset, _terms(words))):
        held = np.bincount(np.concatenate([holding(gram)[0] for gram in grams]), minlength=len(wanted))
        has_word |= held >= WORD_SHARE * len(grams)
    return total * has_word


class Index:
    """A search index in memory, over a fixed list of texts. Safe to share between threads."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._segment = Segment(pack(texts[start : start + PACK_TEXTS]) for start in range(0, len(texts), PACK_TEXTS))

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        """Position and score of the best texts, best first; ties keep their order."""
        found = scores(query, [self._segment], np.ones(len(self._segment.lengths), bool))
        matches = np.flatnonzero(found)
        best = matches[np.argsort(-found[matches], kind="stable")[: max(limit, 0)]]
        return [(int(position), float(found[position])) for position in best]


def may_be_english(text: str) -> bool:
    """No, if many of its letters are not English ones, or if another language has more of its commonest words."""
    if len(_NOT_LATIN.findall(text)) > 1 + len(text) // 25:
        return False
    # Single letters are words in many languages, and names of things in all.
    words = {word for word in _words(text) if len(word) > 1}
    english, *others = (len(stop_list & words) for stop_list in _stop_lists())
    return max(others) <= max(english, 1)


def _hash(gram: str) -> int:
    return zlib.crc32(gram.encode())


@lru_cache(maxsize=30_000)
def _hashes(word: str) -> bytes:
    return b"".join([_hash(gram).to_bytes(4, "little") for gram in _grams(word)])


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
