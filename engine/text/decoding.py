"""Turns the bytes of a text file into text, whichever way it was saved. Line ends are left as they are."""

import codecs
import re
import unicodedata
from typing import NamedTuple

SAMPLE_BYTES = 200_000

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
# Each East Asian encoding, with the characters that make up most ordinary text in it.
_EAST_ASIAN = {
    "gb18030": ("gb2312", b"\xb0\xa1", b"\xd7\xf9"),
    "cp932": ("cp932", b"\x82\x9f", b"\x98\x72"),
    "cp949": ("cp949", b"\xb0\xa1", b"\xc8\xfe"),
    "cp950": ("cp950", b"\xa4\x40", b"\xc6\x7e"),
}
_LEGACY = [
    *_EAST_ASIAN,
    "euc_jp",
    "cp1252",
    "cp1250",
    "cp1251",
    "koi8_r",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp874",
]
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_LETTER_RUN = re.compile(r"[^\W\d_]+")
_WESTERN_LETTERS = frozenset("àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿßœšžªºµ²³¹¼½¾")


class NotText(ValueError):
    """The bytes are not text in any encoding we know."""


class Decoded(NamedTuple):
    text: str
    encoding: str  # A Python codec name. The text has no byte-order mark.


def decode(data: bytes) -> Decoded:
    """Decode a text file, or raise NotText."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            text = _attempt(data[len(mark) :], encoding)
            if text is None:
                raise NotText(
                    f"It is marked as {encoding.removesuffix('-sig').upper()} text, but is damaged or binary."
                )
            return Decoded(text, encoding)
    if (text := _attempt(data, "utf-8")) is not None:
        return Decoded(text, "utf-8")
    if decoded := _unmarked_utf16(data) or _damaged_utf8(data) or _legacy(data):
        return decoded
    raise NotText("It is binary data, or text in an unknown encoding. If it is text, save it as UTF-8.")


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        return None
    return None if _is_binary(text) else text


def _is_binary(text: str) -> bool:
    sample = text[:SAMPLE_BYTES]
    return "\x00" in text or len(_CONTROL.findall(sample)) > max(1, len(sample) // 100)


def _unmarked_utf16(data: bytes) -> Decoded | None:
    for encoding in sorted(("utf-16-le", "utf-16-be"), key=lambda name: -data[name == "utf-16-le" :: 2].count(0)):
        text = _attempt(data, encoding)
        if not text or _CONTROL.search(sample := text[:2000]):
            continue
        if _looks_written(sample):
            return Decoded(text, encoding)
    return None


def _looks_written(text: str) -> bool:
    """Almost any even number of bytes decodes as UTF-16, so the result must also look like writing."""
    alphabetic = sum(character < "\u1000" for character in text) / len(text)
    if alphabetic > 0.7 and any(map(str.isascii, text)):
        return True
    return (
        len(text) >= 8 and any(stop in text for stop in "。，、？！： \n") and _ordinary_share(text, *_EAST_ASIAN) > 0.8
    )


def _damaged_utf8(data: bytes) -> Decoded | None:
    """UTF-8 with a few stray bytes, such as a file cut short: any other reading would garble all the rest."""
    text = data.decode("utf-8", "replace")
    sound = len(text) - len(text.encode("ascii", "ignore")) - text.count("\ufffd")
    return Decoded(text, "utf-8") if sound >= 10 * text.count("\ufffd") and not _is_binary(text) else None


def _legacy(data: bytes) -> Decoded | None:
    if _is_binary(data.decode("latin-1")):
        return None
    # Lines of plain ASCII say nothing about the encoding, and would drown the few that do.
    telling = b"\n".join(line for line in data.splitlines() if not line.isascii())
    western = _attempt(data, "cp1252")
    if western is not None and _looks_western(telling[:SAMPLE_BYTES].decode("cp1252")):
        return Decoded(western, "cp1252")

    from charset_normalizer import from_bytes

    guesses = [match.encoding for match in from_bytes(telling, cp_isolation=_LEGACY, preemptive_behaviour=False)]
    # The detector needs a few sentences. On less, the commonest of these encodings that gives ordinary text wins.
    short = [
        encoding
        for encoding in _EAST_ASIAN
        if len(telling) < 200 and _ordinary_share(_attempt(telling, encoding) or "\ufffd", encoding) > 0.9
    ]
    for encoding in [*short, *guesses, "gb18030", "cp1252"]:
        if (text := _attempt(data, encoding)) is not None:
            return Decoded(text, encoding)
    return None


def _looks_western(text: str) -> bool:
    """Western text has an accent here and there. Other scripts read as Windows-1252 are nothing but accents."""
    accented = [word for word in _LETTER_RUN.findall(text) if not word.isascii()]
    odd = [word for word in accented if not _is_western_word(word)]
    return len(odd) <= len(accented) // 20 and not re.search("[\xa1-\xff]{4}", re.sub("[·¯]", "", text))


def _is_western_word(word: str) -> bool:
    foreign = [letter for letter in word.lower() if not letter.isascii()]
    return _WESTERN_LETTERS.issuperset(foreign) and (len(word) == 1 or len(foreign) < len(word))


def _ordinary_share(text: str, *encodings: str) -> float:
    """The share of the non-ASCII characters that are punctuation or everyday characters in one of the encodings."""
    wide = [character for character in text if not character.isascii()]
    ranges = [_EAST_ASIAN[encoding] for encoding in encodings]
    ordinary = sum(
        unicodedata.category(character)[0] in "PZ"
        or any(low <= character.encode(codec, "ignore") <= high for codec, low, high in ranges)
        for character in wide
    )
    return ordinary / len(wide) if wide else 0.0
