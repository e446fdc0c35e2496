"""A file's bytes as lines of text, and back again without changing a byte."""

import codecs
import re
import string
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine.text.clean import clean
from engine.text.decoding import Guessed, NotText, decode
from projects.files.limits import MAX_SOURCE_BYTES, BadFiles

# Not str.splitlines, which also breaks at form feeds and Unicode separators.
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
# As XML, HTML, CSS, Python and Ruby state a code page.
_DECLARED = re.compile(
    rb"""(?i)(?:(?:<\?xml[^>]*|(?:#.*\n)?#.*)coding[:=]|(?s:\s*<.*?)<meta\s[^>]*charset=|@charset) *["']?([-\w]+)"""
)
_ASCII = string.printable.encode()
_NO_CODE_PAGE = re.compile("utf|ascii|iso2022|idna|charmap|.*escape")


class Line(NamedTuple):
    text: str
    end: str | None = None  # None: whatever line end the file mostly uses.


def split_lines(text: str) -> list[Line]:
    return [Line(*found) for found in _LINE.findall(text) if found != ("", "")]


def code_page(name: str) -> str:
    """Python's name for an encoding that a person gives, or BadFiles."""
    with suppress(LookupError, ValueError):
        if _ASCII.decode().encode(codec := codecs.lookup(name).name) == _ASCII and not _NO_CODE_PAGE.match(codec):
            return codec
    raise BadFiles(f"{name!r} is no code page. Give one such as cp1251 or shift_jis. UTF-8 and UTF-16 need no name.")


@dataclass(frozen=True)
class Text:
    raw: str  # With its own line ends, and any undecodable byte as a surrogate.
    encoding: str = "utf-8"
    mark: bytes = b""
    guessed: bool = False
    # Some encodings spell a character in two ways. These lines have the way that Python would not write.
    spellings: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, data: bytes, named: str = "") -> "Text | None":
        """None for a binary file, or one too large to treat as source. `named` is the project's code page."""
        if len(data) > MAX_SOURCE_BYTES:
            return None
        try:
            decoded = decode(data, declared=_declared(data, named))
            encoding = decoded.encoding.removesuffix("-sig")
            if encoding in ("utf-16", "utf-32"):
                # These codecs write this machine's byte order, and the file must keep its own.
                encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
            mark = "\ufeff".encode(encoding, "ignore")
            mark = mark if data.startswith(mark) else b""
            raw = codecs.decode(data[len(mark) :], encoding, "surrogateescape")
        except (NotText, UnicodeDecodeError):
            return None
        text = cls(raw, encoding, mark, guessed=isinstance(decoded, Guessed))
        if mark + raw.encode(encoding, "surrogateescape") == data:
            return text
        spellings = zip((line.text for line in text.lines), data[len(mark) :].splitlines(), strict=False)
        text = replace(text, spellings=dict(spellings))
        return text if text.encode(text.lines, final_newline=text.ends_with_newline) == data else None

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
        encoded = (self.spellings.get(part) or part.encode(self.encoding, "surrogateescape") for part in parts)
        return self.mark + b"".join(encoded)


def _declared(data: bytes, named: str) -> str:
    """The code page that the file declares, or else the project's, if it can hold these bytes."""
    own = found[1].decode() if (found := _DECLARED.match(data[:500])) else ""
    # While a file is ASCII, only its own word says what new text must be saved as.
    for name in filter(None, [own] if data.isascii() else [own, named]):
        with suppress(BadFiles, UnicodeDecodeError):
            data.decode(codec := code_page(name))
            return codec
    return ""
