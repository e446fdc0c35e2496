import io

import pypdfium2
import pytest

from knowledge.readers import extract as picking
from knowledge.readers import isolated
from knowledge.readers.document import Unreadable
from knowledge.readers.extract import extract
from tests.knowledge.files import drawn_pdf, pdf, put
from tests.knowledge.readers.reading import headings, read

PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"
FILLER = "The wardens walked the dunes each morning and counted the nests that they found there."


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        ("A certificate.\nRenew the certifi-\ncate now.", "the certificate now"),
        ("It is inter-\nnational.", "is international."),
        ("Well, it is known.\nIt is well-\nknown.", "is well-known."),
        ("See pages 10-\n12 of it.", "pages 10-12 of"),
        ("It was COVID-\n19 then.", "was COVID-19 then"),
        ("The Franco-\nPrussian war.", "Franco-Prussian"),
        ("A state-of-the-\nart pump.", "state-of-the-art"),
        ("Both pre-\nand post-war.", "pre- and post-war"),
    ],
)
def test_a_hyphen_at_a_line_end(lines, joined):
    assert joined in read(pdf(lines)).text


def test_running_lines_go_and_a_page_s_own_figures_stay():
    pages = [
        put("Dune survey", 40, 760)
        + put(f"Total {7 * n * n}", 40, 700)
        + put(FILLER, 40, 600)
        + put(f"Page {n} of 5", 280, 30)
        for n in range(1, 6)
    ]
    assert read(drawn_pdf(*pages)).text.split("\n\n") == [
        line for n in range(1, 6) for line in (f"Total {7 * n * n}", FILLER)
    ]


def test_a_sentence_is_whole_on_the_page_where_it_begins_despite_a_footnote():
    first = put(FILLER, 40, 112) + put("The pairs rose to", 40, 100) + put("A note on the count.", 40, 60, 7)
    document = read(drawn_pdf(first, put("46 by June. Then they left.", 40, 700)))
    assert document.text == f"{FILLER}\nThe pairs rose to 46 by June.\n\nA note on the count.\n\nThen they left."
    assert document.text[document.page_starts[1] :] == "Then they left."


def test_an_exponent_that_is_drawn_last_goes_back_to_its_place():
    page = put("Add 10", 40, 700, font="F2") + put("cells.", 86.2, 700, font="F2") + put(FILLER, 40, 660)
    assert read(drawn_pdf(page + put("6", 76, 704, 7, "F2"))).text == f"Add 10⁶ cells.\n\n{FILLER}"


def test_symbols_fractions_and_lines_that_strike_nothing():
    page = put("Give 2", 40, 700, font="F2") + put("1", 76, 704, 7, "F2") + put("2", 76, 696.5, 7, "F2")
    page += "76 702.3 4.2 0.4 re f\n" + put("m", 87, 700, font="F3") + put("g", 92.8, 700, font="F2")
    underlined, in_a_chart = put("Then 40.", 40, 660) + "40 658.5 40 0.5 re f\n", put("75", 200, 600)
    text = read(drawn_pdf(page + underlined + in_a_chart + "40 603 400 0.5 re f")).text
    assert text.replace("µ", "μ") == "Give 2 1/2 μg\n\nThen 40.\n\n75"


def cells(rows, lefts):
    placed = (
        (text, x, 700 - 14 * n) for n, row in enumerate(rows) for text, x in zip(row.split("|"), lefts, strict=True)
    )
    return "".join(put(*cell) for cell in placed if cell[0])


@pytest.mark.parametrize(
    ("rows", "lefts"),
    [
        (["Site|Crop|Yield", "North Farm|Winter wheat|1 200", "Oslo||7", "Mill|Red beans|45.5"], (40, 94, 156)),
        (["2021|120|340", "2022|125|350", "2023||360", "2024|135|370"], (40, 66, 86.5)),
        (["Aspirin|75 mg|oral", "Heparin|50 mg|skin", "Codeine|10 mg|vein"], (40, 82, 115)),
        (["What|Debit|Credit|Sum", "Tea|7||93", "Pay||30|123", "Bus|3||120", "Tip||5|125"], (40, 100, 127, 180)),
        # One space apart: after a column's widest cell, and after every year.
        (["Site|Crop|Yield", "North Farm|Winter wheat|1 200", "Oslo|Rye|7", "Mill|Oats|45.5"], (40, 93.34, 154.47)),
        (["Year|Title|Sold", "1991|Red Sky|12", "1992|The Mill|7", "1996|Jude|1 200"], (40, 65.02, 140)),
        (["North|1||4", "South||3|5", "East|2|6|"], (40, 100, 160, 220)),
    ],
)
def test_a_table_with_no_ruling_has_each_value_in_its_column(rows, lefts):
    assert read(drawn_pdf(cells(rows, lefts))).text.split("\n") == [row.replace("|", " | ").strip() for row in rows]


def test_a_space_in_a_name_parts_no_column_that_is_set_to_the_right():
    rows = ["Figs|120 kg|55 kg", "Pears|250 kg|77 kg", "Plums|300 kg|61 kg"]
    page = cells(["Item|Net weight|Mass kg"], (40, 120, 200)) + cells(["||", *rows], (40, 138.34, 212.77))
    expected = [row.replace("|", " | ") for row in ("Item|Net weight|Mass kg", *rows)]
    assert read(drawn_pdf(page)).text.split("\n") == expected


def test_values_that_stand_nearer_to_the_next_name_keep_their_own():
    names = cells(["|Units|Price|Tax"], (40, 140, 240, 340))
    page = names + "".join(
        put(text, x, 686 - 14 * n)
        for n, row in enumerate(["Mill|12||3", "Farm||7|4", "Kiln|5|8|"])
        for text, x in zip(row.split("|"), (40, 210, 310, 410), strict=True)
        if text
    )
    document = read(drawn_pdf(page))
    assert document.text == "| Units | Price | Tax\nMill | 12 |  | 3\nFarm |  | 7 | 4\nKiln | 5 | 8 |"
    assert not document.warnings


def test_values_that_could_belong_to_either_name_get_neither():
    page = cells(["Site|Debit||Credit", "Mill||12|", "Farm||7|"], (40, 140, 210, 280))
    document = read(drawn_pdf(page))
    assert document.text == "Site | Debit |  | Credit\nMill |  | 12 |\nFarm |  | 7 |"
    assert "table on page 1 does not show which column" in document.warnings[0]


def test_a_name_over_two_columns_is_the_name_of_both():
    page = (
        put("2023", 116, 714) + put("2024", 196, 714) + cells(["Site|In|Out|In|Out", "A|1|2|3|4"], range(60, 240, 40))
    )
    assert read(drawn_pdf(page)).text.split("\n")[0] == "| 2023 | 2023 | 2024 | 2024"


def test_digits_that_one_word_spreads_over_columns_stay_apart():
    page = cells(["Site|In|Out", "North||"], (40, 100, 140)) + f"q 34.4 Tc {put('12', 100, 686)} Q"
    assert read(drawn_pdf(page)).text == "Site | In | Out\nNorth | 1 | 2"


def test_a_tagged_table_has_its_merged_and_wrapped_cells():
    texts = [("Site", 40, 700), ("Rain", 70, 700), ("Old", 40, 686), ("Mill", 40, 674), ("12", 70, 686), ("7", 70, 660)]
    page = "".join(f"/P<</MCID {mark}>>BDC {put(*text)} EMC " for mark, text in enumerate(texts))
    cell = "<</S/TD/P {} 0 R/Pg 4 0 R/K[{}]/A<</O/Table/RowSpan {}>>>>".format
    objects = [
        "<</Type/StructTreeRoot/K 7 0 R/ParentTree<</Nums[0[11 0 R 12 0 R 13 0 R 13 0 R 14 0 R 15 0 R]]>>>>",
        "<</S/Table/P 6 0 R/K[8 0 R 9 0 R 10 0 R]>>",
        *(f"<</S/TR/P 7 0 R/K[{cells}]>>" for cells in ("11 0 R 12 0 R", "13 0 R 14 0 R", "15 0 R")),
        *(cell(*fields) for fields in [(8, 0, 1), (8, 1, 1), (9, "2 3", 2), (9, 4, 1), (10, 5, 1)]),
    ]
    tagged = drawn_pdf(page, catalog="/MarkInfo<</Marked true>>/StructTreeRoot 6 0 R", more=objects)
    assert read(tagged).text == "Site | Rain\nOld Mill | 12\nOld Mill | 7"


def test_leaders_are_squeezed():
    assert read(pdf(f"Rivers {'. ' * 30}12\nTea{'.' * 40}4.50")).text == "Rivers … 12\nTea … 4.50"


def test_code_keeps_its_lines():
    lines = [("def f(x):", 40), ("if x:", 64), ("return  1", 88)]
    page = "".join(put(text, x, 700 - 12 * n, font="F2") for n, (text, x) in enumerate(lines))
    assert read(drawn_pdf(page)).text == "def f(x):\n    if x:\n        return  1"


def test_headings_come_from_the_outline_or_else_from_their_size():
    page = put("Rivers", 40, 740, 18) + put(FILLER, 40, 710) + put("1.1 Nile", 40, 680, 13) + put(FILLER, 40, 660)
    assert headings(read(drawn_pdf(page))) == [(1, "Rivers", "Rivers"), (2, "1.1 Nile", "1.1 Nile")]
    outline = "/Outlines<</First<</Title(Rivers)/Dest[4 0 R/Fit]/Next<</Title(Nile)/Dest[4 0 R/Fit]>>>>>>"
    assert headings(read(drawn_pdf(page, catalog=outline))) == [(1, "Rivers", "Rivers"), (1, "1.1 Nile", "1.1 Nile")]


def test_filled_fields_stand_beside_their_labels():
    fields = (
        "<</Subtype/Widget/FT/Tx/T(rent)/V(1,250)/Rect[100 696 200 712]>>"
        "<</Subtype/Widget/FT/Btn/T(pets)/V/Yes/AS/Yes/AP<</N<</Yes 5 0 R>>>>/Rect[100 656 112 668]>>"
        "<</Subtype/Widget/FT/Tx/T(x9)/TU(Deposit)/V(300)/Rect[40 500 200 516]>>"
    )
    page = put("Monthly rent:", 40, 700) + put("Pets allowed:", 40, 660)
    document = read(drawn_pdf(page, annotations=fields, catalog="/AcroForm<</Fields[]>>"))
    assert document.text == "Monthly rent: 1,250\n\nPets allowed: ☒\n\nDeposit: 300"


def test_what_is_not_read_is_a_warning():
    hidden = f"q 1 g {put('White.', 40, 680)} Q q 3 Tr {put('Unpainted.', 40, 660)} Q "
    on_black = f"30 630 200 30 re f q 1 g {put('White on black.', 40, 640)} Q"
    recognised = f"{PICTURE} 3 Tr {put(FILLER, 60, 600)}"
    document = read(drawn_pdf(put("Seen.", 40, 720) + hidden + on_black, "", PICTURE, recognised))
    assert document.text.split() == f"Seen. White on black. {FILLER}".split()
    assert document.warnings == [
        "No text was read from page 3, which may be scanned. OCR reads such pages, if the server has it.",
        "No text was found on page 2.",
        "Hidden text was left out of page 1.",
        "Images were not read on page 4.",
    ]


def scan(format, rotation=0):
    page = pypdfium2.PdfDocument(drawn_pdf(put("The rent is 1,250 euros.", 60, 700, 14) + put(FILLER, 60, 660, 12)))[0]
    page.render(scale=2, rotation=rotation).to_pil().save(file := io.BytesIO(), format)
    return file.getvalue()


@pytest.mark.parametrize("format", ["PDF", "PNG"])
def test_without_ocr_a_scan_is_refused(monkeypatch, format):
    for module in (picking, isolated):
        monkeypatch.setattr(module, "has_ocr", lambda: False)
    with pytest.raises(Unreadable, match="install Loopwright's ocr extra"):
        extract(scan(format), "scan")


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.parametrize(("format", "rotation"), [("PDF", 0), ("PNG", 90)])
def test_ocr_reads_a_scan_and_says_so(format, rotation):
    document = extract(scan(format, rotation), "scan")
    assert document.text == f"The rent is 1,250 euros.\n\n{FILLER}"
    assert [warning.partition(",")[0] for warning in document.warnings] == ["OCR read page 1"]


@pytest.mark.parametrize(
    ("top", "x", "stays"),
    [
        ("Batch {}", 40, True),
        ("Invoice No. 100{}", 40, True),
        ("Lot #{} of 5", 200, True),
        ("Page {} of 5", 40, False),
        ("Dunen, Seite {}", 40, False),
        ("Dune survey - {}", 40, False),
        ("Batch {}", 500, True),
        ("Invoice No. 100{}", 500, True),
        ("Survey 2024", 40, False),
    ],
)
def test_a_title_that_counts_up_with_the_pages_is_no_header(top, x, stays):
    pages = [put(top.format(n), x, 760) + put(FILLER, 40, 600) for n in range(1, 6)]
    expected = [line for n in range(1, 6) for line in [top.format(n)] * stays + [FILLER]]
    assert read(drawn_pdf(*pages)).text.split("\n\n") == expected


def test_a_label_that_counts_up_at_the_foot_stays():
    text = read(drawn_pdf(*(put(FILLER, 40, 600) + put(f"Batch {n}", 40, 30) for n in range(1, 6)))).text
    assert [f"Batch {n}" in text for n in range(1, 6)] == [True] * 5


def lettered(text, gap):
    return f"BT /F1 10 Tf 40 700 Td [{f' -{gap} '.join(f'({glyph})' for glyph in text)}] TJ ET"


@pytest.mark.parametrize("gap", [200, 300, 500])
def test_widely_spaced_letters_are_closed_up_where_wider_gaps_part_the_words(gap):
    document = read(drawn_pdf(lettered("Total 1,234 units", gap)))
    assert (document.text.replace(" | ", " "), document.warnings) == ("Total 1,234 units", [])


@pytest.mark.parametrize("text", ["abcd 1234", "123 456", "Total123"])
def test_spaced_glyphs_that_are_not_clearly_words_stay_apart(text):
    document = read(drawn_pdf(lettered(text, 300)))
    assert document.text.replace("|", "").split() == list(text.replace(" ", ""))
    assert len(document.warnings) == 1


def test_spaced_digits_that_may_be_one_number_are_a_warning():
    document = read(drawn_pdf(lettered("1234", 300), put("1 2 3 4", 40, 600)))
    assert document.text.split() == list("12341234")
    assert document.warnings == ["Evenly spaced digits on page 1 were read apart, as in 1 2 3. They may be one number."]


@pytest.mark.parametrize("shift", [0, 0.6])
def test_text_that_is_drawn_twice_is_read_once(shift):
    rows = [f"Row {n} has 11 11" for n in range(8)]
    fill, outline = ("".join(put(row, 40 + by, 700 - by - 12 * n) for n, row in enumerate(rows)) for by in (0, shift))
    assert read(drawn_pdf(f"{fill} q 1 Tr {outline} Q")).text.split("\n") == rows


@pytest.mark.parametrize(
    ("size", "rise", "text"), [(12, 0, "19 99"), (8, 12, "19 99"), (12, 10, "19⁹⁹"), (24, 0, "1999")]
)
def test_small_digits_are_no_part_of_the_large_number_beside_them(size, rise, text):
    assert read(drawn_pdf(put("19", 40, 700, 24) + put("99", 66.7, 700 + rise, size))).text == text


FORM = [("Net", "100.00"), ("Tax", "20.00"), ("Due", "120.00")]


@pytest.mark.parametrize("order", [1, -1], ids=["labels first", "values first"])
def test_values_that_are_drawn_apart_stand_beside_their_labels(order):
    labels, values = (
        "".join(put(pair[side], 40 + 200 * side, 700 - 14 * n) for n, pair in enumerate(FORM)) for side in (0, 1)
    )
    assert read(drawn_pdf("".join([labels, values][::order]))).text.split("\n") == list(map(" | ".join, FORM))


def test_values_that_are_drawn_last_follow_the_labels_above_them():
    page = "".join(put(pair[side], 40, 700 - 50 * n - 12 * side) for side in (0, 1) for n, pair in enumerate(FORM))
    assert read(drawn_pdf(page)).text.split("\n\n") == list(map("\n".join, FORM))


def test_an_amount_with_no_label_stays_where_it_is():
    assert read(drawn_pdf(put("Dunes", 40, 700) + put("2004 - 2005", 300, 100))).text == "Dunes\n\n2004 - 2005"


def test_columns_of_short_lines_are_not_read_across():
    left, right = ["Alder, 12", "Ash, 7", "Beech, 40"], ["Oak, 3", "Pine, 9", "Yew, 21"]
    page = "".join(put(text, x, 700 - 12 * n) for x, own in ((40, left), (300, right)) for n, text in enumerate(own))
    assert read(drawn_pdf(page)).text.replace("\n\n", "\n").split("\n") == left + right


def test_the_cells_of_a_row_are_read_as_they_stand():
    page = cells(["Site|In|Out"], (40, 100, 160)) + put("Mill", 40, 686) + put("2", 160, 686) + put("1", 100, 686)
    assert read(drawn_pdf(page)).text == "Site | In | Out\nMill | 1 | 2"


@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 750 0"], ids=["level", "turned"])
def test_a_cell_in_an_outline_is_one_cell(matrix):
    boxes = [(40, 660, 80, 50), (120, 690, 160, 20), (120, 660, 80, 30), (200, 660, 80, 30)]
    boxes += [(x, 640, 80, 20) for x in (40, 120, 200)]
    texts = [("Rain", 190, 696), ("Site", 44, 680), ("Wet", 124, 678), ("Dry", 204, 678), ("days", 124, 666)]
    texts += [("spells", 204, 666), ("Mill", 44, 646), ("12", 124, 646), ("7", 204, 646)]
    page = "".join("{} {} {} {} re S ".format(*box) for box in boxes) + "".join(put(*text) for text in texts)
    text = read(drawn_pdf(f"{matrix} cm {page}")).text
    assert text == "Site | Rain | Rain\nSite | Wet days | Dry spells\nMill | 12 | 7"


def test_rows_with_no_line_between_them_stay_rows():
    rows = ["Site|In|Out", "Mill|1|2", "Farm|3|4"]
    boxes = "".join(f"{x} 697 60 14 re S {x} 668 60 29 re S " for x in (36, 96, 156))
    assert read(drawn_pdf(boxes + cells(rows, (40, 100, 160)))).text == "\n".join(rows).replace("|", " | ")
