"""Turns lines into paragraphs, tables and code, and completes a sentence that runs on to the next page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median_low

from knowledge.readers.layout.blocks import Block
from knowledge.readers.layout.grids import table
from knowledge.readers.pdf.columns import LABEL
from knowledge.readers.pdf.hyphens import Joiner
from knowledge.readers.pdf.lines import Line, Piece
from knowledge.readers.pdf.placing import PlacedCells
from knowledge.readers.pdf.tables import cells_of, in_tables, tagged_cells
from knowledge.sentences import SENTENCE_CHARACTERS, sentence_ends

_FINISHED = re.compile(r"""[.!?:…。！？؟।]["'”’»)\]⁰¹²³⁴-⁹]*$""")


@dataclass
class _Paragraph:
    text: str
    lines: list[Line]
    is_prose: bool = True
    is_unclear: bool = False


def page_blocks(pages: list[list[Line]], joiner: Joiner, body_size: float) -> tuple[list[list[Block]], list[int]]:
    """With the numbers of the pages that have a table whose columns are unclear."""
    set_pages = [list(_paragraphs(lines, joiner)) for lines in pages]
    unfinished = None
    for page in set_pages:
        # Footnotes and captions are set smaller, and may stand between the halves of a sentence.
        body = [paragraph for paragraph in page if paragraph.lines[0].size > 0.95 * body_size] or page
        if unfinished and body and _runs_on(unfinished, body[0]):
            _complete(unfinished, body[0], joiner)
        unfinished = next((paragraph for paragraph in reversed(body) if paragraph.text), unfinished if body else None)
    blocks = [[Block(each.text, each.lines[0].level, each.lines[0].heading) for each in page] for page in set_pages]
    return blocks, [number for number, page in enumerate(set_pages, 1) if any(each.is_unclear for each in page)]


def _runs_on(before: _Paragraph, after: _Paragraph) -> bool:
    last, first = before.lines[-1], after.lines[0]
    if not (before.is_prose and after.is_prose) or last.level or first.level or _FINISHED.search(before.text[-9:]):
        return False
    widest = max(line.right - line.left for line in before.lines)
    is_full = len(before.lines) > 1 and last.right - last.left > 0.85 * widest
    return abs(last.size - first.size) < 0.5 and (is_full or _goes_on(after.text) or before.text.endswith((",", "-")))


def _goes_on(text: str) -> bool:
    return bool(text) and (text[0].islower() or text[0].isdigit()) and not re.match(r"(?:\d\d?|[a-z])[.)]\s", text)


def _complete(before: _Paragraph, after: _Paragraph, joiner: Joiner) -> None:
    """The sentence counts as on the page where it begins, so that it can be quoted whole."""
    end = next(sentence_ends(after.text + " "), len(after.text))
    if end > SENTENCE_CHARACTERS:
        end = len(after.text.split(maxsplit=1)[0]) if before.text.endswith("-") else 0
    if end:
        before.text, after.text = joiner.join(before.text, after.text[:end].strip(), " "), after.text[end:].lstrip()


def _paragraphs(lines: list[Line], joiner: Joiner) -> Iterator[_Paragraph]:
    steps = [round((a.baseline - b.baseline) / a.size, 1) for a, b in pairwise(lines)]
    steps = sorted(step for step in steps if 0.9 < step < 2.6)
    leading = steps[len(steps) // 4] if len(steps) > 3 else 1.5
    for tagged, group in groupby(lines, key=lambda line: line.table):
        run = list(group)
        if tagged:
            yield from _table(tagged_cells(tagged, run, joiner), run)
        else:
            yield from _untagged(run, joiner, leading)


def _table(placed: PlacedCells, lines: list[Line]) -> list[_Paragraph]:
    return [_Paragraph(block.text, lines, is_prose=False, is_unclear=placed.is_unclear) for block in table(placed.rows)]


def _untagged(lines: list[Line], joiner: Joiner, leading: float) -> Iterator[_Paragraph]:
    for is_table, group in groupby(zip(lines, in_tables(lines), strict=True), key=lambda pair: pair[1]):
        run = [line for line, _ in group]
        if is_table:
            yield from _table(cells_of(run, joiner), run)
            continue
        parts = [[run[0]]]
        for before, line in pairwise(run):
            if _is_break(before, line, leading):
                parts.append([])
            parts[-1].append(line)
        found: list[_Paragraph] = []
        for part in parts:
            paragraph = _code(part) if all(line.pitch for line in part) else _prose(part, joiner)
            # From the foot of one column to the head of the next.
            if found and part[0].baseline > found[-1].lines[-1].baseline and _runs_on(found[-1], paragraph):
                found[-1] = _Paragraph(joiner.join(found[-1].text, paragraph.text), found[-1].lines + part)
            else:
                found.append(paragraph)
        yield from found


def _is_break(before: Line, line: Line, leading: float) -> bool:
    step = (before.baseline - line.baseline) / max(before.size, line.size)
    if line.level or line.turn != before.turn or abs(line.size - before.size) > 0.2 * line.size:
        return True
    if before.level and not before.heading:
        return abs(line.size - before.size) > 0.3 or step > 1.6 or line.right - line.left > before.right - before.left
    if before.pitch and line.pitch:
        return not 0 < step < 2.4 * leading
    # An exponent or a formula can push two lines of a sentence apart.
    if (
        len(before.text) > 40
        and 0 < step < leading + 0.6
        and not _FINISHED.search(before.text[-9:])
        and _goes_on(line.text)
    ):
        return False
    is_indented = 0.8 < (line.left - before.left) / line.size < 4 and _FINISHED.search(before.text[-9:])
    return not -0.8 < step < 1.25 * leading or bool(is_indented)


def _prose(lines: list[Line], joiner: Joiner) -> _Paragraph:
    text = ""
    for line in lines:
        # Two numbers that stand apart never become one.
        rest = ((" | " if _are_apart(a, b, line) else " ") + b.text for a, b in pairwise(line.pieces))
        own = line.pieces[0].text + "".join(rest)
        text = joiner.join(text, own) if text else own
    return _Paragraph(text.replace("\xad", "-"), lines)


def _are_apart(before: Piece, piece: Piece, line: Line) -> bool:
    if before is line.pieces[0] and (line.level or LABEL.fullmatch(before.text)) and not piece.text[:1].isdigit():
        return False
    return piece.left - before.right > 3 * line.size or (before.text[-1:] + piece.text[:1]).isdigit()


def _code(lines: list[Line]) -> _Paragraph:
    left, steps = min(line.left for line in lines), [a.baseline - b.baseline for a, b in pairwise(lines)]
    usual = median_low(steps) if steps else 0
    texts = [
        ("\n" if step > 1.6 * usual else "") + " " * min(round((line.left - left) / line.pitch), 80) + line.text
        for line, step in zip(lines, [0, *steps], strict=True)
    ]
    return _Paragraph("\n".join(texts), lines, is_prose=not re.search(r"[{}=;<>$#/]|^ ", "\n".join(texts), re.M))
