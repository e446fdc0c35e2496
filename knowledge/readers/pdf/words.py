"""A page's characters, gathered into words that know their place, size and font."""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from knowledge.readers.layout.runs import Mark, stored_symbols
from knowledge.readers.pdf.drawn import Box, Drawn
from knowledge.readers.pdf.tags import Place

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
UNKNOWN = "\ufffd"

_FIXED_WIDTH = re.compile(r"mono(?!type)|courier|consol|menlo|typewriter|cmtt|sftt|txtt|code(?:pro|-)|nimbusmon", re.I)
_NO_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffe\uffff]")
_WORD = re.compile(r"[^ \t\r\n\xa0]+")


@dataclass(slots=True)
class Word:
    """Its place is measured along its own baseline, so that turned text reads as level text does."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    turn: int = 0  # Degrees.
    is_spaced: bool = True  # A space or a line end comes before it.
    is_code: bool = False
    marks: tuple[Mark, ...] = ()
    is_drawn_apart: bool = False  # From the word before it, with no space between them.
    follows_space: bool = False  # One that the file holds, and PDFium did not make up. Known only for a lone glyph.
    opens_cell: bool = False
    place: Place | None = None  # In a tagged table.


class _Pen(NamedTuple):
    baseline: float
    size: float
    turn: int
    font: str
    is_code: bool
    is_unpainted: bool
    is_white: bool
    place: Place | None


class PageText:
    def __init__(self, page: Any, drawn: Drawn, strikes: list[Box], places: dict[int, Place]) -> None:
        self._places = places
        self._page, self._drawn, self._strikes = page.get_textpage(), drawn, strikes
        self._raw, self._frame = self._page.raw, Box(*page.get_bbox())
        self._rect, self._pens = raw.FS_RECTF(), dict[bytes, _Pen]()
        self.has_hidden = self.has_unknown = False

    def words(self) -> list[Word]:
        codes = (raw.FPDFText_GetUnicode(self._raw, index) for index in range(self._page.count_chars()))
        # PDFium puts a 2 for a hyphen at the end of a line, and leaves that line end out.
        text = "".join(chr(code) if code <= 0x10FFFF else UNKNOWN for code in codes)
        placed = [
            (start, end, box, pen, start == found.start())
            for found in _WORD.finditer(text)
            for part in self._parts(text, *found.span())
            for start, end, box, pen in self._close_set(*part)
        ]
        words: list[Word] = []
        for start, end, box, pen, is_spaced in placed:
            if self._is_hidden(pen, box):
                self.has_hidden = True
                continue
            word = self._word(text[start:end], box, pen, is_spaced)
            if is_spaced and words and self._touches(words[-1], word, start):
                word.is_spaced = False
            elif is_spaced and words and raw.FPDFText_IsGenerated(self._raw, start - 1) == 1:
                word.is_drawn_apart = self._owner(start) != self._owner(start - 2)
            if end - start == 1:
                before = takewhile(lambda index: text[index] in " \xa0", range(start - 1, -1, -1))
                word.follows_space = any(raw.FPDFText_IsGenerated(self._raw, index) == 0 for index in before)
            words.append(word)
            if self._strikes and not pen.turn:
                words[-1:] = self._struck(word, text, start, end, pen)
        self._page.close()
        return words

    def _parts(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The stretches of a word that were drawn in one go. Right-to-left text is taken glyph by glyph."""
        if RIGHT_TO_LEFT.search(text, max(start - 20, 0), end + 20):
            key = self._origin
        elif end - start == 1 or self._owner(start) == self._owner(end - 1):
            yield start, end
            return
        else:
            key = self._owner
        for _, group in groupby(range(start, end), key):
            indexes = list(group)
            yield indexes[0], indexes[-1] + 1

    def _close_set(self, start: int, end: int) -> list[tuple[int, int, Box, _Pen]]:
        """Acrobat draws the digits of neighbouring cells as one word, with its letters spaced far apart."""
        pen, box = self._pen(start), self._box(start, end)
        if pen.turn or box.right - box.left < pen.size * (1.3 * (end - start) - 0.8):
            return [(start, end, box, pen)]
        boxes = [self._box(index, index + 1) for index in range(start, end)]
        cuts = [at for at, (a, b) in enumerate(pairwise(boxes), start + 1) if b.left - a.right > 0.8 * pen.size]
        return [(first, last, self._box(first, last), pen) for first, last in pairwise([start, *cuts, end])]

    def _touches(self, before: Word, word: Word, start: int) -> bool:
        """PDFium makes up a space or a line end between some glyphs that touch, such as the kerned ones of 11."""
        if not -word.size < word.left - before.right < 0.2 * word.size:
            return False
        if not raw.FPDFText_IsGenerated(self._raw, start - 1):
            return False
        # The box of an italic letter reaches into the space beside it, so letters must be closer than digits.
        gap = turned(*self._origin(start), word.turn)[0] - before.right
        return gap < (0.05 if before.text[-1].isalpha() else 0.13) * word.size

    def _owner(self, index: int) -> Any:
        return bytes(raw.FPDFText_GetTextObject(self._raw, index))

    def _origin(self, index: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._raw, index, x, y)
        return x.value, y.value

    def _pen(self, index: int) -> _Pen:
        if (owner := self._owner(index)) not in self._pens:
            matrix, name, colour = raw.FS_MATRIX(), ctypes.create_string_buffer(128), [ctypes.c_uint() for _ in "rgba"]
            raw.FPDFText_GetMatrix(self._raw, index, matrix)
            raw.FPDFText_GetFontInfo(self._raw, index, name, len(name), None)
            has_colour = raw.FPDFText_GetFillColor(self._raw, index, *colour)
            mode = raw.FPDFTextObj_GetTextRenderMode(item := raw.FPDFText_GetTextObject(self._raw, index))
            is_filled = has_colour and mode == raw.FPDF_TEXTRENDERMODE_FILL
            turn, font = round(math.degrees(math.atan2(matrix.b, matrix.a))), name.value.decode("latin-1")
            size = abs(raw.FPDFText_GetFontSize(self._raw, index)) * math.hypot(matrix.c, matrix.d)
            # Bitmap fonts have a size of their own, whatever the text's is.
            if size < 2:
                box = self._box(index, index + 1)
                size = max(size, 1.4 * (box.top - box.bottom), 0.1)
            self._pens[owner] = _Pen(
                turned(*self._origin(index), turn)[1],
                size,
                turn,
                font,
                is_code=bool(_FIXED_WIDTH.search(font)),
                is_unpainted=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (is_filled and not colour[3].value),
                is_white=is_filled and min(part.value for part in colour) > 250,
                place=self._places.get(raw.FPDFPageObj_GetMarkedContentID(item)),
            )
            self.has_unknown |= raw.FPDFText_HasUnicodeMapError(self._raw, index) == 1
        return self._pens[owner]

    def _box(self, start: int, end: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._raw, start, rect)
        left, bottom, right, top = rect.left, rect.bottom, rect.right, rect.top
        if end - start > 1:
            raw.FPDFText_GetLooseCharBox(self._raw, end - 1, rect)
        return Box(min(left, rect.left), min(bottom, rect.bottom), max(right, rect.right), max(top, rect.top))

    def _is_hidden(self, pen: _Pen, box: Box) -> bool:
        """The text that OCR puts on a scan is unpainted too, and white text shows on anything drawn behind it."""
        if pen.is_unpainted or pen.is_white:
            # Text that is drawn as outlines may come with an unpainted copy.
            return not any(map(box.lies_on, self._drawn.images)) and not any(map(box.lies_on, self._drawn.shapes))
        # What runs off the right edge or the foot is the overflow of a long line or page.
        return box.right < self._frame.left or box.bottom > self._frame.top

    def _word(self, text: str, box: Box, pen: _Pen, is_spaced: bool) -> Word:
        if not (text.isascii() and text.isprintable()):
            text = text[:-1] + "-" if text.endswith("\x02") else text
            text = stored_symbols(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), pen.font)
            text = _NO_CHARACTER.sub(UNKNOWN, text)
            self.has_unknown |= UNKNOWN in text
        left, right = box.left, box.right
        if pen.turn:
            along = [turned(x, y, pen.turn)[0] for x in (left, right) for y in (box.bottom, box.top)]
            left, right = min(along), max(along)
        return Word(text, left, right, pen.baseline, pen.size, pen.turn, is_spaced, pen.is_code, place=pen.place)

    def _struck(self, word: Word, text: str, start: int, end: int, pen: _Pen) -> list[Word]:
        """The word in parts, with those that a line runs through marked. `unstrike` takes back the lines of a grid."""
        lines = [line for line in self._strikes if crosses(line, word)]
        if not lines:
            return [word]

        def is_struck(index: int) -> bool:
            box = self._box(index, index + 1)
            return any(line.left < (box.left + box.right) / 2 < line.right for line in lines)

        parts: list[Word] = []
        for struck, group in groupby(range(start, end), is_struck):
            first, *rest = group
            last = first + len(rest) + 1
            parts.append(self._word(text[first:last], self._box(first, last), pen, word.is_spaced and not parts))
            parts[-1].marks = (Mark.STRUCK,) if struck else ()
        return parts


def crosses(line: Box, word: Word) -> bool:
    return 0.17 < (line.middle - word.baseline) / word.size < 0.5 and line.left < word.right and word.left < line.right


def unstrike(words: list[Word], strikes: list[Box]) -> None:
    """A line that is much longer than the text under it belongs to a drawing."""
    struck = [word for word in words if word.marks]
    real: set[int] = set()
    for line in strikes if struck else ():
        under = [word for word in struck if crosses(line, word)]
        if sum(word.right - word.left + word.size / 2 for word in under) > 0.8 * (line.right - line.left):
            real.update(map(id, under))
    for word in struck:
        word.marks = word.marks if id(word) in real else ()


def turned(x: float, y: float, degrees: int) -> tuple[float, float]:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cosine + y * sine, y * cosine - x * sine
