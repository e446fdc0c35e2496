import io
import threading
import zipfile

import pytest

from engine.slow import Abandoned, abandoned
from knowledge import limits
from knowledge.readers.document import Unreadable
from knowledge.readers.extract import extract, extract_archive, is_archive
from tests.knowledge.files import epub, pdf, word, zipped
from tests.knowledge.readers.reading import read


def test_a_zip_gives_each_document_or_its_refusal_and_skips_litter():
    litter = dict.fromkeys(["__MACOSX/._a.txt", "d/.DS_Store", "d/~$lease.docx", "Thumbs.db", "d/"], "x")
    data = zipped({"d/Zürich.txt": "One.", "b.pdf": pdf("Two."), "old.rtf": r"{\rtf1}", **litter})
    first, second, refusal = extract_archive(data, "all.zip")
    assert (first.title, first.filename, first.original) == ("d/Zürich.txt", "Zürich.txt", b"One.")
    assert second.text == "Two."
    assert "“old.rtf”. It is in Rich Text Format" in str(refusal)


@pytest.mark.parametrize("codec", ["utf-8", "cp866"])
def test_names_as_macos_and_windows_write_them(codec):
    raw = "Годовой отчёт компании.txt".encode(codec)
    data = zipped({"x" * len(raw): "Text."}).replace(b"x" * len(raw), raw)
    assert next(extract_archive(data, "all.zip")).title == "Годовой отчёт компании.txt"


def test_a_corrupt_member_spares_the_others():
    data = bytearray(zipped({"a.txt": "First. " * 9, "b.txt": "Second."}))
    data[40] ^= 0xFF
    refusal, document = extract_archive(bytes(data), "all.zip")
    assert ("“a.txt”. Its part of the zip is corrupt" in str(refusal), document.text) == (True, "Second.")


def test_a_zip_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    with pytest.raises(Unreadable, match=r"“all\.zip”\. It unpacks to more than the limit of 1 MB"):
        next(extract_archive(zipped({"a.txt": "a" * 2 * limits.MEGABYTE}), "all.zip"))


def test_a_zipped_format_is_one_document():
    files = [zipped({"a.txt": "A."}), word(lambda document: None), epub("A."), b"PK is a name."]
    assert list(map(is_archive, files)) == [True, False, False, False]


def test_a_parser_stops_when_nobody_waits_for_it():
    slow = pdf(*["A line of text.\n" * 60] * 3000)
    token = abandoned.set(event := threading.Event())
    event.set()
    try:
        with pytest.raises(Abandoned):
            extract(slow, "a.pdf")
    finally:
        abandoned.reset(token)


def test_a_page_is_read_with_the_sheets_that_its_zip_or_its_book_holds():
    links = (
        '<link rel="Stylesheet" href="../css/my%20site.css?v=2"/><link rel="stylesheet" media="print" href="p.css"/>'
        '<!-- <link rel="stylesheet" href="p.css"/> --><style>@import "../css/late.css" screen;</style>'
    )
    page = links + '<p>Shown.</p><p class="a">Old.</p><p class="b">Older.</p><p>10<span class="c">6</span></p>'
    page += '<pre><code style="display: block">a\nb</code></pre>'
    sheets = {
        "css/my site.css": "@import url(more/base.css); .a {display: none} /* </style> @import '../book/p.css'; */",
        "css/more/base.css": "@import '../my site.css'; .b {visibility: hidden}",
        "css/late.css": ".c {vertical-align: super}",
        "book/p.css": "p {display: none}",
    }
    assert next(extract_archive(zipped({"book/a.html": page, **sheets}), "all.zip")).text == "Shown.\n\n10⁶\n\na\nb"
    with zipfile.ZipFile(book := io.BytesIO(epub(page)), "a") as archive:
        for name, rules in sheets.items():
            archive.writestr(name, rules)
    assert read(book.getvalue()).text == "Shown.\n\n10⁶\n\na\nb"
