"""Undoes two effects of display type: text that is drawn twice at one place, and letters that are spaced wide."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

from knowledge.readers.pdf.words import RIGHT_TO_LEFT, Word

# Each is a share of the font's size.
SAME_PLACE = 0.12
LETTER_GAP = 0.55
WORD_GAP = 0.2  # Beyond the gap between letters.
DIGIT_GAP = 1.3  # As in a form's row of boxes.
KERNING = 0.08

SPELLED_LETTERS = 4


def drawn_once(words: list[Word]) -> list[Word]:
    """An outline or a shadow is the same text again. A word that is drawn in parts goes only if all of them repeat."""
    seen: defaultdict[tuple[str, int], list[Word]] = defaultdict(list)

    def is_copy(word: Word) -> bool:
        reach, band = min(SAME_PLACE * word.size, (word.right - word.left) / 2), int(word.baseline // 10)
        return any(
            max(abs(other.left - word.left), abs(other.right - word.right), abs(other.baseline - word.baseline)) < reach
            for offset in (0, -1, 1)
            for other in seen.get((word.text, band + offset), ())[-200:]
        )

    kept: list[Word] = []
    starts = [at for at, word in enumerate(words) if not at or word.is_spaced or word.left <= words[at - 1].left]
    for start, end in pairwise([*starts, len(words)]):
        if not all(map(is_copy, parts := words[start:end])):
            kept += parts
            for word in parts:
                seen[word.text, int(word.baseline // 10)].append(word)
    return kept


def closed_up(words: list[Word]) -> tuple[list[Word], bool]:
    """Also whether digits were left that may be one number or several, such as “1 2 3” with no word beside it."""
    result: list[Word] = []
    is_in_doubt = False
    for glyphs in _lone_glyphs(words):
        if lettered := _lettered(glyphs):
            result += lettered
        else:
            result += glyphs
            is_in_doubt |= any(_may_be_one_number(glyphs[at : at + 3]) for at in range(len(glyphs) - 2))
    return result, is_in_doubt


def _lettered(glyphs: list[Word]) -> list[Word]:
    """The words, if wider gaps part them, and one that is spelled out shows what the narrow gaps mean."""
    if len(glyphs) <= SPELLED_LETTERS:
        return []
    narrow = min(_gap(*pair) for pair in pairwise(glyphs))
    words, inner = glyphs[:1], []
    for before, glyph in pairwise(glyphs):
        if glyph.follows_space or (gap := _gap(before, glyph)) > narrow + WORD_GAP:
            words.append(glyph)
        else:
            words[-1] = replace(words[-1], text=words[-1].text + glyph.text, right=glyph.right)
            inner.append(gap)
    spelled = (word.text.rstrip(".,:") for word in words)
    # The labels “a b c d” are no word.
    has_word = any(len(text) >= SPELLED_LETTERS and text.isalpha() and list(text) != sorted(text) for text in spelled)
    return words if has_word and len(words) > 1 and _are_even(inner, LETTER_GAP) else []


def _lone_glyphs(words: list[Word]) -> Iterator[list[Word]]:
    """Glyphs that follow each other on a line, in one style. Any other word comes alone."""

    def goes_on(last: Word, word: Word) -> bool:
        if len(last.text) != 1 or len(word.text) != 1 or RIGHT_TO_LEFT.match(word.text):
            return False
        is_alike = (last.size, last.turn, last.marks, last.place) == (word.size, word.turn, word.marks, word.place)
        return is_alike and abs(last.baseline - word.baseline) < 0.05 * word.size and 0.1 < _gap(last, word) < 2

    starts = [at for at, word in enumerate(words) if not at or not goes_on(words[at - 1], word)]
    return (words[start:end] for start, end in pairwise([*starts, len(words)]))


def _may_be_one_number(glyphs: list[Word]) -> bool:
    if not all(glyph.text.isdigit() and not glyph.is_code for glyph in glyphs):
        return False
    gaps = [_gap(*pair) for pair in pairwise(glyphs)]
    are_apart = glyphs[1].is_spaced or gaps[0] > 0.22
    return are_apart and not any(glyph.follows_space for glyph in glyphs[1:]) and _are_even(gaps, DIGIT_GAP)


def _are_even(gaps: list[float], widest: float) -> bool:
    usual = median(gaps)
    return usual < widest and all(abs(gap - usual) < KERNING for gap in gaps)


def _gap(before: Word, word: Word) -> float:
    return (word.left - before.right) / word.size
