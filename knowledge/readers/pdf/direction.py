"""A PDF stores right-to-left text in any order. Only the places of its glyphs say how it reads."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise

from knowledge.readers.pdf.words import RIGHT_TO_LEFT, Word

# Over a letter for each glyph's class: Latin words with what lies between them, or a number with its signs.
_LEFT_TO_RIGHT = re.compile(r"L(?:[^R]*[Ld])?|%*d(?:[-,m]*d)*[%m]*")
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "d", "AN": "d", "CS": ",", "ES": "-", "ET": "%", "NSM": "m"}
_LAM_ALEF = re.compile("([اأإآ])ل")
_MIRRORED = str.maketrans("()[]«»", ")(][»«")


def in_reading_order(words: list[Word], *, is_page_leftward: bool) -> list[Word]:
    """The words of a line that has right-to-left letters. Their places are mirrored if the line reads leftward."""
    glyphs = _spaced(_with_vowels(sorted(words, key=lambda word: word.left + word.right)))
    classes = "".join(_class(glyph.text) for glyph in glyphs)
    # Among Arabic letters, a percent sign or a dash is placed as a word is, and not as part of its number.
    if any(unicodedata.bidirectional(glyph.text[0]) == "AL" for glyph in glyphs):
        classes = classes.replace("%", "n").replace("-", "n")
    letters = {kind: sum(len(g.text) for g, c in zip(glyphs, classes, strict=True) if c == kind) for kind in "LR"}
    if is_leftward := (4 if is_page_leftward else 1) * letters["R"] > letters["L"]:
        spans = [(0, len(glyphs))]
    else:
        spans = [found.span() for found in re.finditer("R(?:[^L]*R)?", classes)]
    for start, end in spans:
        for found in _LEFT_TO_RIGHT.finditer(classes, start, end):
            glyphs[found.start() : found.end()] = reversed(glyphs[found.start() : found.end()])
        glyphs[start:end] = reversed(glyphs[start:end])
    brackets = re.sub(r"[^()\[\]]", "", "".join(glyph.text for glyph in glyphs))
    # Some programs store the bracket that is meant, and some the one that is drawn.
    is_mirrored = brackets.startswith((")", "]")) and brackets.endswith(("(", "["))
    # Laid out again from the left, in the order of reading, with each gap as wide as it was.
    ordered: list[Word] = []
    position = -max(word.right for word in words) if is_leftward else min(word.left for word in words)
    is_spaced = True
    for glyph in glyphs:
        left, position = position, position + glyph.right - glyph.left
        if glyph.text != " ":
            text = _plain(glyph.text).translate(_MIRRORED if is_mirrored else {})
            ordered.append(replace(glyph, text=text, left=left, right=position, is_spaced=is_spaced))
        is_spaced = glyph.text == " "
    return ordered


def _class(text: str) -> str:
    kinds = {_CLASSES.get(unicodedata.bidirectional(character), "n") for character in text}
    return next(kind for kind in "RLd%,-mn" if kind in kinds or kind == "n")


def _with_vowels(glyphs: list[Word]) -> list[Word]:
    """A vowel sign goes after the letter that it stands on."""
    letters = [glyph for glyph in glyphs if _class(glyph.text) != "m"]
    for sign in glyphs if letters else ():
        if _class(sign.text) == "m":
            middle = (sign.left + sign.right) / 2
            min(letters, key=lambda letter: max(letter.left - middle, middle - letter.right)).text += sign.text
    return letters or glyphs


def _spaced(glyphs: list[Word]) -> list[Word]:
    spaced = glyphs[:1]
    for before, glyph in pairwise(glyphs):
        if glyph.left - before.right > (0.12 if glyph.is_spaced or before.is_spaced else 0.22) * glyph.size:
            spaced.append(replace(glyph, text=" ", left=before.right, right=glyph.left))
        spaced.append(glyph)
    return spaced


def _plain(glyph: str) -> str:
    """Letters in place of their joined forms. One glyph for alef and lam is always lam, then alef."""
    return _LAM_ALEF.sub(r"ل\1", unicodedata.normalize("NFKC", glyph)) if RIGHT_TO_LEFT.search(glyph) else glyph
