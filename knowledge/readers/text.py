"""Plain text and Markdown, and the bytes of every format that is text."""

import codecs
import re
from collections.abc import Iterator

import webencodings

from engine.text.clean import clean
from engine.text.decoding import Decoded, codec_of, decode
from knowledge.passages import Section
from knowledge.readers.layout.blocks import section

# A label that can be read as ASCII is not in UTF-16, and browsers read no text by the other two.
_NO_LABELS = ("utf-16le", "utf-16be", "replacement", "x-user-defined")
_HEADING = re.compile(
    r"^ {0,3}(?P<fence>```|~~~)(?s:.*?)(?:\n {0,3}(?P=fence)|\Z)"
    r"|^(?P<hashes>#{1,6})[ \t]+(?P<name>\S.*)"
    r"|(?:\A|(?<=\n\n)|(?<=\n\r\n))(?P<underlined>\w.{0,200})\n(?P<rule>===+|---+)[ \t\r]*$",
    re.MULTILINE,
)


def to_text(data: bytes, *, stated: str = "", declared: str = "") -> Decoded:
    """`stated` is the user's word, and `declared` is the label of a page or a server."""
    # Some exports leave a stray NUL in good text.
    if not (stated or data.startswith((codecs.BOM_LE, codecs.BOM_BE))) and data.count(0) <= 1 + len(data) // 10_000:
        data = data.replace(b"\0", b" ")
    label = webencodings.lookup(declared)
    return decode(data, stated=stated, declared=codec_of(declared) if label and label.name not in _NO_LABELS else "")


def with_plain_lines(text: str) -> str:
    return clean(text).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def headings(text: str, *, is_markdown: bool) -> list[Section]:
    """In text that may not be Markdown, a # may begin a comment, so it counts only after an empty line."""

    def found() -> Iterator[Section]:
        for match in _HEADING.finditer(text):
            start = match.start()
            if match["underlined"]:
                yield section(start, match["underlined"], 1 if match["rule"][0] == "=" else 2)
            elif match["name"] and (is_markdown or not start or text.endswith(("\n\n", "\n\r\n"), 0, start)):
                name = match["name"].rstrip()
                bare = name.rstrip("#")
                yield section(start, bare if bare.endswith(" ") else name, len(match["hashes"]))

    return list(found())
