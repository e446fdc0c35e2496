"""What a real browser prints reads as the page does."""

import pytest

from tests.knowledge.readers import samples
from tests.knowledge.readers.reading import read

pytestmark = [pytest.mark.slow, pytest.mark.once]

RULED = "td {border: 1px solid; padding: 4px} table {border-collapse: collapse}"
# As in normalize.css. Such an exponent is drawn after the rest of the page.
SHIFTED = "sup, sub {position: relative; font-size: 75%; vertical-align: baseline} sup {top: -.5em} sub {top: .25em}"


@pytest.fixture
def printed(browser):
    page = browser.new_page()

    def lines(markup, **options):
        page.set_content(markup)
        return [line for line in read(page.pdf(format="A4", **options)).text.splitlines() if line]

    yield lines
    page.close()


@pytest.mark.parametrize("style", [RULED, f"{SHIFTED} table {{width: 100%}} td {{text-align: right}}"], ids=["1", "2"])
def test_every_figure_is_read_back_whole(printed, style):
    for seed in range(8):
        report = samples.report(seed)
        lines = printed(f"<style>{style}</style>{samples.as_html(report)}")
        assert lines == report.expected_sentences() + report.expected_bars(), seed


def test_a_long_page_loses_the_browser_s_header_and_footer_and_nothing_else(printed):
    sentences = [sentence for seed in range(120) for sentence in samples.report(seed).expected_bars()]
    prose = " ".join(f"The count on day {day} was {day * 37} nests in all." for day in range(300))
    rows = "".join(f"<tr><td>{row.replace('|', '<td>')}" for row in sentences if row.startswith("Farm"))
    head = "<thead><tr><th>Site<th>Spring<th>Summer<th>Autumn</thead>"
    options = {"display_header_footer": True, "margin": dict.fromkeys(("top", "bottom", "left", "right"), "1cm")}
    assert " ".join(printed(f"<title>Dune survey</title><p>{prose}", **options)) == prose
    lines = printed(f"<style>{RULED}</style><table>{head}{rows}</table>", **options)
    assert lines[0] == sentences[0]
    assert [line for line in lines if line != lines[0]] == [row for row in sentences if row.startswith("Farm")]


def test_wrapped_cells_stay_in_their_rows(printed):
    long = "A long remark that wraps over two or three lines of the cell that it is in"
    rows = [["Crop", "May", "Remark", "July"], [long, "5", "", "10"], ["Kale", "", long, "7"], ["Leek", "2", "", "3"]]
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    assert printed(f"<style>{RULED}</style><table width=500>{body}</table>") == [" | ".join(row) for row in rows]


@pytest.mark.parametrize(
    ("direction", "sentence"),
    [
        ("rtl", "בשנת 2024 היו 1,250 תלמידים (כ-15%) בבית הספר Alpha School החדש."),
        ("rtl", "بلغ عدد الطلاب 1250 في عام ٢٠٢٤ بزيادة 12.5% لدى شركة Acme الجديدة."),
        ("ltr", "He said שלום עולם to 3 people."),
    ],
    ids=["Hebrew", "Arabic", "English"],
)
def test_right_to_left_text_keeps_its_figures(printed, direction, sentence):
    assert printed(f"<p dir={direction} style='font-family: DejaVu Sans, Arial'>{sentence}") == [sentence]
