"""Word's own footnotes, which python-docx cannot write."""

import re
from typing import Any

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def element(tag: str, *children: Any, **attributes: object) -> Any:
    made = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    made.extend(children)
    return made


def _run(paragraph: Any, text: str, style_id: str | None) -> Any:
    run = paragraph.add_run(text)._r
    run.style = style_id
    return run


def add_field(paragraph: Any, instruction: str, value: str, style_id: str | None = None) -> None:
    """Text that Word keeps up to date."""
    paragraph._p.append(element("fldSimple", _run(paragraph, value, style_id), instr=instruction))


class Footnotes:
    def __init__(self, document: Any) -> None:
        self.numbers: dict[int, int] = {}  # By the caller's key.
        self._document = document
        # By their ids: looking a style up takes longer than all else that is done for a note.
        self._mark, self._text = (document.styles[name].style_id for name in ("footnote reference", "footnote text"))
        rules = (
            element("footnote", element("p", element("r", element(kind))), type=kind, id=number)
            for number, kind in enumerate(("separator", "continuationSeparator"), -1)
        )
        self._notes = element("footnotes", *rules)

    def refer(self, paragraph: Any, key: int, text: str, origin: str) -> None:
        """The first mention makes the note, and later ones point to it. In brackets, no number reads as a power."""
        _run(paragraph, "[", self._mark)
        if number := self.numbers.get(key):
            add_field(paragraph, rf"NOTEREF _RefNote{number} \f \h", str(number), self._mark)
        else:
            number = self.numbers[key] = len(self.numbers) + 1
            paragraph._p.append(element("bookmarkStart", id=number, name=f"_RefNote{number}"))
            _run(paragraph, "", self._mark).append(element("footnoteReference", id=number))
            paragraph._p.append(element("bookmarkEnd", id=number))
            note: Any = Paragraph(element("p"), self._document)
            note._p.style = self._text
            _run(note, "", self._mark).append(element("footnoteRef"))
            note.add_run(f" {NOT_XML.sub('', text)} ")
            note.add_run(NOT_XML.sub("", origin)).italic = True
            self._notes.append(element("footnote", note._p, id=number))
        _run(paragraph, "]", self._mark)

    def store(self) -> None:
        main = self._document.part
        part = Part(
            PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, serialize_part_xml(self._notes), main.package
        )
        main.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
        rules = element("footnotePr", element("footnote", id=-1), element("footnote", id=0))
        self._document.settings.element.find(qn("w:compat")).addprevious(rules)
