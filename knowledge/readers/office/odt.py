"""Reads ODT, with tracked changes accepted. Whatever is not known to be unseen is walked, so that no text is lost."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from knowledge.readers.document import ENCRYPTED, Document, Unreadable
from knowledge.readers.layout.blocks import RUNNING_TEXT, Block, Omissions, assemble, image, one_line
from knowledge.readers.layout.equations import equation, local_name
from knowledge.readers.layout.grids import COLUMNS, Cell, table
from knowledge.readers.layout.numbering import Level, Outline, integer
from knowledge.readers.layout.runs import TextRun, in_font, joined, marks_of
from knowledge.readers.office.package import Package, beside

_UNSEEN = {"tracked-changes", "forms", "number", "script", "title", "desc", "binary-data", "hidden-paragraph"}

Settings = dict[str, str]


def read_odt(package: Package) -> Document:
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise Unreadable(ENCRYPTED)
    reader = _Reader(package)
    document = assemble(reader.blocks(reader.content.find("{*}body")), "odt")
    running = package.xml("styles.xml").iterfind(".//{*}master-page/*") if "styles.xml" in package else ()
    if any("".join(part.itertext()).strip("\n 0123456789") for part in running):
        reader.omitted[RUNNING_TEXT] = 1
    return replace(document, warnings=reader.omitted.warnings())


class _Reader:
    def __init__(self, package: Package) -> None:
        self.package, self.omitted, self.content = package, Omissions(), package.xml("content.xml")
        roots = [package.xml("styles.xml"), self.content] if "styles.xml" in package else [self.content]
        self.styles = {_own(style).get("name"): style for root in roots for style in root.iter("{*}style")}
        self.list_styles = {
            _own(style).get("name", "") if local_name(style) == "list-style" else None: dict(map(_level, style))
            for root in roots
            for style in root.iter("{*}list-style", "{*}outline-style")
        }
        self.outlines: defaultdict[str | None, Outline] = defaultdict(Outline)  # By a list's style, and by its id.
        self.label: str | None = None  # Of the list item whose first paragraph comes next.

    def blocks(self, element: Any, listing: tuple[str, Outline, int] | None = None) -> Iterator[Block]:
        """`listing` is the style, the counts and the depth of the list that the element is in."""
        for child, name, own in self._seen(element):
            if name in ("p", "h"):
                yield from self._paragraph(child, own)
            elif name == "table" and all(map(_is_one_cell, _rows(child))):
                # A table of one column is a frame around ordinary text.
                yield from (Block("\n".join(block.text for block in self.blocks(row))) for row in _rows(child))
            elif name == "table":
                rows = [cells for row in _rows(child) for cells in self._row(row)]
                yield from table(rows, len(child.findall("{*}table-header-rows/{*}table-row")))
            elif name == "list":
                inner = (*listing[:2], listing[2] + 1) if listing else self._begin_list(child, own)
                yield from self.blocks(child, inner)
            elif name == "frame":
                held: list[Block] = []
                yield Block(self._frame(child, held))
                yield from held
            else:
                if name == "list-header":
                    self.label = ""
                elif name == "list-item" and listing and len(child) and local_name(child[0]) != "list":
                    style, outline, depth = listing
                    if "start-value" in own:
                        outline.restart(depth, integer(own["start-value"], 1))
                    self.label = outline.next(self.list_styles.get(style, {}), depth)
                yield from self.blocks(child, listing)

    def _seen(self, element: Any) -> Iterator[tuple[Any, str, Settings]]:
        for child in element:
            name, own = local_name(child), _own(child)
            if name not in _UNSEEN and not name.endswith("-source") and own.get("display") != "none":
                yield child, name, own

    def _begin_list(self, element: Any, own: Settings) -> tuple[str, Outline, int]:
        first = element.find(".//{*}p")
        inherited = {} if first is None else self._style(_own(first).get("style-name"))
        style = own.get("style-name") or inherited.get("list-style-name", "")
        earlier = own.get("continue-list") or (style if own.get("continue-numbering") == "true" else "")
        outline = self.outlines[style] = self.outlines[own.get("id", style)] = (
            self.outlines[earlier] if earlier else Outline()
        )
        return style, outline, 0

    def _style(self, name: str | None, depth: int = 0) -> Settings:
        if (style := self.styles.get(name)) is None or depth > 20:
            return {}
        own = _own(style)
        text = {key: item for found in style.findall("{*}text-properties") for key, item in _own(found).items()}
        return self._style(own.get("parent-style-name", ""), depth + 1) | own | text

    def _paragraph(self, element: Any, own: Settings) -> Iterator[Block]:
        label, self.label, held = self.label, None, list[Block]()
        style = self._style(own.get("style-name", ""))
        is_heading = local_name(element) == "h"
        level = integer(own.get("outline-level"), 1) if is_heading else integer(style.get("default-outline-level"), 0)
        if is_heading and label is None and own.get("is-list-header") != "true" and style.get("list-style-name") != "":
            if own.get("restart-numbering") == "true":
                self.outlines[None].restart(level - 1, integer(own.get("start-value"), 1))
            label = self.outlines[None].next(self.list_styles.get(None, {}), level - 1)
        if text := joined(self._runs(element, style, held)).rstrip():
            yield Block((label or "") + text, level)
        yield from (Block(block.text) for block in held)

    def _runs(self, element: Any, style: Settings, held: list[Block]) -> Iterator[TextRun]:
        """Notes and text boxes go to `held`, to follow the paragraph."""
        if style.get("display") == "none":
            return
        position = style.get("text-position", "0").partition(" ")[0]
        shift = {"super": 1, "sub": -1}.get(position) or integer(position, 0)
        marks = marks_of(shift, struck=style.get("text-line-through-style", "none") != "none")

        def run(text: str | None) -> TextRun:
            return TextRun(
                in_font(re.sub(r"[ \t\r\n]+", " ", text or ""), style.get("font-name", "").rstrip("123")), marks
            )

        yield run(element.text)
        for child in element:
            name, own = local_name(child), _own(child)
            if name in ("s", "tab", "line-break"):
                yield TextRun("\n" if name == "line-break" else " " * min(integer(own.get("c"), 1), 200), marks)
            elif name == "note":
                mark = f"[{child.findtext('{*}note-citation')}]"
                held.append(Block(f"{mark} " + "\n".join(block.text for block in self.blocks(child))))
                yield TextRun(mark)
            elif name == "ruby-text":
                yield TextRun(f"({joined(self._runs(child, style, held))})")
            elif name == "annotation":
                self.omitted["comment"] += 1
            elif name == "frame":
                yield TextRun(self._frame(child, held))
            elif name in ("p", "list") or (":drawing:" in child.tag and name != "a"):
                held += self.blocks([child])
            elif name not in _UNSEEN and own.get("is-hidden") != "true" and own.get("display") != "none":
                yield from self._runs(child, style | self._style(own.get("style-name", "")), held)
            yield run(child.tail)

    def _frame(self, frame: Any, held: list[Block]) -> str:
        if (embedded := frame.find("{*}object")) is not None:
            part = beside("", f"{_own(embedded).get('href', '')}/content.xml")
            root = self.package.xml(part) if "href" in _own(embedded) and part in self.package else embedded
            if (formula := next(root.iter("{*}math"), None)) is not None:
                return equation(formula)
        held += self.blocks(frame)
        if frame.find("{*}image") is None and embedded is None:
            return ""
        self.omitted["image" if embedded is None else "embedded object"] += 1
        return image(frame.findtext("{*}title") or frame.findtext("{*}desc") or "")

    def _row(self, row: Any) -> list[list[Cell]]:
        cells = []
        for cell in row.findall("{*}table-cell"):
            own, text = _own(cell), one_line(block.text for block in self.blocks(cell))
            spans = (integer(own.get(f"number-{way}-spanned"), 1) for way in ("columns", "rows"))
            cells += [Cell(text, *spans)] * min(integer(own.get("number-columns-repeated"), 1), COLUMNS)
        return [cells] * min(integer(_own(row).get("number-rows-repeated"), 1), COLUMNS)


def _own(element: Any) -> Settings:
    return {name.rpartition("}")[2]: text for name, text in element.attrib.items()}


def _rows(element: Any) -> Iterator[Any]:
    for child in element:
        yield from [child] if local_name(child) == "table-row" else _rows(child)


def _is_one_cell(row: Any) -> bool:
    return len(row) == 1 and not {"number-rows-repeated", "number-columns-repeated"} & {*_own(row), *_own(row[0])}


def _level(element: Any) -> tuple[int, Level]:
    own = _own(element)
    depth, style = integer(own.get("level"), 1), own.get("num-format", "")
    first = max(depth - integer(own.get("display-levels"), 1), 0)
    counts = ".".join(f"%{level + 1}" for level in range(first, min(depth, 10)))
    template = f"{own.get('num-prefix', '')}{counts}{own.get('num-suffix', '')}" if style else ""
    style = style * 2 if own.get("num-letter-sync") == "true" and style in ("a", "A") else style.partition(",")[0]
    return depth - 1, Level(template, style, integer(own.get("start-value"), 1))
