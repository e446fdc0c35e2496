"""Sets a page's words in lines, with their exponents, fractions and form values, and parts each line at wide gaps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from knowledge.readers.layout.equations import fraction
from knowledge.readers.layout.runs import Mark, TextRun, joined, marks_of
from knowledge.readers.pdf.annotations import Entry
from knowledge.readers.pdf.columns import CELL_GAP, is_justified, mark_cells
from knowledge.readers.pdf.crowded import part_crowded
from knowledge.readers.pdf.direction import in_reading_order
from knowledge.readers.pdf.drawn import Box, Drawn
from knowledge.readers.pdf.forms import with_values_placed
from knowledge.readers.pdf.rows import LINE_SHIFT, SCRIPT_GAP, has_right_to_left, rows_of
from knowledge.readers.pdf.tags import Place, TaggedTable
from knowledge.readers.pdf.words import RIGHT_TO_LEFT, Word

NUMBER_GAP = 0.55  # Of the font's size.

_LEADER = re.compile(r" ?(?:\.{6,}|(?:\. ){5,}\.) ?")  # The dots that lead to a price or a page's number.
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# TeX draws an accent, and then the letter under it.
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "˚": "\u030a"}
_ACCENTED = re.compile("([¨´ˆ])([aeiouyıAEIOUY])|(˜)([anoANO])|(ˇ)([cersznCSZR])|(˚)([auAU])")


class Piece(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    place: Place | None = None


@dataclass(slots=True)
class Line:
    pieces: list[Piece]  # Parted by wide gaps, which may be those of a table.
    baseline: float
    size: float
    turn: int = 0
    pitch: float = 0  # The width of a character, if the line is code.
    level: int = 0
    heading: str = ""

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def table(self) -> TaggedTable | None:
        """The tagged table that all of it is in."""
        tables = {piece.place and piece.place.table for piece in self.pieces}
        return tables.pop() if len(tables) == 1 else None

    @property
    def left(self) -> float:
        return self.pieces[0].left

    @property
    def right(self) -> float:
        return self.pieces[-1].right


def lines_of(words: list[Word], drawn: Drawn, entries: Sequence[Entry] = ()) -> list[Line]:
    rows = with_values_placed(rows_of(_with_fractions(words, drawn.rules)))
    prose = {id(row) for index, row in enumerate(rows) if is_justified(rows, index)}
    mark_cells(others := [row for row in rows if id(row) not in prose and not has_right_to_left(row)])
    part_crowded(others)
    for entry in entries:
        _enter(rows, entry)
    letters = "".join(word.text for word in words)
    is_leftward = not letters.isascii() and len(RIGHT_TO_LEFT.findall(letters)) > len(re.findall("[A-Za-z]", letters))

    def line(row: list[Word]) -> Line:
        if has_right_to_left(row):
            return _line(in_reading_order(row, is_page_leftward=is_leftward))
        height = row[0].baseline + row[0].size / 4
        borders = [box.left for box in drawn.uprights[:2000] if box.bottom < height < box.top and not row[0].turn]
        return _line(row, borders, is_prose=id(row) in prose)

    return list(map(line, rows))


def _with_fractions(words: list[Word], rules: Sequence[Box]) -> list[Word]:
    """A fraction is a line just as wide as the wider of two centred texts, drawn one after the other."""
    for rule in [rule for rule in rules if rule.right - rule.left < 200][:300]:
        left, right, height = rule.left - 1.5, rule.right + 1.5, rule.middle
        near = [
            index
            for index, word in enumerate(words)
            if left < word.left and word.right < right and -1.3 < (word.baseline - height) / word.size < 1.1
        ]
        if len(near) < 2 or near[-1] - near[0] >= len(near):
            continue
        sides = groupby(((words[index].baseline > height, words[index]) for index in near), itemgetter(0))
        parts = [[word for _, word in side] for _, side in sides]
        top, before = parts[0][0], words[max(near[0] - 1, 0)]
        # An underline lies as close below its text as the bar of a small fraction does.
        if len(parts) != 2 or top.baseline - height < (0.1 if top.size < 0.9 * before.size else 0.18) * top.size:
            continue
        margins = [(part[0].left - rule.left, rule.right - part[-1].right) for part in parts]
        if all(abs(a - b) < 1.5 for a, b in margins) and min(a for a, _ in margins) < 0.2 * top.size:
            text = fraction(_line(parts[0]).text, _line(parts[1]).text).strip()
            size = max(top.size, min(before.size, 1.5 * top.size))
            whole = replace(top, text=text, left=rule.left, right=rule.right, baseline=height - size / 4, size=size)
            # After a digit it keeps its distance, so that two and a half is not 21/2.
            whole.text = f" {text}" if near[0] > 0 and before.text[-1].isdigit() else text
            words[near[0] : near[-1] + 1] = [whole]
    return words


def _enter(rows: list[list[Word]], entry: Entry) -> None:
    """A value goes into the line beside it. With none there, it goes under the line above, with its field's name."""
    box = entry.box
    level = [row for row in rows if not row[0].turn and max(box.bottom - 2, box.top - 30) < row[0].baseline < box.top]

    def distance(row: list[Word]) -> float:
        return max(row[0].left - box.right, box.left - row[-1].right, 0)

    if row := min(level, key=distance, default=None):
        position = sum(word.left < box.left for word in row)
        beside = row[max(position - 1, 0)]
        row.insert(position, Word(entry.text, box.left, box.right, beside.baseline, beside.size))
        if position + 1 < len(row):
            row[position + 1].is_spaced = True
    else:
        above = [index for index, row in enumerate(rows) if row[0].baseline >= box.top]
        nearest = min(above, key=lambda index: rows[index][0].baseline - box.top + distance(rows[index]), default=-1)
        size = rows[nearest][0].size if rows else 10
        text = f"{entry.name}: {entry.text}" if entry.name else entry.text
        rows.insert(nearest + 1, [Word(text, box.left, box.right, box.top - size, size)])


def _line(row: list[Word], borders: Sequence[float] = (), *, is_prose: bool = False) -> Line:
    _mark_scripts(row)
    weights: Counter[tuple[float, float]] = Counter()
    for word in row:
        weights[word.baseline, word.size] += 0 if {Mark.RAISED, Mark.LOWERED} & {*word.marks} else len(word.text)
    (baseline, size), _ = weights.most_common(1)[0]
    longest = max(row, key=lambda word: len(word.text))
    pitch = (longest.right - longest.left) / len(longest.text) if all(word.is_code for word in row) else 0
    pieces, runs, first, last, right = [], list[TextRun](), row[0], row[0], row[0].left
    has_cells = not pitch and not is_prose
    for word in row:
        gap = word.left - right
        are_numbers = last.text[-1].isdigit() and word.text[0].isdigit() and not word.is_code
        is_wide = word.opens_cell or (has_cells and gap > (NUMBER_GAP if are_numbers else CELL_GAP) * size)
        is_ruled = gap > 0.2 * size and any(right - 1 < border < word.left for border in borders)
        if runs and (is_wide or is_ruled or word.place != last.place or word.right < last.left - 3 * size):
            pieces.append(Piece(_text(runs), first.left, right, first.baseline, first.place))
            runs, first, right = [], word, word.left
        elif runs and _is_space(last, word, gap):
            shared = word.marks if word.marks == last.marks else ()
            runs.append(TextRun(" " * (min(max(round(gap / pitch), 1), 80) if pitch else 1), shared))
        runs.append(TextRun(word.text, word.marks))
        last, right = word, max(right, word.right)
    pieces.append(Piece(_text(runs), first.left, right, first.baseline, first.place))
    return Line(pieces, baseline, size, row[0].turn, pitch)


def _is_space(last: Word, word: Word, gap: float) -> bool:
    """PDFium sees a line end beside many an exponent, and no space between words that were drawn apart."""
    if word.is_spaced and abs(word.baseline - last.baseline) < 0.1 * word.size:
        return True
    # The small cents of a price are not more digits of its euros.
    is_resized = min(word.size, last.size) < 0.8 * max(word.size, last.size)
    if is_resized and word.marks == last.marks and last.text[-1].isdigit() and word.text[0].isdigit():
        return True
    is_drawn_over = gap < -word.size and not word.marks
    return is_drawn_over or gap > (0.14 if word.is_spaced else 0.22) * max(word.size, last.size)


def _mark_scripts(row: list[Word]) -> None:
    base = next((word for word in row[1:4] if word.size > 1.1 * row[0].size), row[0])
    # A note's number or an isotope's mass comes before the text that it is raised against.
    is_led = base is not row[0] and base.left - row[row.index(base) - 1].right < base.size and _script(base, row[0])
    trail: list[tuple[Word, tuple[Mark, ...]]] = [(base if is_led else row[0], ())]
    right = row[0].left
    for word in row:
        gap, right = word.left - right, max(right, word.right)
        level = next((depth for depth, (other, _) in enumerate(trail) if _is_level(other, word)), None)
        if level is not None and (not level or gap < trail[0][0].size):
            trail[level:] = [(word, trail[level][1])]
        else:
            under = [depth for depth, (other, _) in enumerate(trail) if _script(other, word, gap)]
            under = [depth for depth in under if not depth or word.size < 0.93 * trail[depth][0].size]
            if under:
                other, marks = trail[under[-1]]
                trail[under[-1] + 1 :] = [(word, marks + marks_of(word.baseline - other.baseline))]
            else:
                trail = [(word, ())]
        word.marks += trail[-1][1]


def _is_level(other: Word, word: Word) -> bool:
    return abs(word.baseline - other.baseline) < 0.06 * max(other.size, word.size)


def _script(base: Word, word: Word, gap: float = 0) -> bool:
    """Whether the word is an exponent or an index of `base`. At full size only a number that touches it is."""
    shift, share = abs(word.baseline - base.baseline) / base.size, word.size / base.size
    if share < 0.93:
        return share > 0.42 and 0.06 <= shift < LINE_SHIFT and gap < SCRIPT_GAP * base.size
    return share < 1.05 and shift > 0.2 and abs(gap) < 0.1 * base.size and bool(re.fullmatch(r"[-−+]?\d*", word.text))


def _text(runs: list[TextRun]) -> str:
    text = _LEADER.sub(" … ", joined(runs)).strip()
    return text if text.isascii() else _ACCENTED.sub(_composed, text.translate(_LIGATURES))


def _composed(found: re.Match[str]) -> str:
    accent, letter = found[0][0], found[0][1].replace("ı", "i")
    return unicodedata.normalize("NFC", letter + _ACCENTS[accent])
