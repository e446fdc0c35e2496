"""A file's bytes as lines of text, and back again without changing a byte."""

import codecs
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from engine.text.clean import clean
from engine.text.decoding import NotText, decode
from projects.files.limits import MAX_SOURCE_BYTES

# Not str.splitlines, which also breaks at form feeds and Unicode separators.
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
# As XML and Python state a code page.
_DECLARED = re.compile(
    rb"""(?i)(?:<\?xml[^>]*|(?:#.*\n)?#.*)coding[:=] *["']?((?:latin|iso[-_]?8859|koi8|cp12|windows-12)[-\w]*)"""
)


class Line(NamedTuple):
    text: str
    end: str | None = None  # None: whatever line end the file mostly uses.


def split_lines(text: str) -> list[Line]:
    return [Line(*found) for found in _LINE.findall(text) if found != ("", "")]


@dataclass(frozen=True)
class Text:
    raw: str  # With its own line ends, and any undecodable byte as a surrogate.
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "Text | None":
        """None for a binary file, or one too large to treat as source."""
        if len(data) > MAX_SOURCE_BYTES:
            return None
        if data.isascii() and (declared := _DECLARED.match(data[:500])):
            # No byte shows yet what new text must be saved as.
            with suppress(LookupError):
                return cls(data.decode(), codecs.lookup(declared[1].decode()).name)
        try:
            encoding = decode(data).encoding.removesuffix("-sig")
        except NotText:
            return None
        if encoding in ("utf-16", "utf-32"):
            # These codecs write this machine's byte order, and the file must keep its own.
            encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
        mark = "\ufeff".encode(encoding, "ignore")
        mark = mark if data.startswith(mark) else b""
        body = data[len(mark) :]
        try:
            raw = codecs.decode(body, encoding, "surrogateescape")
        except UnicodeDecodeError:
            return None
        if raw.encode(encoding, "surrogateescape") != body:
            # Some encodings spell a character in two ways. Read as UTF-8 with escapes, every byte survives.
            return cls(body.decode("utf-8", "surrogateescape"), "utf-8", mark)
        return cls(raw, encoding, mark)

    @property
    def plain(self) -> str:
        """What a model, a parser or a reader sees."""
        return clean(self.raw).replace("\r\n", "\n").replace("\r", "\n")

    @property
    def lines(self) -> list[Line]:
        return split_lines(self.raw)

    @property
    def ends_with_newline(self) -> bool:
        return not self.raw or self.raw.endswith(("\n", "\r"))

    def encode(self, lines: list[Line], *, final_newline: bool) -> bytes:
        """Other lines, saved the way this file is. Raises UnicodeEncodeError if its encoding cannot hold them."""
        ends = Counter(line.end for line in self.lines if line.end)
        usual = max(ends, key=ends.__getitem__, default="\n")
        parts = [part for line in lines for part in (line.text, line.end or usual)]
        if parts and not final_newline:
            parts.pop()
        return self.mark + "".join(parts).encode(self.encoding, "surrogateescape")


def plain_text(data: bytes) -> str | None:
    text = Text.of(data)
    return text.plain if text else None
