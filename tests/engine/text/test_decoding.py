import codecs
import random
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.text.decoding import NotText, decode

FRENCH = "Le café coûte 3 € à Besançon — « très cher », dit Zoë.\r\n"
CHINESE = "长江是中国最长的河流，全长约六千三百公里。它流经十一个省份，最后注入东海。\n"
RUSSIAN = "Волга является самой длинной рекой Европы. Она впадает в Каспийское море, и на ней стоят большие города.\n"
JAPANESE = "信濃川は日本で一番長い川です。新潟県と長野県を流れて、日本海に注ぎます。\n"


@pytest.mark.parametrize("text", [FRENCH, CHINESE, RUSSIAN, "plain\r\nlines\rof\ntext"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_encodings(text, encoding):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FRENCH, "cp1252"),
        ("café", "cp1252"),
        ("It’s “fine”…", "cp1252"),
        ("Größe: 5 m², ±3 °C", "cp1252"),
        ("A informação não está disponível.", "cp1252"),
        (CHINESE, "gb18030"),
        (CHINESE * 20, "gb18030"),
        ("你好", "gb18030"),
        ("středu", "cp1250"),
        ("안녕하세요", "cp949"),
        ('{"topic": "Привет"}', "cp1251"),
        (RUSSIAN, "cp1251"),
        (JAPANESE, "cp932"),
        ("長江是中國最長的河流，全長約六千三百公里。它流經十一個省份，最後注入東海。" * 4, "cp950"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_legacy_encodings(text, encoding):
    decoded = decode(text.encode(encoding))
    assert decoded.text == text == text.encode(encoding).decode(decoded.encoding)


# What a detector could take for the signature of a format, a declaration, or a seven-bit encoding.
LURES = [
    "GIF89a",
    "%PDF-",
    "MZ",
    "ID3",
    "# coding: cp1251\n",
    '<meta charset="gbk">',
    "+ZeVnLIqe-",
    "~{<:Ky2;~}",
    "\x1b$BF|K\\\x1b(B",
]


@given(st.lists(st.sampled_from(LURES) | st.text(st.characters(codec="utf-8", exclude_characters="\0"))).map("".join))
@settings(max_examples=1000)
def test_valid_utf8_reads_as_itself(text):
    assert decode(text.encode()).text == text.removeprefix("\ufeff")


def test_the_mark_is_named_and_dropped():
    assert decode(codecs.BOM_UTF8 + b"a") == ("a", "utf-8-sig")
    assert decode(b"") == ("", "utf-8")


def test_utf8_cut_short_keeps_the_rest():
    assert decode(CHINESE.strip().encode()[:-1]).text == CHINESE.strip()[:-1] + "\ufffd"


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)),
        bytes(64),
        b"\x00\x01\x02\x03",
        b"\x01\x00\x02\x00\x03\x00",
        zlib.compress(RUSSIAN.encode() * 9),
        *[random.Random(seed).randbytes(1000) for seed in range(10)],
    ],
    ids=lambda data: data[:4].hex(),
)
def test_binary_is_refused(data):
    with pytest.raises(NotText):
        decode(data)
