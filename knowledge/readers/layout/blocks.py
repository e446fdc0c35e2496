"""Puts paragraphs and headings together as a document, and says what was left out."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge import limits
from knowledge.passages import Section
from knowledge.readers.document import Document, Unreadable

# Stands for a picture in the middle of a sentence, which would otherwise have a hole that nobody sees.
IMAGE = "[image]"
RUNNING_TEXT = "Its headers and footers were not read."
_BETWEEN_NUMBERS = re.compile(r"\n(?<=\d\n)(?=[-−+]?\d)")


class Block(NamedTuple):
    """A paragraph. With a `level` it opens a section; with a level and no text it only closes the one before."""

    text: str
    level: int = 0
    heading: str = ""  # The section's name, if that is not the text.


class Omissions(Counter[str]):
    """Counts what a reader meets and does not read, by a noun such as “image”. A whole sentence is its own warning."""

    def warnings(self) -> list[str]:
        def unread(noun: str, count: int) -> str:
            return f"1 {noun} was not read." if count == 1 else f"{count:,} {noun}s were not read."

        return [key if key.endswith(".") else unread(key, count) for key, count in self.items() if count]


def assemble(blocks: Iterable[Block], format: str) -> Document:
    text, size, sections, closing = io.StringIO(), 0, [], 0
    for block in blocks:
        if not block.text.replace(IMAGE, "").strip():
            closing = min(closing or block.level, block.level or closing)
            continue
        size += text.write("\n\n" if size else "")
        if level := block.level or closing:
            sections.append(section(size, (block.heading or block.text) if block.level else "", level))
        size, closing = size + text.write(block.text), 0
        check_length(size)
    return Document(text.getvalue(), format, sections=sections)


def paginate(pages: Iterable[Iterable[Block]], format: str) -> Document:
    texts, starts, sections, size = [], [], list[Section](), 0
    for blocks in pages:
        page = assemble(blocks, format)
        texts.append(page.text)
        starts.append(size)
        sections += (found._replace(start=size + found.start) for found in page.sections)
        size += len(page.text) + 2
        check_length(size)
    return Document("\n\n".join(texts), format, page_starts=starts, sections=sections)


def section(start: int, heading: str, level: int) -> Section:
    return Section(start, " ".join(heading.split())[: limits.TITLE_CHARACTERS], level)


def check_length(characters: int) -> None:
    if characters > limits.SOURCE_CHARACTERS:
        raise Unreadable(f"Its text is longer than the limit of {limits.SOURCE_CHARACTERS:,} characters.")


def one_line(texts: Iterable[str]) -> str:
    """Lines run together, except that two numbers never become one."""
    lines = [" ".join(words) for line in "\n".join(texts).split("\n") if (words := line.split())]
    return _BETWEEN_NUMBERS.sub("; ", "\n".join(lines)).replace("\n", " ")


def image(description: str) -> str:
    words = " ".join(description.split()).strip("[]")
    return f"[image: {words}]" if words else IMAGE


def listed(noun: str, numbers: Sequence[int]) -> str:
    """Such as “page 2”, or “pages 2, 5–7”."""
    ranges = [[n for _, n in group] for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    shown = [f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]) for span in ranges[:30]]
    plural, more = "s" if len(numbers) > 1 else "", " and more" if len(ranges) > len(shown) else ""
    return f"{noun}{plural} {', '.join(shown)}{more}"
