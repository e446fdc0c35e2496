"""Turns the bytes of a text file into text. Line ends are left as they are."""

import codecs
from typing import NamedTuple

# These spell other scripts in ASCII, so they would change a text that is valid UTF-8 and only looks like one of them.
_SEVEN_BIT = ["utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"]


class NotText(ValueError):
    """The bytes are not text in any encoding we know."""


class Decoded(NamedTuple):
    text: str  # With no byte-order mark.
    encoding: str  # A Python codec name.


def decode(data: bytes, *, among: list[str] | None = None) -> Decoded:
    """Valid UTF-8 with no NUL reads as itself. The encoding of anything else is a guess, poor on a few words."""
    import chardet

    era = chardet.EncodingEra.ALL if among else chardet.EncodingEra.MODERN_WEB
    # Among English words, figures or keywords, a few Russian lines pass for French.
    telling = [] if b"\0" in data else [line for line in data.splitlines(keepends=True) if not line.isascii()]
    name = chardet.detect(
        b"".join(telling) or data,
        max_bytes=len(data) + 1,
        encoding_era=era,
        include_encodings=among,
        exclude_encodings=_SEVEN_BIT,
        compat_names=False,
    )["encoding"]
    encoding = "utf-8" if name in (None, "ascii") else codecs.lookup(str(name)).name
    text = data.decode(encoding, "replace")
    if "\0" in text or (name is None and text.encode() != data):
        raise NotText("It is binary data, or text in an unknown encoding. If it is text, save it as UTF-8.")
    return Decoded(text, encoding)
