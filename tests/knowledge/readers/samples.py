"""A random report full of figures, what it must read as, and a writer for each format."""

import csv
import io
import random
from dataclasses import dataclass
from html import escape

import docx
import openpyxl
import pptx
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from tests.knowledge.files import drawn_pdf, epub, odt, put, saved

COLUMNS = ["Site", "Spring", "Summer", "Autumn"]
_SMALL = {"sup": str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"), "sub": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")}


@dataclass
class Report:
    sentences: list[list[tuple[str, str]]]  # Runs of text, each with the name of its HTML tag or none.
    rows: list[list[str]]

    def expected_sentences(self):
        def written(text, mark):
            return f"~~{text}~~" if mark == "s" else text.translate(_SMALL.get(mark, {}))

        return ["".join(written(*run) for run in sentence) for sentence in self.sentences]

    def expected_bars(self):
        return [" | ".join(row).strip() for row in [COLUMNS, *self.rows]]

    def expected_records(self):
        return ["; ".join(f"{n}: {v}" for n, v in zip(COLUMNS, row, strict=True) if v) for row in self.rows]


def report(seed):
    chance = random.Random(seed)

    def number():
        whole, part = chance.randrange(10 ** chance.randint(1, 7)), chance.randrange(100)
        forms = [f"{whole}", f"{whole:,}", f"{whole}.{part:02}", f"{whole},{part:02}", f"{whole:,}".replace(",", " ")]
        forms += [
            f"-{whole}",
            f"{part:03}",
            f"{part}%",
            f"€{whole}",
            f"{part}–{whole}",
            f"{part}/{whole}",
            f"{part}e-3",
        ]
        return chance.choice(forms)

    def figure():
        plain, power = number(), str(chance.randint(-30, 30))
        cut = chance.randrange(len(plain))
        # Editors split a number anywhere.
        return chance.choice(
            [
                [(plain[:cut], ""), (plain[cut:], "")],
                [("10", ""), (power[:1], "sup"), (power[1:], "sup")],
                [("C", ""), (power.strip("-"), "sub"), ("H", "")],
                [(number(), "s"), (plain, "")],
            ]
        )

    sentences = [
        [run for run in [("It held ", ""), *figure(), (" and ", ""), *figure(), (" µg in all.", "")] if run[0]]
        for _ in range(chance.randint(2, 6))
    ]
    rows = [
        [f"Farm {'ABCDEFG'[index]}", *(chance.choice([number(), number(), ""]) for _ in range(2)), number()]
        for index in range(chance.randint(2, 7))
    ]
    return Report(sentences, rows)


def as_html(report):
    def tagged(text, tag):
        return f"<{tag or 'span'}>{escape(text)}</{tag or 'span'}>"

    body = "".join(f"<p>{''.join(tagged(*run) for run in sentence)}</p>" for sentence in report.sentences)
    rows = "".join(f"<tr>{''.join(tagged(cell, 'td') for cell in row)}</tr>" for row in [COLUMNS, *report.rows])
    return f"{body}<table>{rows}</table>"


def as_epub(report):
    return epub(*as_html(report).replace("<table>", "\0<table>").split("\0"))


def as_docx(report):
    document = docx.Document()
    for sentence in report.sentences:
        paragraph = document.add_paragraph()
        for text, mark in sentence:
            if mark:
                setattr(
                    paragraph.add_run(text).font, {"sup": "superscript", "sub": "subscript", "s": "strike"}[mark], True
                )
            else:
                paragraph.add_run(text)
    _fill(document.add_table(len(report.rows) + 1, len(COLUMNS)), report)
    return saved(document)


def as_pptx(report):
    slides = pptx.Presentation()
    shapes = slides.slides.add_slide(slides.slide_layouts[6]).shapes
    frame = shapes.add_textbox(0, 0, 9, 9).text_frame
    settings = {"sup": {"baseline": "30000"}, "sub": {"baseline": "-25000"}, "s": {"strike": "sngStrike"}, "": {}}
    for sentence in report.sentences:
        paragraph = frame.add_paragraph()
        for text, mark in sentence:
            run = paragraph.add_run()
            run.text = text
            run.font._rPr.attrib.update(settings[mark])
    _fill(shapes.add_table(len(report.rows) + 1, len(COLUMNS), 0, 0, 99, 99).table, report)
    return saved(slides)


def as_xlsx(report):
    book = openpyxl.Workbook()
    fonts = {"sup": {"vertAlign": "superscript"}, "sub": {"vertAlign": "subscript"}, "s": {"strike": True}, "": {}}
    for sentence in report.sentences:
        book.active.append([CellRichText([TextBlock(InlineFont(**fonts[mark]), text) for text, mark in sentence])])
    sheet = book.create_sheet()
    for row in [COLUMNS, *report.rows]:
        sheet.append([int(cell) if cell.isdigit() and cell[0] != "0" else cell or None for cell in row])
    return saved(book)


def as_odt(report):
    looks = {"sup": 'position="super 58%"', "sub": 'position="-33% 58%"', "s": 'line-through-style="solid"'}
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties style:text-{look}/></style:style>'
        for name, look in looks.items()
    )
    spans = ("".join(f'<text:span text:style-name="{m}">{t}</text:span>' for t, m in s) for s in report.sentences)
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [COLUMNS, *report.rows])
    return odt("".join(f"<text:p>{text}</text:p>" for text in spans) + f"<table:table>{rows}</table:table>", styles)


def as_pdf(report):
    """The font is Courier, so that the width of a text is known, but for the table."""
    page, y = "", 740
    for sentence in report.sentences:
        x, y = 40, y - 24
        for text, mark in sentence:
            size, rise = {"sup": (7, 3.5), "sub": (7, -2)}.get(mark, (10, 0))
            width = 0.6 * size * len(text)
            page += put(text, x, y + rise, size, "F2") + f"{x} {y + 2.6} {width} 0.5 re f\n" * (mark == "s")
            x += width
    y -= 30
    for row in [COLUMNS, *report.rows]:
        y -= 14
        page += "".join(put(cell, 40 + 120 * index, y) for index, cell in enumerate(row) if cell)
    return drawn_pdf(page)


def as_csv(report, delimiter, line_end):
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator=line_end).writerows([COLUMNS, *report.rows])
    return file.getvalue()


def _fill(table, report):
    for y, row in enumerate([COLUMNS, *report.rows]):
        for x, text in enumerate(row):
            table.cell(y, x).text = text
