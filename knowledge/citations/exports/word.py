"""Cited text as a Word document, with each quote in a footnote."""

import io
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.shared import Cm, Pt, RGBColor
from markdown_it.tree import SyntaxTreeNode

from knowledge.citations import labels
from knowledge.citations.exports.footnotes import NOT_XML, Footnotes, add_field, element
from knowledge.citations.references import place_of, references
from knowledge.citations.text import Cited, make_readable
from knowledge.wording import Wording
from web.markdown import parser

INK, MUTED, WARNING, LINK = (RGBColor.from_string(code) for code in ("1B1C22", "626573", "9A4A00", "2F4FB5"))
# Private-use characters carry the markers through the Markdown parser.
_OPEN, _CLOSE = "\U000f0000", "\U000f0001"
_MARKER_OR_LABEL = re.compile(rf"{_OPEN}(?P<marker>\d{{1,9}}){_CLOSE}|{labels.pattern(*labels.KINDS)}")
_RIGHT_TO_LEFT = re.compile(r"[\W\d]*[\u0590-\u08ff]")
_ALIGNMENTS = {"text-align:right": WD_ALIGN_PARAGRAPH.RIGHT, "text-align:center": WD_ALIGN_PARAGRAPH.CENTER}


def to_docx(title: str, cited: Cited, wording: Wording, urls: Mapping[str, str]) -> bytes:
    document = _new_document(title, wording)
    writer = _Writer(document, cited, wording)
    text = Cited(NOT_XML.sub("", cited.text).replace(_OPEN, ""), cited.quotes)
    markdown = make_readable(text.replace_markers(lambda marker: f"{_OPEN}{marker}{_CLOSE}"))
    for node in SyntaxTreeNode(parser().parse(markdown)).children:
        writer.add_block(node)
    writer.add_references(urls)
    writer.footnotes.store()
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _new_document(title: str, wording: Wording) -> Any:
    document: Any = docx.Document()
    properties, section, styles = document.core_properties, document.sections[0], document.styles
    properties.title, properties.author, properties.comments = NOT_XML.sub("", title)[:255], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    section.page_width, section.page_height = Cm(21), Cm(29.7)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(2.4)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    add_field(footer, "PAGE", "1")

    def style(name: str, size: float, after: float, color: RGBColor = INK, font: str = "Calibri") -> Any:
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        made = styles[name]
        made.font.name, made.font.size, made.font.color.rgb = font, Pt(size), color
        made.paragraph_format.space_after = Pt(after)
        return made

    style("Normal", 11, 7).element.rPr.append(element("lang", val=wording.language))
    for level, size in enumerate((21.0, 14, 12, 11, 11, 11), 1):
        before, after = (0, 10) if level == 1 else (14, 4)
        style(f"Heading {level}", size, after).paragraph_format.space_before = Pt(before)
    style("Quote", 11, 7, MUTED).paragraph_format.left_indent = Cm(0.8)
    style("Footer", 9, 0, MUTED)
    for name, size, after in (("Table Text", 10, 3), ("Reference", 9.5, 2), ("footnote text", 8.5, 1)):
        style(name, size, after).paragraph_format.line_spacing = 1
    styles["Table Text"].paragraph_format.space_before = Pt(3)
    code = style("Code", 9, 7, font="Consolas").paragraph_format
    code.left_indent, code.line_spacing = Cm(0.5), 1
    styles.add_style("footnote reference", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    return document


class _Writer:
    def __init__(self, document: Any, cited: Cited, wording: Wording) -> None:
        self.document, self.cited, self.wording = document, cited, wording
        self.footnotes = Footnotes(document)

    def add_block(self, node: Any, style: str | None = None, depth: int = 0) -> None:
        if node.type == "heading":
            self._fill(self.document.add_heading(level=int(node.tag[1])), node)
        elif node.type == "paragraph":
            self._fill(self.document.add_paragraph(style=style), node)
        elif node.type in ("fence", "code_block"):
            self.document.add_paragraph(self._restored(node.content).rstrip(), "Code")
        elif node.type == "table":
            self._add_table([row for section in node.children for row in section.children])
        elif node.type in ("bullet_list", "ordered_list"):
            self._add_list(node, depth)
        else:
            for child in node.children:
                self.add_block(child, "Quote" if node.type == "blockquote" else style, depth)

    def add_references(self, urls: Mapping[str, str]) -> None:
        """With the numbers of their footnotes."""
        noted = {number: self.cited.quotes[marker] for marker, number in self.footnotes.numbers.items()}
        if noted:
            self.document.add_heading(self.wording.references, 2)
        style = self.document.styles["Reference"].style_id
        for reference in references(Cited("", noted), self.wording, urls):
            paragraph = self.document.add_paragraph()
            paragraph._p.style = style
            paragraph.paragraph_format.left_indent, paragraph.paragraph_format.first_line_indent = Cm(0.6), Cm(-0.6)
            paragraph.add_run(NOT_XML.sub("", reference.title)).bold = True
            places = (
                f"{place} {''.join(f'[{n}]' for n in sorted(quotes))}" for place, quotes in reference.places.items()
            )
            paragraph.add_run(NOT_XML.sub("", f" {'; '.join(place.strip() for place in places)} "))
            if reference.url:
                self._link(paragraph, reference.url, [paragraph.add_run(NOT_XML.sub("", reference.url))])

    def _add_table(self, rows: list[Any]) -> None:
        table = self.document.add_table(0, len(rows[0].children), "Table Grid")
        sides = ("top", "left", "bottom", "right", "insideH", "insideV")
        borders = element("tblBorders", *(element(side, val="single", sz=4, color="C9CAD3") for side in sides))
        table._tbl.tblPr.insert_element_before(borders, "w:shd", "w:tblLayout", "w:tblCellMar", "w:tblLook")
        # By its id: looking a style up takes longer than all else that is done for a cell.
        style = self.document.styles["Table Text"].style_id
        for row in rows:
            added, is_head = table.add_row(), row is rows[0]
            added._tr.get_or_add_trPr().extend(map(element, ["cantSplit", "tblHeader"] if is_head else ["cantSplit"]))
            for cell, content in zip(added.cells, row.children, strict=False):
                paragraph = cell.paragraphs[0]
                paragraph._p.style, paragraph.alignment = style, _ALIGNMENTS.get(content.attrs.get("style"))
                self._fill(paragraph, content)
                if is_head:
                    paragraph.paragraph_format.keep_with_next = True
                    cell._tc.get_or_add_tcPr().append(element("shd", val="clear", fill="EFEFF3"))
        self.document.add_paragraph(style="Reference")

    def _add_list(self, node: Any, depth: int) -> None:
        level = f" {min(depth + 1, 3)}" if depth else ""
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            for position, child in enumerate(item.children):
                if position or child.type != "paragraph":
                    self.add_block(child, f"List Continue{level}", depth + 1)
                elif node.type == "bullet_list":
                    self._fill(self.document.add_paragraph(style=f"List Bullet{level}"), child)
                else:
                    # Word's own numbering would run on from one list to the next.
                    self._fill(self.document.add_paragraph(f"{number}{item.markup}\t", f"List{level}"), child)

    def _fill(self, paragraph: Any, node: Any) -> None:
        self._add_inline(paragraph, node)
        if _RIGHT_TO_LEFT.match(paragraph.text):
            paragraph._p.get_or_add_pPr().insert_element_before(element("bidi"), "w:spacing", "w:ind", "w:jc")

    def _add_inline(self, paragraph: Any, node: Any, *within: str) -> None:
        within = (*within, node.type)
        for child in node.children:
            known = len(paragraph.runs) if child.type == "link" else 0
            if child.children:
                self._add_inline(paragraph, child, *within)
            elif child.type == "code_inline":
                font = _run(paragraph, self._restored(child.content), within).font
                font.name, font.size = "Consolas", None if "heading" in within else Pt(9.5)
            elif child.token:
                self._add_text(paragraph, "\n" if child.type.endswith("break") else child.content, within)
            if child.type == "link":
                self._link(paragraph, child.attrs.get("href", ""), paragraph.runs[known:])

    def _add_text(self, paragraph: Any, text: str, within: tuple[str, ...]) -> None:
        position = 0
        for found in _MARKER_OR_LABEL.finditer(text):
            before, position = text[position : found.start()], found.end()
            if quote := self.cited.quotes.get(marker := int(found["marker"] or -1)):
                _run(paragraph, before.removesuffix(" "), within)
                place = ", ".join(filter(None, [quote.source_title, place_of(quote, self.wording)]))
                note = f"{quote.query}\n{quote.quote}\n" if quote.query else f"“{' '.join(quote.quote.split())}”"
                self.footnotes.refer(paragraph, marker, note, place)
            else:
                _run(paragraph, before, within)
                font = _run(paragraph, self._restored(found[0]), within).font
                is_warning = any(found[kind] for kind in (*labels.DOUBTS, "disputed"))
                font.color.rgb, font.size, font.italic = WARNING if is_warning else MUTED, Pt(9.5), True
        _run(paragraph, text[position:], within)

    def _link(self, paragraph: Any, address: str, runs: list[Any]) -> None:
        if address.lower().startswith(("http://", "https://", "mailto:")):
            link = element("hyperlink")
            relation = paragraph.part.relate_to(NOT_XML.sub("", address), RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            link.set(docx.oxml.ns.qn("r:id"), relation)
            paragraph._p.append(link)
            for run in runs:
                run.font.color.rgb, run.underline = LINK, True
                link.append(run._r)

    @staticmethod
    def _restored(code: str) -> str:
        return NOT_XML.sub("", code).replace(_OPEN, "[").replace(_CLOSE, "]")


def _run(paragraph: Any, text: str, within: tuple[str, ...]) -> Any:
    run = paragraph.add_run(NOT_XML.sub("", text))
    run.bold = "strong" in within or "th" in within or None
    run.italic, run.font.strike = "em" in within or None, "s" in within or None
    return run
