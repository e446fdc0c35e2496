from datetime import date, datetime, timedelta

import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import BubbleChartData
from pptx.enum.chart import XL_CHART_TYPE

from knowledge.readers.extract import extract
from tests.knowledge.files import epub, odt, saved, word
from tests.knowledge.readers.reading import headings, read


def test_docx_has_sections_and_numbers_and_no_hidden_or_running_text():
    def build(document):
        document.sections[0].header.paragraphs[0].text = "Draft"
        document.add_heading("Rent")
        document.add_heading("Terms", 2)
        document.add_paragraph("Pay monthly.", "List Number").add_run(" Or not.").font.hidden = True
        document.add_paragraph("Give notice.", "List Number")

    document = extract(word(build), "lease.docx")
    assert document.text == "Rent\n\nTerms\n\n1. Pay monthly.\n\n2. Give notice."
    assert document.warnings == ["Its headers and footers were not read."]
    assert headings(document) == [(1, "Rent", "Rent"), (2, "Terms", "Terms")]


def test_a_symbol_field_is_its_symbol():
    def build(document):
        field = f'<w:r {nsdecls("w")}><w:instrText>SYMBOL 109 \\f "Symbol" \\s 10</w:instrText><w:t>g</w:t></w:r>'
        document.add_paragraph("50 ")._p.append(parse_xml(field))

    assert read(word(build)).text == "50 μg"


def docx_of(body, build=lambda document: None):
    def fill(document):
        document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w', 'm')}>{body}</w:body>"))
        build(document)

    return read(word(fill))


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def cell(*texts, look=""):
    return f"<w:tc><w:tcPr>{look}</w:tcPr>{''.join(f'<w:p>{run(text)}</w:p>' for text in texts)}</w:tc>"


WHITE = '<w:color w:val="FFFFFF"/>'
NAVY = '<w:shd w:val="clear" w:fill="000080"/>'


def test_white_text_on_blank_paper_is_left_out_with_a_warning():
    document = docx_of(f"<w:p>{run('Pay')}{run(' ', WHITE)}{run(5)}{run('000', WHITE)}{run('now')}</w:p>")
    assert (document.text, document.warnings) == ("Pay 5 now", ["1 white-on-white phrase was not read."])


@pytest.mark.parametrize(
    "body",
    [
        f"<w:p>{run('Seen', WHITE + NAVY)}</w:p>",
        f"<w:p><w:pPr>{NAVY}</w:pPr>{run('Seen', WHITE)}</w:p>",
        f"<w:tbl><w:tr><w:tc><w:p>{run('Seen', WHITE)}</w:p></w:tc></w:tr></w:tbl>",
        f"<w:p><w:r><w:pict/></w:r></w:p><w:p>{run('Seen', WHITE)}</w:p>",
    ],
    ids=["run", "paragraph", "table", "shape"],
)
def test_white_text_that_may_have_something_behind_it_is_read(body):
    assert docx_of(body).text == "Seen"


def test_white_text_may_stand_on_a_picture_in_the_header():
    def build(document):
        document.sections[0].header.paragraphs[0]._p.append(parse_xml(f"<w:r {nsdecls('w')}><w:pict/></w:r>"))

    assert docx_of(f"<w:p>{run('Seen', WHITE)}</w:p>", build).text == "Seen"


def test_an_equation_field_leaves_no_unseen_hole():
    document = docx_of(f"<w:p>{run('Add 2')}<w:r><w:instrText> EQ \\f(1,2)</w:instrText></w:r>{run(' cups')}</w:p>")
    assert (document.text, document.warnings) == ("Add 2[equation] cups", ["1 equation field was not read."])


def test_a_struck_number_in_an_equation():
    struck = "<m:r><w:rPr><w:strike/></w:rPr><m:t>40</m:t></m:r>"
    plain = '<m:r><w:rPr><w:strike w:val="0"/></w:rPr><m:t>25</m:t></m:r>'
    assert docx_of(f"<w:p><m:oMath>{struck}{plain}</m:oMath></w:p>").text == "~~40~~25"


def test_code_in_a_frame_keeps_its_lines():
    assert docx_of(f"<w:tbl><w:tr>{cell('if a:', '  b = 2')}</w:tr></w:tbl>").text == "if a:\n  b = 2"


def test_cells_merged_in_the_older_way_are_repeated():
    head = cell("Yield", look='<w:hMerge w:val="restart"/>') + cell("", look="<w:hMerge/>") + cell("Farm")
    rows = f"<w:tr>{head}</w:tr><w:tr>{cell(1)}{cell(2)}{cell('Hill')}</w:tr>"
    assert docx_of(f"<w:tbl>{rows}</w:tbl>").text == "Yield | Yield | Farm\n1 | 2 | Hill"


def test_a_docx_equation_keeps_its_structure():
    run = "<m:r><m:t>{}</m:t></m:r>".format
    half = f"<m:f><m:num>{run(1)}</m:num><m:den>{run('n+2')}</m:den></m:f>"
    power = f"<m:sSup><m:e>{run(10)}</m:e><m:sup>{run(-3)}</m:sup></m:sSup>"
    equation = parse_xml(f"<m:oMath {nsdecls('m')}>{run('x=2')}{half}{run('×')}{power}</m:oMath>")
    assert read(word(lambda document: document.add_paragraph()._p.append(equation))).text == "x=2 1/(n+2) ×10⁻³"


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        ("007", "@", "007"),
        (7, "000", "007"),
        (0.1234, "0%", "12.34%"),
        (0.1 + 0.2, "General", "0.3"),
        (-1234.5, '#,##0.00 "kg"', "-1234.50 kg"),
        (12, "[$€-407]0.00", "€12.00"),
        (1234.5, '"Rs."#,##0.00', "Rs.1234.50"),
        (12, "[$kr.-406]#,##0", "kr.12"),
        (-5, '0" CR";0" DR"', "5 DR"),
        (-5, '0" kg";(0" kg")', "-5 kg"),
        (0.5, ".00", "0.50"),
        (1500000, '0.0,,"M"', "1500000"),
        (1500000, '[$€-407]0.0,," Mio."', "€1500000"),
        (1500, '0," k CHF"', "1500 CHF"),
        (950, '[>=1000]0.0," t";0" kg"', "950 kg"),
        (1.25, '# ?/4" in"', "1.25 in"),
        (1.25, "h:mm", "06:00:00"),
        (1.5e-9, "0.00E+00", "0.0000000015"),
        (1.5e-9, '0.0E+00" m"', "0.0000000015 m"),
        (1.5, '# ?/?" in"', "1.5 in"),
        (-5, "+0;-0", "-5"),
        (0, "+0;-0;0", "0"),
        (-0.05, '"▲"0%;"▼"0%', "-5%"),
        (-5, '+0" °C";-0" °C"', "-5 °C"),
        (-1500, "0.0E+00;-0.0E-00", "-1500"),
        ("12_x000B_345", "@", "12; 345"),
        (timedelta(seconds=62.34), "[mm]:ss.00", "0:01:02.340"),
        (timedelta(hours=30), "[h]:mm", "30:00:00"),
        (datetime(2024, 3, 1, 8, 0, 5, 250000), "d/m/yy h:mm:ss.00", "2024-03-01 08:00:05.250"),
        (date(2024, 3, 1), "d/m/yy", "2024-03-01"),
    ],
)
def test_a_cell_keeps_its_unit_and_is_never_rounded(value, code, shown):
    book = openpyxl.Workbook()
    book.active["A1"] = value
    book.active["A1"].number_format = code
    assert read(saved(book)).text == f"Sheet\n\n{shown}"


def test_xlsx_merged_cells_and_what_is_left_out():
    book = openpyxl.Workbook()
    for row in [["Crop", "Yield", None], [None, "May", "June"], ["Beans", 4, 5], [None, None, 6], ["Peas", 1, "=B5"]]:
        book.active.append(row)
    for area in ("A1:A2", "B1:C1", "A3:A4"):
        book.active.merge_cells(area)
    book.create_sheet("Old").sheet_state = "hidden"
    document = read(saved(book))
    assert document.text == "Sheet\n\nCrop | Yield | Yield\nCrop | May | June\nBeans | 4 | 5\nBeans |  | 6\nPeas | 1"
    assert document.warnings == [
        "1 hidden sheet was not read.",
        "No result is saved for 1 of its formulas. Open it in a spreadsheet, and save it.",
    ]


def test_each_slide_is_a_page_and_a_section():
    slides = pptx.Presentation()
    for title in ("Costs", "Spare", "Plans"):
        slide = slides.slides.add_slide(slides.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, f"About {title.lower()}."
    slide.notes_slide.notes_text_frame.text = "Say 12."
    slides.slides[1]._element.set("show", "0")
    document = read(saved(slides))
    assert document.text[document.page_starts[2] :] == "Plans\n\nAbout plans.\n\nNotes: Say 12."
    assert headings(document) == [(1, "Costs", "Costs"), (1, "Plans", "Plans")]
    assert document.warnings == ["Hidden slides were not read: slide 2."]


def test_odt_has_numbers_and_notes():
    level = '<text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/>'
    note = "<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>Net.</text:p></text:note-body>"
    item = "<text:list-item><text:p>{}</text:p></text:list-item>".format
    items = item(f"Pay 10{note}</text:note>") + item("Leave")
    body = f'<text:h text:outline-level="2">Rent</text:h><text:list text:style-name="L">{items}</text:list>'
    document = read(odt(body, f'<text:list-style style:name="L">{level}</text:list-style>'))
    assert document.text == "Rent\n\na) Pay 10[1]\n\n[1] Net.\n\nb) Leave"
    assert headings(document) == [(2, "Rent", "Rent")]


def test_epub_follows_its_spine():
    document = read(epub("<h1>One</h1><p>Café<script/> first.</p>", "<h1>Two</h1><p>Second.</p>"))
    assert (document.title, document.text) == ("A book", "One\n\nCafé first.\n\nTwo\n\nSecond.")
    assert [heading for _, heading, _ in document.sections] == ["One", "Two"]


def test_epub_drops_page_numbers_and_keeps_character_data():
    style = "<style><![CDATA[ p {} p>b.old {text-decoration: line-through} ]]></style>"
    text = '<p>It cost <span epub:type="pagebreak">12</span><b class="old">40</b></p><pre><![CDATA[a < 2 > b]]></pre>'
    assert read(epub(style + text)).text == "It cost ~~40~~\n\na < 2 > b"


def test_odt_keeps_a_reading_aid_apart_and_framed_code_in_its_lines():
    ruby = "<text:ruby><text:ruby-base>東</text:ruby-base><text:ruby-text>ひがし</text:ruby-text></text:ruby>"
    code = '<table:table-cell><text:p>if a:</text:p><text:p><text:s text:c="2"/>b</text:p></table:table-cell>'
    body = f"<text:p>{ruby}</text:p><table:table><table:table-row>{code}</table:table-row></table:table>"
    assert read(odt(body)).text == "東(ひがし)\n\nif a:\n  b"


def test_a_bubble_keeps_its_size():
    slides, data = pptx.Presentation(), BubbleChartData()
    data.add_series("Farms").add_data_point(1, 2, 77)
    slides.slides.add_slide(slides.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.BUBBLE, 0, 0, 9, 9, data)
    assert read(saved(slides)).text == "[chart]\n\nFarms — 1: 2 (size 77)"


def test_a_field_inside_an_instruction_is_not_shown():
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))

    def field(instruction, result):
        return f"{begin}<w:r><w:instrText> IF </w:instrText></w:r>{instruction}{separate}{result}{end}"

    inner = field("", run("12"))
    bodies = [
        field(inner, run("50")),
        field(f'<w:fldSimple w:instr="REF a">{run("12")}</w:fldSimple></w:p><w:p>{field(inner, run("7"))}', run("60")),
        field("", run("See ") + inner),
        begin + run("Never closed"),
    ]
    text = docx_of("".join(f"<w:p>{body}</w:p>" for body in bodies)).text
    assert text.split("\n\n") == ["50", "60", "See 12", "Never closed"]


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([["Basic", "Premium"], ["10 euros", "30 euros"]], "Basic/10 euros/Premium/30 euros"),
        ([["10 euros", "30 euros"], ["Basic", "Premium"]], "10 euros/Basic/30 euros/Premium"),
        ([["Basic", "10 euros"], ["Premium", "30 euros"]], "Basic/10 euros/Premium/30 euros"),
        ([["Chair", "Clerk"], ["Ada", "Bo"]], "Chair | Clerk\nAda | Bo"),
    ],
)
def test_a_slide_is_read_by_position(rows, text):
    slides = pptx.Presentation()
    shapes = slides.slides.add_slide(slides.slide_layouts[6]).shapes
    shapes.add_textbox(0, 900, 600, 50).text = "Terms apply."
    for y, x in [(1, 1), (0, 0), (0, 1), (1, 0)]:
        shapes.add_textbox(300 * x, 200 + 100 * y, 280, 80).text = rows[y][x]
    shapes.add_textbox(0, 0, 600, 50).text = "This year"
    assert read(saved(slides)).text == f"This year/{text}/Terms apply.".replace("/", "\n\n")
