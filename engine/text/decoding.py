"""Turns bytes into text: by a stated encoding, or else by chardet's guess. Line ends are left as they are."""

import codecs
from typing import NamedTuple

import webencodings

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# Browsers read more characters under these names than Python's codecs of the same names do.
_WIDER = {"gbk": "gb18030", "euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext"}
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")


class NotText(ValueError):
    """The bytes are not text in the stated encoding, or in any that we know."""


class Decoded(NamedTuple):
    text: str  # With no byte-order mark.
    encoding: str  # A Python codec name.


class Guessed(Decoded):
    """In a code page that nobody stated. A few words among much ASCII are too few to tell it by, so tell the user."""


def codec_of(label: str) -> str:
    """A label means what browsers take it to mean. Python's other names, such as cp437, are known too."""
    try:
        web = webencodings.lookup(label)
        name = codecs.lookup((_WIDER.get(web.name) or web.codec_info.name) if web else label).name
        if name not in _NOT_FOR_FILES and "a".encode(name):
            return name
    except (LookupError, ValueError):
        pass
    raise NotText(f"“{label}” is not a known encoding. Use a name such as utf-8, windows-1250 or shift_jis.")


def decode(data: bytes, *, stated: str = "", declared: str = "", among: list[str] | None = None) -> Decoded:
    """`stated` is a person's word for these bytes, and `declared` is the codec that the file or its server names.

    A byte-order mark beats both. `among` has the only encodings that the format allows.
    """
    codec = stated and codec_of(stated)
    if codec and not data.startswith(_MARKS):
        try:
            return Decoded(data.decode(codec), codec)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise NotText(f"Line {line:,} is not valid {stated}. State another encoding, or none.") from None
    if codec := _evident(data, declared):
        return Decoded(data.decode(codec, "replace"), codec)

    import chardet

    era = chardet.EncodingEra.ALL if among else chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(data, encoding_era=era, include_encodings=among, max_bytes=len(data), compat_names=False)
    codec = codecs.lookup(guess["encoding"]).name if guess["encoding"] else ""
    if not codec or "\0" in (text := data.decode(codec, "replace")):
        raise NotText("It is binary data, or text in an unknown encoding. If it is text, save it as UTF-8.")
    return Decoded(text, codec) if codec.startswith("utf") else Guessed(text, codec)


def _evident(data: bytes, declared: str) -> str:
    """The declared codec, unless the file was saved again, to or from UTF-8, and kept its label."""
    if b"\0" in data or data.startswith(_MARKS):
        return ""
    if data.isascii():
        return declared or "utf-8"
    as_utf8 = data.decode("utf-8", "ignore")
    if as_utf8.encode() == data:
        return "utf-8"
    return "" if declared == "utf-8" and as_utf8.isascii() else declared
