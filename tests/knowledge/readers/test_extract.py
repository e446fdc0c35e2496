import io
import zipfile

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from knowledge import limits
from knowledge.readers.document import Unreadable
from knowledge.readers.extract import extract
from tests.knowledge.files import pdf, word

PROSE = "Le café coûte 3 € à Besançon.\n\nC’est cher.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert extract(PROSE.replace("\n", line_end).encode(encoding), "NOTES.MD").text == PROSE


def test_a_stray_nul_is_not_binary():
    assert extract(b"The Nile\0is long.", "a.txt").text == "The Nile is long."


def test_gb18030():
    assert extract("长江是中国最长的河流。".encode("gb18030"), "河.txt").text == "长江是中国最长的河流。"


def test_pdf_knows_its_pages_whatever_it_is_called():
    document = extract(pdf("First page.", "", "Third page,\nin two lines."), "download")
    assert document.text == "First page.\n\n\n\nThird page,\nin two lines."
    assert document.page_starts == [0, 13, 15]


def test_docx_has_tables_and_tracked_changes_in_order():
    def build(document):
        document.add_heading("Rivers")
        table = document.add_table(1, 2)
        table.cell(0, 0).text, table.cell(0, 1).text = "Nile", "6650 km"
        paragraph = document.add_paragraph("It flows ")._p
        paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>south</w:delText></w:r></w:del>"))
        paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>north.</w:t></w:r></w:ins>"))

    assert extract(word(build), "rivers.docx").text == "Rivers\n\nNile | 6650 km\n\nIt flows north."


def test_html_loses_its_furniture():
    page = """<html><head><title> The  Nile </title><style>p{}</style></head><body><nav>Home</nav>
    <h1>Nile</h1><p>It is <b>long</b>
    &amp; old.</p><script>x()</script><table><tr><td>Length</td><td>6650</td></tr></table></body></html>"""
    document = extract(page.encode(), "page.HTM")
    assert (document.title, document.text) == ("The Nile", "Nile\n\nIt is long & old.\n\nLength | 6650")


@pytest.mark.parametrize("padding", [0, 600_000], ids=["in process", "isolated"])
def test_an_article_loses_the_links_around_it(padding):
    paragraphs = [f"Paragraph {n} tells how the river rose, and how the town coped." for n in range(40)]
    menu = "".join(f'<li><a href="/{n}">Other story {n}</a></li>' for n in range(9))
    article = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs).replace("rose, ", "<b>rose</b>,\n  ")
    page = f'<html><body><div class="sidebar"><ul>{menu}</ul></div><article>{article}</article><!--{" " * padding}-->'
    assert extract(page.encode(), "story").text == "\n\n".join(paragraphs)


def test_untidy_html_is_read_whole():
    page = "<p>One&#1;<script>x</script> two" + "<div>" * 500 + "<pre>a\n  <b>b</b></pre></body></html><p>Three"
    assert extract(page.encode(), "a.html").text.replace("\x01", "") == "One two\n\na\n  b\n\nThree"


def test_html_in_its_declared_charset_or_saved_again_as_utf8():
    page = '<meta charset="iso-8859-2"><p>Łódź leży w Polsce.</p>'
    assert {extract(page.encode(codec), "a.html").text for codec in ("iso-8859-2", "utf-8")} == {"Łódź leży w Polsce."}


@pytest.mark.parametrize(
    "table",
    [
        'River,Length\nNile,"6,650"\nRhine,1233\n',
        "River;Length\r\nNile;6,650\r\n;\r\nRhine;1233",
        "sep=;\nRiver;Length\nNile;6,650\nRhine;1233\n",
        'River\tLength\t\n Nile \t"6,650"\t\n\nRhine\t1233\t\n',
    ],
)
def test_csv_is_read_in_any_dialect(table):
    assert extract(table.encode(), "a.csv").text == "River | Length\nNile | 6,650\nRhine | 1233"


@pytest.mark.parametrize(
    "subtitles",
    [
        "1\n00:00:01,000 --> 00:00:02,000\n<i>The Nile</i>\nis long.\n\n2\n00:00:09,000 --> 00:00:10,000\n1984\n\n",
        "1\n00:00:01,000 --> 00:00:02,000\nThe Nile is long.\n2\n00:00:09,000 --> 00:00:10,000\n1984",
        "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\nThe<00:01.500><c> Nile</c>\n\nNOTE x\n\n"
        "b\n00:02.000 --> 00:03.000\nThe Nile\nis long.\n\n"
        "00:04.000 --> 00:05.000\n\nc\n00:09.000 --> 00:10.000\n1984\n",
    ],
)
def test_subtitles_become_speech(subtitles):
    assert extract(subtitles.encode(), "talk.srt").text == "The Nile is long.\n\n1984"


def archive(name, size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped, zipped.open(name, "w") as member:
        for _ in range(size // limits.MEGABYTE):
            member.write(bytes(limits.MEGABYTE))
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("scan.pdf", lambda: pdf("", ""), "scan"),
        ("locked.pdf", lambda: pdf("Secret.", encrypted=True), "encrypted"),
        ("cut.pdf", lambda: pdf("Text.")[:60], "corrupt"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "old Office format"),
        ("cut.docx", lambda: word(lambda document: None)[:500], "corrupt"),
        ("blank.docx", lambda: word(lambda document: None), "no text"),
        ("bomb.docx", lambda: archive("word/document.xml", limits.UNPACKED_BYTES + limits.MEGABYTE), "unpacks"),
        ("sheet.xlsx", lambda: archive("xl/workbook.xml", 0), "spreadsheet"),
        ("photo.png", lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "picture"),
        ("program", lambda: b"\x7fELF" + bytes(range(256)), "binary"),
        ("empty.txt", lambda: b"", "empty"),
        ("deep.html", lambda: b"<p>Start" + b"<div>" * 50_000 + b"End", "nested too deeply"),
        ("app.html", lambda: b"<script>start()</script>", "JavaScript"),
        ("huge.txt", lambda: b"a" * (limits.SOURCE_BYTES + 1), "64 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_by_name_and_cause(name, make, cause):
    with pytest.raises(Unreadable, match=f"“{name}”.*{cause}"):
        extract(make(), name)


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("PARSE_SECONDS", 0.01, "took longer"), ("PARSE_MEMORY_BYTES", 2**20, "memory")]
)
def test_the_parser_is_capped(monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(Unreadable, match=cause):
        extract(pdf("Text."), "a.pdf")
