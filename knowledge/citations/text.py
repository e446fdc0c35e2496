"""Cited text as it is stored and as people type it. A number in brackets is a marker only if a quote has it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from web.formatting import formatted
from web.markdown import parser

# Patterns that pass over code begin with this, and need re.MULTILINE.
CODE = (
    r"(?P<code>^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,9})(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`))"
)
ADDRESS = r"[ \t]*<?(?:[a-zA-Z]{2,9}://|(?:mailto|javascript|data):|www\.|/)"  # How the target of a link begins.
COMPARED = r"=? ?[-−–+±~≈$€£¥₹.]{0,2}\d"  # What follows a ">" that means "more than".
_MARKER = re.compile(rf"{CODE}|\[(?P<marker>\d{{1,9}})\]", re.MULTILINE)
# What Markdown would swallow: the sign of "> 50%", and the brackets of "handlers[0](event)" and of "[0, 1]: closed".
_SWALLOWED = re.compile(
    rf"{CODE}|^[ \t]*(?:[-*+] +|\d{{1,9}}[.)] +)?(?=>{COMPARED})"
    rf"|\](?=\((?!{ADDRESS}|#))|^[ \t]*(?:[-*+] +)?\[[^\]\n]+\](?=:(?!{ADDRESS}))"
    # Nor are "a*b*c" and "2**10 or 3**4" emphasis.
    r"|(?<=[A-Za-z\d])(?=\*[A-Za-z\d]|\*\*\d)|(?<=[A-Za-z\d]\*)(?=\*\d)"
    # Nor does an item begin with another or with a heading: "- 3. Oktober", "- + adds", "- # of users".
    r"|^[ \t]*(?:[-*+] +(?:\d{1,9}(?=[.)] )|(?=[-+] [^-+]))|(?:[-*+]|\d{1,9}[.)]) +(?=#+ |\+ ))",
    re.MULTILINE,
)
_DUNDER = re.compile(rf"{CODE}|(?<![\w\\/])__[a-z]\w*__", re.MULTILINE)
_SHARE = re.compile(rf"{CODE}|(?<![\w\\:])\\\\(?=[^\W_]|[.?]\\\w)", re.MULTILINE)  # As in \\server\share.
_BAR = re.compile(r"(?<!\\)\|")
_SPECIAL = re.compile(r"[`*\[\]<|~]|\\(?![^\W_])|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#>]|^[-+](?![^ -])|(?<= )#(?=#*$)")
_CODE = re.compile(CODE)
_NUMBERED = re.compile(r"^[ \t>]*\d{1,9}(?=[.)] )", re.MULTILINE)


@dataclass(frozen=True)
class Quote:
    """A sentence of a source: `source.text[start:end] == quote`. Or the result of a `query`, which has no place."""

    source_id: str
    source_title: str
    page: int | None
    quote: str
    start: int
    end: int
    section: str | None = field(default=None, compare=False)  # The heading that it stands under.
    query: str | None = None
    joined: tuple[str, ...] = ()  # The ids of the other sources that its query read.

    @property
    def source_ids(self) -> tuple[str, ...]:
        return self.source_id, *self.joined

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "Quote":
        stored = {name: value for name, value in row.items() if name not in ("marker", "joined")}
        return cls(**stored, joined=tuple(row.get("joined", ())))

    def to_json(self) -> dict[str, Any]:
        sentence = {name: value for name, value in vars(self).items() if name not in ("query", "joined")}
        return sentence | {"query": self.query, "joined": list(self.joined)} if self.query else sentence


@dataclass(frozen=True)
class Cited:
    """Markdown with markers such as [1], and the quote behind each."""

    text: str
    quotes: Mapping[int, Quote] = field(default_factory=dict)

    @classmethod
    def from_citations(cls, text: str, citations: Iterable[Mapping[str, Any]]) -> "Cited":
        return cls(text, {row["marker"]: Quote.from_json(row) for row in citations})

    @property
    def citations(self) -> list[dict[str, Any]]:
        return [{"marker": marker, **quote.to_json()} for marker, quote in sorted(self.quotes.items())]

    @property
    def markers(self) -> dict[Quote, int]:
        return {quote: marker for marker, quote in self.quotes.items()}

    @property
    def source_ids(self) -> set[str]:
        return {source_id for quote in self.quotes.values() for source_id in quote.source_ids}

    def rewritten(self, text: str) -> "Cited":
        """A person's version, word for word. It keeps the quotes whose markers it still has."""
        kept = {int(found["marker"]) for found in _MARKER.finditer(text) if found["marker"]}
        return Cited(text, {marker: quote for marker, quote in self.quotes.items() if marker in kept})

    def numbered_as(self, other: "Cited") -> str:
        """The text with the markers that its quotes have in the other."""
        markers = other.markers
        return self.replace_markers(lambda marker: f"[{markers[self.quotes[marker]]}]")

    def replace_markers(self, replacement: Callable[[int], str]) -> str:
        """The text with each marker replaced. Code, and numbers that cite nothing, stay as they are."""

        def replace(found: re.Match[str]) -> str:
            marker = int(found["marker"] or -1)
            return replacement(marker) if marker in self.quotes else found[0]

        return _MARKER.sub(replace, self.text)


def free_markers(text: str) -> Iterator[int]:
    """From 1, without each number that the text has in brackets, as in argv[1]."""
    taken = set(map(int, re.findall(r"\[(\d{1,9})\]", text)))
    return (number for number in count(1) if number not in taken)


def readable(markdown: str) -> str:
    """For showing or exporting: escapes the ordinary text that would be taken for Markdown, and lost."""
    return formatted(make_readable, markdown) or markdown


def make_readable(markdown: str) -> str:
    """`readable`, for what already runs by way of `web.formatting`."""
    markdown = _DUNDER.sub(lambda found: found["code"] or found[0].replace("_", r"\_"), markdown)
    markdown = _SHARE.sub(lambda found: found["code"] or found[0] * 2, markdown)
    return _whole_rows(_as_numbered(_SWALLOWED.sub(lambda found: found["code"] or f"{found[0]}\\", markdown)))


def _whole_rows(markdown: str) -> str:
    """Markdown drops the cells that a row has beyond its table's head, as with `int | None` or a marker after it."""
    if "|" not in markdown:
        return markdown
    lines, width = _lines(markdown), 0
    for token in parser("inline").parse(markdown):
        if token.type == "table_open":
            width = 0
        elif token.type == "th_open":
            width += 1
        if token.type == "tr_open" and token.map and width:
            lines[token.map[0]] = _narrowed(lines[token.map[0]], width)
    return "".join(lines)


def _narrowed(line: str, width: int) -> str:
    def partings(row: str) -> list[int]:
        first, last = len(row) - len(row.lstrip(" \t>")), len(row.rstrip()) - 1
        return [bar.start() for bar in _BAR.finditer(row) if first < bar.start() < last]

    if len(partings(line)) >= width:
        line = _CODE.sub(lambda code: _BAR.sub(r"\\|", code[0]), line)
    for at in reversed(partings(line)[width - 1 :]):
        # The row's closing bar, if only markers and labels follow it.
        is_closing = re.fullmatch(r"(?:[\s|]|\[[^\[\]]*\]|\U000f0000\d+\U000f0001)*", line[at + 1 :])
        line = line[:at].rstrip() + line[at + 1 :] if is_closing else f"{line[:at]}\\{line[at:]}"
    return line


def _lines(markdown: str) -> list[str]:
    return re.split(r"(?<=\n)|(?<=\r)(?!\n)", markdown)


def _as_numbered(markdown: str) -> str:
    """Markdown would number "3. Oktober" and "9. November" 3 and 4. Lines that do not count up are no list."""
    if len(_NUMBERED.findall(markdown)) < 2:
        return markdown
    lines = _lines(markdown)
    for node in SyntaxTreeNode(parser("inline").parse(markdown)).walk():
        numbers = [int(item.info) for item in node.children] if node.type == "ordered_list" else [1]
        if set(numbers) != {1} and numbers != list(range(numbers[0], numbers[0] + len(numbers))):
            for line in (item.map[0] for item in node.children if item.map):
                lines[line] = _NUMBERED.sub(r"\g<0>\\", lines[line], count=1)
    return "".join(lines)


def escape_markdown(text: str) -> str:
    """Someone's text as one line of Markdown that reads as it was written."""
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
