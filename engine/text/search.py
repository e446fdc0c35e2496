"""Ranks texts against a query with BM25, in any script and with no language setting. Slow to import.

Words are indexed as overlapping runs of four characters, so inflected forms and compounds find each other.
Chinese, Japanese and Korean are indexed as single characters and pairs.

`pack` indexes a few texts into bytes that can be stored. A `Segment` merges many packs in memory, and `scores` ranks
any subset of the texts of any segments, so texts come and go without the others being indexed again. Stored packs
depend on `_spaced` and `_hashed_grams`: a change to those needs a migration that has every text indexed anew.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Literal

import numpy as np
import regex

from engine.text.accents import folded
from engine.text.stop_words import STOP_WORDS

PACK_TEXTS = 200  # Under 256, so that a text's number in its pack takes one byte.
K1, B = 1.2, 0.75
GRAM = 4
# The share of a word's grams that a text must hold to count as having the word: "rivers" finds "river",
# while "nation" does not find "motion".
WORD_SHARE = 0.6

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_IN_WORD = regex.compile(rf"[{_CJK}\p{{L}}\p{{M}}\p{{N}}]").match
_CJK_RUN = regex.compile(f"[{_CJK}]+")
_IS_CJK = _CJK_RUN.match
_IS_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]").match
_CJK_FILLER = regex.compile("什么|什麼|哪些|如何|怎么|怎样|为何|多少|[的了是吗呢のはをがにと]")
_NOT_LATIN = regex.compile(r"[\p{L}--[a-zA-Z]]", regex.VERSION1)
_HEADER = struct.Struct("<II")
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def pack(texts: Sequence[str]) -> bytes:
    """Up to PACK_TEXTS texts: each one's length, each gram, how many texts have it, which they are, and how often."""
    spaced = [f" {_spaced(text)}" for text in texts]
    hashes, places = _hashed_grams("".join(spaced))
    numbers = np.repeat(np.arange(len(texts), dtype=np.uint8), [len(text) for text in spaced] or 0)[places]
    lengths = np.bincount(numbers, minlength=len(texts)).astype("<u4")
    pairs, times = np.unique(hashes.astype(np.uint64) << 8 | numbers, return_counts=True)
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

    def holders(self, grams: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The wanted texts that have each gram, one gram after the other; how often they do; and how many they are."""
        first, last = (self._starts[self._grams.searchsorted(grams, side)].astype(np.int64) for side in _SIDES)
        counts = last - first
        entries = self._entries[np.repeat(last - np.cumsum(counts), counts) + np.arange(counts.sum())]
        if not wanted.all():
            kept = wanted[entries >> 8]
            entries, counts = (
                entries[kept],
                np.bincount(np.repeat(np.arange(len(grams)), counts)[kept], None, len(grams)),
            )
        return entries >> 8, entries & 255, counts


def scores(query: str, segments: Sequence[Segment], wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text's score, as if only the `wanted` ones were there, and the share of the query's words that it has.

    Both are 0 unless the text has a word of the query other than "the", "of" and their like.
    """
    count, (grams, scored, terms) = int(wanted.sum()), _parse(query)
    if not count or not len(grams):
        return np.zeros(len(wanted)), np.zeros(len(wanted))
    masks = np.split(wanted, np.cumsum([len(segment.lengths) for segment in segments[:-1]], dtype=int))
    parts = list(zip(segments, masks, strict=True))
    usual = max(sum(int(segment.lengths[mask].sum()) for segment, mask in parts) / count, 1)
    # Looked up twice, since all the segments' holders of a long query would be too much to keep.
    holding = sum(segment.holders(grams, mask)[2] for segment, mask in parts)
    rarity = np.log(1 + (count - holding + 0.5) / (holding + 0.5)) * scored

    def score(segment: Segment, mask: np.ndarray) -> np.ndarray:
        texts, times, counts = segment.holders(grams, mask)
        damping = K1 * (1 - B + B * segment.lengths / usual)
        total = np.bincount(texts, np.repeat(rarity, counts) * times / (times + damping[texts]), len(mask))
        edges, words = [0, *np.cumsum(counts).tolist()], np.zeros(len(mask))
        for term in terms:
            held = [texts[edges[at] : edges[at + 1]] for at in term if edges[at] < edges[at + 1]]
            if len(held) >= WORD_SHARE * len(term):
                words += np.bincount(np.concatenate(held), None, len(mask)) >= WORD_SHARE * len(term)
        return np.stack([total * (words > 0), words / max(len(terms), 1)])

    total, shares = np.concatenate([score(segment, mask) for segment, mask in parts], axis=1)
    return total, shares


@lru_cache(maxsize=64)
def _parse(query: str) -> tuple[np.ndarray, np.ndarray, list[list[int]]]:
    """Its grams' hashes; whether each counts toward a score; and for each of its terms, the places of its grams."""
    words = list(dict.fromkeys(_words(query)))
    scored = dict.fromkeys(gram for word in words for gram in _grams(word))
    terms = list(dict.fromkeys(map(frozenset, _terms(words))))
    places = {gram: at for at, gram in enumerate(dict.fromkeys(chain(scored, *terms)))}
    grams = np.array(list(places), np.uint32)
    return grams, np.arange(len(grams)) < len(scored), [[places[gram] for gram in term] for term in terms]


class Index:
    """A search index in memory, over a fixed list of texts. Safe to share between threads."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._segment = Segment(pack(texts[start : start + PACK_TEXTS]) for start in range(0, len(texts), PACK_TEXTS))

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        """Position and score of the best texts, best first; ties keep their order."""
        found, _ = scores(query, [self._segment], np.ones(len(self._segment.lengths), bool))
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


class _WordCharacters(dict[int, int]):
    """For `str.translate`: any other character becomes a space."""

    def __missing__(self, code: int) -> int:
        self[code] = code if _IN_WORD(chr(code)) else ord(" ")
        return self[code]


_word_characters = _WordCharacters()


def _spaced(text: str) -> str:
    """Its words, with only spaces between them."""
    text = folded(text)
    return (text if text.isascii() else _CJK_RUN.sub(r" \g<0> ", text)).translate(_word_characters)


def _words(text: str) -> list[str]:
    return _spaced(text).split()


def _hashed_grams(spaced: str) -> tuple[np.ndarray, np.ndarray]:
    """The CRC-32 of each gram of words that follow a space, and where it begins.

    All at once, since word by word a sheet's figures take several times as long.
    """
    spaced += " " * (GRAM - 1)
    codes = np.frombuffer(spaced.encode("utf-32-le"), "<u4")
    is_space = codes == ord(" ")
    is_cjk = np.isin(codes, [code for code in np.unique(codes[codes > 127]).tolist() if _IS_CJK(chr(code))])
    is_other = ~is_space & ~is_cjk
    by_length = {
        GRAM: is_other[1:-2] & is_other[2:-1],
        3: is_space[:-3] & is_other[1:-2] & is_space[2:-1],  # A word of one letter, with its spaces.
        1: is_cjk,
        2: is_cjk[:-1] & is_cjk[1:],
    }
    data = np.frombuffer(spaced.encode(), np.uint8)
    offsets = np.flatnonzero(data & 0xC0 != 0x80)  # Of each character's first byte.
    starts = {length: np.flatnonzero(begins) for length, begins in by_length.items()}
    hashes = [_crcs(data, offsets[at], offsets[at + length]) for length, at in starts.items() if len(at)]
    return np.concatenate([np.zeros(0, "<u4"), *hashes]), np.concatenate(list(starts.values()))


def _crcs(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A CRC is that of as many zeros, XORed with what each byte adds in its place.

    Stored packs hold these values. A call of `zlib.crc32` for each gram gives the same, but packs a third as fast.
    """
    of_zeros, added = _crc_tables()
    sizes = ends - starts
    crcs = of_zeros.take(sizes)
    for back in range(1, sizes.max() + 1):
        crcs ^= added[back - 1].take(data.take(ends - back) * (sizes >= back))
    return crcs


@cache
def _crc_tables() -> tuple[np.ndarray, np.ndarray]:
    most = 4 * GRAM  # Bytes of a gram.
    of_zeros = np.array([zlib.crc32(bytes(size)) for size in range(most + 1)], "<u4")
    crcs = [[zlib.crc32(bytes([byte]) + bytes(after)) for byte in range(256)] for after in range(most)]
    return of_zeros, np.array(crcs, "<u4") ^ of_zeros[1:, None]


@lru_cache(maxsize=30_000)
def _grams(word: str) -> list[int]:
    """Their hashes, in order. Chinese, Japanese and Korean have their characters first, and then their pairs."""
    return _hashed_grams(f" {word}")[0].tolist()


def _terms(words: list[str]) -> list[list[int]]:
    """The grams of each part of a query that carries meaning."""
    # One language's list only: "war" and "die" are filler in German, but not in English.
    filler = max(_stop_lists(), key=lambda stop_list: len(stop_list.intersection(words)))
    return [grams for word in [word for word in words if word not in filler] or words for grams in _word_terms(word)]


def _word_terms(word: str) -> Iterator[list[int]]:
    if _IS_CJK(word):
        for part in [part for part in _CJK_FILLER.split(word) if part] or [word]:
            yield from ([pair] for pair in _grams(part)[len(part) :] or _grams(part))
    elif _IS_UNSPACED(word):
        yield from ([gram] for gram in _grams(word))
    else:
        # Without the gram that marks the word's end, so that "cat" finds "cats".
        yield _grams(word)[:-1] if len(word) >= GRAM - 1 else _grams(word)
        if len(word) >= GRAM and word.endswith("s"):
            yield _grams(word[:-1])
            if word.endswith("ies"):
                yield _grams(f"{word[:-3]}y")


@cache
def _stop_lists() -> list[frozenset[str]]:
    return [frozenset(_words(words)) for words in STOP_WORDS.values()]
