"""Cited text as it is stored and as people type it. A number in brackets is a marker only if a quote has it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from web.markdown import parser

# Patterns that pass over code begin with this, and need re.MULTILINE.
CODE = (
    r"(?P<code>^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,9})(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`))"
)
ADDRESS = r"[ \t]*<?(?:[a-zA-Z]{2,9}://|(?:mailto|javascript|data):|www\.|/)"  # How the target of a link begins.
_MARKER = re.compile(rf"{CODE}|\[(?P<marker>\d{{1,9}})\]", re.MULTILINE)
# What Markdown would swallow: the sign of "> 50%", and the brackets of "handlers[0](event)" and of "[0, 1]: closed".
_SWALLOWED = re.compile(
    rf"{CODE}|^[ \t]*(?:[-*+] +)?(?=>=? ?\d)|\](?=\((?!{ADDRESS}|#))|^[ \t]*(?:[-*+] +)?\[[^\]\n]+\](?=:(?!{ADDRESS}))"
    # Nor is "2*3*4" emphasis, nor the day in "- 3. Oktober" the number of an item.
    r"|(?<=\d)(?=\*\d)|^[ \t]*[-*+] +\d{1,9}(?=[.)] )",
    re.MULTILINE,
)
_DUNDER = re.compile(rf"{CODE}|(?<![\w\\/])__[a-z]\w*__", re.MULTILINE)
_NUMBERED = re.compile(r"^[ \t>]*\d{1,9}(?=[.)] )", re.MULTILINE)


@dataclass(frozen=True)
class Quote:
    """A sentence of a source: `source.text[start:end] == quote`."""

    source_id: str
    source_title: str
    page: int | None
    quote: str
    start: int
    end: int
    section: str | None = field(default=None, compare=False)  # The heading that it stands under.


@dataclass(frozen=True)
class Cited:
    """Markdown with markers such as [1], and the quote behind each."""

    text: str
    quotes: Mapping[int, Quote] = field(default_factory=dict)

    @classmethod
    def from_citations(cls, text: str, citations: Iterable[Mapping[str, Any]]) -> "Cited":
        quotes = {row["marker"]: Quote(**{k: v for k, v in row.items() if k != "marker"}) for row in citations}
        return cls(text, quotes)

    @property
    def citations(self) -> list[dict[str, Any]]:
        return [{"marker": marker, **asdict(quote)} for marker, quote in sorted(self.quotes.items())]

    def rewritten(self, text: str) -> "Cited":
        """A person's version, word for word. It keeps the quotes whose markers it still has."""
        kept = {int(found["marker"]) for found in _MARKER.finditer(text) if found["marker"]}
        return Cited(text, {marker: quote for marker, quote in self.quotes.items() if marker in kept})

    def replace_markers(self, replacement: Callable[[int], str]) -> str:
        """The text with each marker replaced. Code, and numbers that cite nothing, stay as they are."""

        def replace(found: re.Match[str]) -> str:
            marker = int(found["marker"] or -1)
            return replacement(marker) if marker in self.quotes else found[0]

        return _MARKER.sub(replace, self.text)


def readable(markdown: str) -> str:
    """For showing or exporting: escapes the ordinary text that would be taken for Markdown, and lost."""
    markdown = _DUNDER.sub(lambda found: found["code"] or found[0].replace("_", r"\_"), markdown)
    return _as_numbered(_SWALLOWED.sub(lambda found: found["code"] or f"{found[0]}\\", markdown))


def _as_numbered(markdown: str) -> str:
    """Markdown would number "3. Oktober" and "9. November" 3 and 4. Lines that do not count up are no list."""
    if len(_NUMBERED.findall(markdown)) < 2:
        return markdown
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", markdown)
    for node in SyntaxTreeNode(parser().parse(markdown)).walk():
        numbers = [int(item.info) for item in node.children] if node.type == "ordered_list" else [1]
        if set(numbers) != {1} and numbers != list(range(numbers[0], numbers[0] + len(numbers))):
            for line in (item.map[0] for item in node.children if item.map):
                lines[line] = _NUMBERED.sub(r"\g<0>\\", lines[line], count=1)
    return "".join(lines)


def escape_markdown(text: str) -> str:
    """Someone's text as one line of Markdown that reads as it was written."""
    return re.sub(r"[\\`*\[\]<|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)", r"\\\g<0>", " ".join(text.split()))
