import io
import re
import zipfile

import docx

from knowledge.citations import Cited, Quote
from knowledge.citations.exports import Export

QUOTES = {
    2: Quote("a", "<script>[x](y)", 2, "The Nile is <b>long</b>.\x0b", 0, 9, "Length"),
    5: Quote("b", "Rhine", None, "It is busy.", 0, 11),
}
TEXT = (
    "It is **long** [5][2], as argv[1] and `a[2]` say. [unsupported: <i>no]\n\n"
    "1. First\x0b [2]\n   - Inner [link](https://a.test/x)\n\n| A | B |\n|---|---|\n| ~~a~~ [5] | b |"
)
EXPORT = Export("How <long>?", Cited(TEXT, QUOTES), urls={"b": "https://a.test/rhine"}, notices=["Out of date."])


def test_markdown_lists_sources_and_on_demand_quotes():
    text = EXPORT.markdown()
    assert text.startswith("# How \\<long>?\n\n> Out of date.\n\nIt is **long** [5][2]")
    assert text.endswith(
        "## References\n\n- [2] \\<script>\\[x\\](y), Length, p. 2\n- [5] Rhine, https://a.test/rhine\n"
    )
    assert "“It is busy.”" in EXPORT.markdown(quotes=True)


def test_html_shows_a_quote_when_its_marker_is_followed():
    page = EXPORT.html()
    assert '<strong>long</strong>&nbsp;<a class="cite" href="#ref-5">[5]</a>' in page
    assert "as argv[1] and <code>a[2]</code>" in page and not re.search("<script|<i>|<b>long|<long", page)
    assert set(re.findall(r'href="#(ref-\d+)"', page)) == set(re.findall(r'<aside id="(ref-\d+)"', page))
    assert (page.count("It is busy."), EXPORT.html(quotes=True).count("It is busy.")) == (1, 2)


def test_word_has_one_footnote_for_each_quote():
    file = io.BytesIO(EXPORT.docx())
    notes, body = (zipfile.ZipFile(file).read(f"word/{name}.xml").decode() for name in ("footnotes", "document"))
    assert re.findall("“(.*?”)", notes) == [
        "It is busy.”",
        "The Nile is &lt;b&gt;long&lt;/b&gt;.”",
    ]
    assert ">&lt;script&gt;[x](y), Length, p. 2<" in notes
    assert re.findall(r'footnoteReference w:id="(\d)"', body) == ["1", "2"]
    assert re.findall(r"NOTEREF _RefNote(\d)", body) == ["2", "1"]

    document = docx.Document(file)
    paragraphs = [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs]
    assert ("List Bullet 2", "Inner link") in paragraphs and "as argv[1] and a[2] say." in paragraphs[2][1]
    assert [text.strip() for _, text in paragraphs[-2:]] == [
        "Rhine [1] https://a.test/rhine",
        "<script>[x](y) Length, p. 2 [2]",
    ]
    head, struck = (row.cells[0].paragraphs[0].runs[0] for row in document.tables[0].rows)
    assert (head.bold, head.font.strike, struck.bold, struck.font.strike) == (True, None, None, True)
