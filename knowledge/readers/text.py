"""Plain text and Markdown, and the bytes of every format that is text."""

import codecs
import re
from collections.abc import Iterator

import webencodings

from engine.text.decoding import Decoded, decode
from knowledge.passages import Section
from knowledge.readers.document import Unreadable
from knowledge.readers.layout.blocks import section

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# Browsers read more characters under these names than Python's codecs of the same names do.
_WIDER = {"gbk": "gb18030", "euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext"}
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")
_HEADING = re.compile(
    r"^ {0,3}(?P<fence>```|~~~)(?s:.*?)(?:\n {0,3}(?P=fence)|\Z)"
    r"|^(?P<hashes>#{1,6})[ \t]+(?P<name>\S.*)"
    r"|(?:\A|(?<=\n\n)|(?<=\n\r\n))(?P<underlined>\w.{0,200})\n(?P<rule>===+|---+)[ \t\r]*$",
    re.MULTILINE,
)


def to_text(data: bytes, *, stated: str = "", declared: str = "") -> Decoded:
    """`stated` is the user's word, and `declared` is the label of a page or a server. A byte-order mark beats both."""
    codec = _codec(stated) if stated else ""
    if data.startswith(_MARKS):
        return decode(data)
    if stated:
        try:
            return Decoded(data.decode(codec), codec)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise Unreadable(f"Line {line:,} is not valid {stated}. State another encoding, or none.") from error
    # Some exports leave a stray NUL in good text.
    if data.count(0) <= 1 + len(data) // 10_000:
        data = data.replace(b"\0", b" ")
    label = webencodings.lookup(declared)
    if label and _still_holds(label.name, data):
        return Decoded(data.decode(codec := _codec(label.name), "replace"), codec)
    return decode(data)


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


def _codec(label: str) -> str:
    """A label means what browsers take it to mean. Python's other names, such as cp437, are known too."""
    try:
        web = webencodings.lookup(label)
        name = codecs.lookup((_WIDER.get(web.name) or web.codec_info.name) if web else label).name
        if name not in _NOT_FOR_FILES and "a".encode(name):
            return name
    except (LookupError, ValueError):
        pass
    raise Unreadable(f"“{label}” is not a known encoding. Use a name such as utf-8, windows-1250 or shift_jis.")


def _still_holds(label: str, data: bytes) -> bool:
    """Pages get saved again, to or from UTF-8, and keep their old label."""
    if label in ("utf-16le", "utf-16be", "replacement", "x-user-defined") or b"\0" in data:
        return False
    as_utf8 = data.decode("utf-8", "ignore")
    return not as_utf8.isascii() if label == "utf-8" else data.isascii() or as_utf8.encode() != data
