"""Reads DOCX, with tracked changes accepted. Whatever is not known to be unseen is walked, so that no text is lost."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from knowledge.readers.document import Document
from knowledge.readers.layout.blocks import RUNNING_TEXT, Block, Omissions, assemble, image, one_line
from knowledge.readers.layout.equations import equation, local_name
from knowledge.readers.layout.grids import Cell, table
from knowledge.readers.layout.numbering import integer, numeral
from knowledge.readers.layout.runs import TextRun, in_font, joined, marks_of, stored_symbols
from knowledge.readers.office.drawings import graphic
from knowledge.readers.office.package import RELATION, Package, children
from knowledge.readers.office.word_styles import OFF, Numbering, Settings, Styles, W, settings, value

# Short text moved up or down by this many half points, or a number by half of them, is an exponent or an index.
SHIFT_HALF_POINTS = 4
SHIFTED_CHARACTERS = 6

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL (?P<code>0x[\dA-Fa-f]{2,4}|\d{2,5})\b(?:.*\\f "(?P<font>[^"]*)")?')
_EQUATION_FIELD = re.compile(r"\s*EQ(?:\s|\\|$)", re.IGNORECASE)
# With any of these, white text may show.
_BACKINGS = {"shd", "highlight", "outline", "shadow", "emboss", "imprint", "textOutline", "textFill", "glow"}
_UNSEEN = {"pPr", "rPr", "sdtPr", "del", "moveFrom"}


def read_docx(package: Package) -> Document:
    reader = _Reader(package)
    document = assemble(reader.blocks(reader.body, reader.main), "docx")
    running = (part for kind, part in package.links(reader.main).values() if kind in ("header", "footer"))
    texts = (found.text or "" for part in running for found in package.xml(part).iter(f"{W}t"))
    if "".join(texts).strip(" 0123456789"):
        reader.omitted[RUNNING_TEXT] = 1
    return replace(document, warnings=reader.omitted.warnings())


class _Reader:
    def __init__(self, package: Package) -> None:
        self.package, self.omitted = package, Omissions()
        self.main = package.linked("", "officeDocument") or "word/document.xml"
        self.styles, self.numbering = Styles(self._part("styles")), Numbering(self._part("numbering"))
        self.notes = {
            (kind, note.get(f"{W}id")): note
            for kind in ("footnote", "endnote")
            if (notes := self._part(f"{kind}s")) is not None
            for note in notes
        }
        self.note_counts = {"footnote": 0, "endnote": 0}
        self.body = package.xml(self.main)
        self.instructions = {text for root in (self.body, *self.notes.values()) for text in _in_instructions(root)}

    def blocks(self, element: Any, part: str) -> Iterator[Block]:
        for child in _seen(element):
            match local_name(child):
                case "p":
                    yield from self._paragraph(child, part)
                case "tbl":
                    yield from self._table(child, part)
                case "oMath" | "oMathPara":
                    yield Block(equation(child))
                case "altChunk":
                    self.omitted["embedded document"] += 1
                case _:
                    yield from self.blocks(child, part)

    @cached_property
    def _is_blank_paper(self) -> bool:
        """No page has a colour, and no shape or picture floats where it could be behind the text."""
        margins = (name for kind, name in self.package.links(self.main).values() if kind.endswith(("header", "footer")))
        parts = (self.package.read(name) for name in (self.main, *margins) if name in self.package)
        return not any(re.search(rb"<(?:\w+:)?(?:background|anchor|pict)\b", part) for part in parts)

    def _is_white_on_white(self, text: Any, style: Settings) -> bool:
        """A table's own style may shade its cells, so text there is always read."""
        if style.get("color", "").upper() != "FFFFFF" or not _BACKINGS.isdisjoint(style):
            return False
        is_boxed = next(text.iterancestors(f"{W}tc", f"{W}txbxContent"), None) is not None
        return not is_boxed and bool((text.text or "").strip()) and self._is_blank_paper

    def _part(self, kind: str) -> Any:
        name = self.package.linked(self.main, kind) or f"word/{kind}.xml"
        return self.package.xml(name) if name in self.package else None

    def _paragraph(self, paragraph: Any, part: str) -> Iterator[Block]:
        """The paragraph, then the notes and text boxes that it holds."""
        own, beside = settings(paragraph.find(f"{W}pPr")), list[Block]()
        inherited = self.styles.of(own.get("pStyle"))
        shading = {"shd": own["shd"]} if "shd" in own else {}
        text = joined(self._runs(paragraph, inherited | shading, part, beside)).strip("\n").rstrip()
        ending = inherited | settings(paragraph.find(f"{W}pPr/{W}rPr"))
        is_gone = any(_is_on(ending, name) for name in ("del", "moveFrom", "vanish"))
        label = "" if is_gone and not text else self.numbering.label(inherited | own)
        level = integer((inherited | own).get("outlineLvl"), 9) + 1
        if text or label:
            yield Block(label + text.lstrip() if label else text, level if level < 10 else 0)
        yield from (Block(block.text) for block in beside)

    def _runs(self, element: Any, style: Settings, part: str, beside: list[Block]) -> Iterator[TextRun]:
        for child in _seen(element):
            if child in self.instructions:
                continue
            name = local_name(child)
            if name == "r":
                own = settings(child.find(f"{W}rPr"))
                inner = style | self.styles.of(own.get("rStyle")) | own
                if not _is_on(inner, "vanish"):
                    yield from self._runs(child, inner, part, beside)
            elif name == "t" and self._is_white_on_white(child, style):
                self.omitted["white-on-white phrase"] += 1
                yield TextRun(" ")
            elif name in ("t", "sym"):
                yield _run(child, style)
            elif name in _CHARACTERS:
                yield _run(child, style)._replace(text=_CHARACTERS[name])
            elif name == "rt":
                yield TextRun(f"({joined(self._runs(child, style, part, beside))})")
            elif name in ("drawing", "pict", "object"):
                yield TextRun(self._drawing(child, part, beside))
            elif (text := self._special(child, beside)) is not None:
                yield TextRun(text)
            else:
                yield from self._runs(child, style, part, beside)

    def _special(self, element: Any, beside: list[Block]) -> str | None:
        match local_name(element):
            case "oMath" | "oMathPara":
                return equation(element)
            case "footnoteReference" | "endnoteReference" as name:
                return self._note(name.removesuffix("Reference"), element.get(f"{W}id"), beside)
            case "checkBox":
                return "☐" if (value(element, "checked") or value(element, "default") or "0") in OFF else "☒"
            case "ddList":
                entries, chosen = element.findall(f"{W}listEntry"), integer(value(element, "result"), 0)
                return "".join(entry.get(f"{W}val", "") for entry in entries[chosen : chosen + 1])
            case "instrText" | "fldSimple":
                # A field that Word draws a symbol for, and stores no result of.
                instruction = element.get(f"{W}instr") or element.text or ""
                if found := _SYMBOL_FIELD.match(instruction):
                    code = int(found["code"], 16 if "x" in found["code"] else 10)
                    return in_font(chr(code), found["font"] or "")
                if _EQUATION_FIELD.match(instruction) and not len(element):
                    self.omitted["equation field"] += 1
                    return "[equation]"
            case "commentReference":
                self.omitted["comment"] += 1
        return None

    def _note(self, kind: str, note_id: str, beside: list[Block]) -> str:
        if (note := self.notes.pop((kind, note_id), None)) is None:
            return ""
        self.note_counts[kind] += 1
        mark = f"[{numeral(self.note_counts[kind], '1' if kind == 'footnote' else 'i')}]"
        text = "\n".join(block.text for block in self.blocks(note, self.package.linked(self.main, f"{kind}s")))
        beside.append(Block(f"{mark} {text.strip()}"))
        return mark

    def _drawing(self, element: Any, part: str, beside: list[Block]) -> str:
        """Gives what stands for it in the sentence. Its own text goes beside the paragraph."""
        if local_name(element) == "object":
            self.omitted["embedded object"] += 1
            return image("")
        text = ""
        for child in children(element):
            name = local_name(child)
            if name == "txbxContent":
                beside += self.blocks(child, part)
            elif name in ("chart", "relIds"):
                beside += graphic(child, self.package, part, self.omitted)
            elif name == "blip" or (name == "imagedata" and child.get(f"{RELATION}id")):
                self.omitted["image"] += 1
                text += image("".join(child.xpath("ancestor::*/*[local-name()='docPr']/@descr")[-1:]))
            else:
                text += self._drawing(child, part, beside)
        return text

    def _table(self, element: Any, part: str) -> Iterator[Block]:
        rows: list[list[Cell]] = []
        origins: dict[int, tuple[int, int]] = {}  # By column: where in `rows` the last cell that began there is.
        header_rows, framed = 0, list[Block]()
        for row in _within(element, "tr"):
            own = settings(row.find(f"{W}trPr"))
            if "del" in own:
                continue
            if header_rows == len(rows) and _is_on(own, "tblHeader"):
                header_rows += 1
            column = integer(own.get("gridBefore"), 0)
            rows.append([Cell("", column)] if column else [])
            for cell in _within(row, "tc"):
                merging = settings(cell.find(f"{W}tcPr"))
                held = [block.text for block in self.blocks(cell, part)]
                framed.append(Block("\n".join(held)))
                text, width = one_line(held), integer(merging.get("gridSpan"), 1)
                if merging.get("vMerge", "restart") != "restart" and column in origins and not text:
                    top, index = origins[column]
                    rows[top][index] = rows[top][index]._replace(rows=len(rows) - top)
                elif merging.get("hMerge", "restart") != "restart" and rows[-1] and not text:
                    rows[-1][-1] = rows[-1][-1]._replace(columns=rows[-1][-1].columns + width)
                else:
                    origins[column] = len(rows) - 1, len(rows[-1])
                    rows[-1].append(Cell(text, width))
                column += width
        # A table of one column is a frame around ordinary text.
        if all(len(row) == 1 for row in rows):
            yield from framed
        else:
            yield from table(rows, header_rows)


def _run(element: Any, style: Settings) -> TextRun:
    if local_name(element) == "sym":
        text = in_font(chr(int(element.get(f"{W}char", "FFFD"), 16)), element.get(f"{W}font", ""))
    else:
        font = style.get("font", "")
        # A private code in a text font was pasted from Symbol.
        text = stored_symbols(in_font(element.text or "", font), font if "dings" in font.lower() else "Symbol")
    shift = {"superscript": 1, "subscript": -1}.get(style.get("vertAlign", ""), 0)
    moved = integer(style.get("position"), 0)
    least = SHIFT_HALF_POINTS / 2 if text.isdigit() else SHIFT_HALF_POINTS
    if not shift and abs(moved) >= least and len(text) <= SHIFTED_CHARACTERS:
        shift = moved
    return TextRun(text, marks_of(shift, struck=_is_on(style, "strike") or _is_on(style, "dstrike")))


def _in_instructions(root: Any) -> Iterator[Any]:
    """Text between a field's start and its result, such as a nested field's result. Word shows only the outer one."""
    fields: list[list[Any] | None] = []  # For each open field, the text so far, or None once its result has begun.
    for element in root.iter(*(W + name for name in ("fldChar", "t", "sym", *_CHARACTERS))):
        kind = element.get(f"{W}fldCharType")
        if kind and next(element.iterancestors(f"{W}del", f"{W}moveFrom"), None) is not None:
            continue
        if kind == "begin":
            fields.append([])
        elif kind == "separate" and fields:
            yield from fields[-1] or ()
            fields[-1] = None
        elif kind == "end" and fields:
            fields.pop()
        elif (held := next((texts for texts in reversed(fields) if texts is not None), None)) is not None:
            held.append(element)


def _is_on(style: Settings, name: str) -> bool:
    return style.get(name, "0") not in OFF


def _seen(element: Any) -> Iterator[Any]:
    shown = [child for child in children(element) if local_name(child) not in _UNSEEN]
    # A reading aid is stored before the word that it explains.
    return reversed(shown) if local_name(element) == "ruby" else iter(shown)


def _within(element: Any, name: str) -> Iterator[Any]:
    """Rows and cells may be wrapped in content controls."""
    for child in _seen(element):
        yield from [child] if child.tag == W + name else _within(child, name)
