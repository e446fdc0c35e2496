"""Reads the text of a web page, without its menus, scripts and hidden parts."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from knowledge.readers.document import Document, Unreadable
from knowledge.readers.html.menus import find_menus
from knowledge.readers.html.styles import Styles, is_hidden, is_transparent, offset
from knowledge.readers.layout.blocks import Block, Omissions, assemble, image, one_line
from knowledge.readers.layout.equations import equation, local_name
from knowledge.readers.layout.grids import Cell, table
from knowledge.readers.layout.numbering import integer, numeral
from knowledge.readers.layout.runs import Mark, TextRun, in_font, joined

ICON_PIXELS = 32
TERM_LEVEL = 7  # A defined term, such as a function in a manual, is a section below any heading.

_CHARSET = re.compile(
    rb"""<!--.*?-->|<(?:meta[^>]{0,200}charset|\?xml[^>]{0,50}encoding)\s*=\s*["']?([\w:.-]+)""", re.I | re.S
)
_MAY_FADE_IN = "Transparent text was read, since the page may fade it in. A visitor may never see it."
_NUMBER = re.compile(r"[-−+]?\d+")
_SAYS_SOMETHING = re.compile(r"\w\w|[\d%$€£¥−°]")
_UNSEEN = {"title", "script", "style", "noscript", "template", "datalist", "rp", "xml", "noembed"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "section", "article", "header", "footer", "main", "aside", "blockquote", "pre", "figure", "nav"),
    *("figcaption", "li", "dt", "dd", "ul", "ol", "dl", "table", "tr", "td", "th", "caption", "hr", "address"),
    *("details", "summary", "form", "fieldset", "legend", "center", "body", *_HEADINGS),
    *("hgroup", "dialog", "search", "menu", "xmp", "listing"),
}
_BOXES = {
    *("block", "inline-block", "flex", "inline-flex", "grid", "inline-grid", "list-item"),
    *("table", "inline-table", "table-row", "table-cell"),
}
_KEEPING_LINES = ("pre", "pre-wrap", "pre-line", "break-spaces")
# What Pygments, Rouge and Hugo call the number before a line of code.
_LINE_NUMBERS = {"linenos", "lineno", "ln"}
_TABLE_ROLES = {
    "table": "table",
    "grid": "table",
    "row": "tr",
    "cell": "td",
    "gridcell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
_MARKS = {"sup": Mark.RAISED, "sub": Mark.LOWERED, **dict.fromkeys(("del", "s", "strike"), Mark.STRUCK)}
_SHIFTS = {"super": Mark.RAISED, "sub": Mark.LOWERED}
_AROUND = {"q": "“”", "rt": "()", "button": "  "}
_LIST_STYLES = {
    "decimal": "1",
    "decimal-leading-zero": "01",
    "lower-roman": "i",
    "upper-roman": "I",
    "none": "",
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "upper-latin": "A",
    "disc": "",
}


def declared_charset(data: bytes) -> str:
    return next((found[1].decode() for found in _CHARSET.finditer(data[:8192]) if found[1]), "")


def read_html(markup: str) -> Document:
    page, omitted = parse(markup), Omissions()
    document = assemble(page_blocks(page, omitted), "html")
    if not re.search(r"\w", document.text):
        raise Unreadable("It holds no text. A page that needs JavaScript must be saved from a browser first.")
    title = "".join(page.xpath("(//title[not(ancestor::svg)])[1]/text()"))
    return replace(document, title=title, warnings=omitted.warnings())


def parse(markup: str) -> Any:
    import lxml.etree
    import lxml.html

    # Browsers show what follows these end tags, and the parser would drop it.
    whole = re.sub(r"</(?:body|html)\s*>", "", markup, flags=re.IGNORECASE)
    try:
        parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
        page = lxml.html.document_fromstring(whole.encode(), parser)
    except lxml.etree.ParserError as error:
        raise Unreadable("It holds no text.") from error
    if any(problem.level_name == "FATAL" for problem in parser.error_log):
        raise Unreadable("Its markup is corrupt, or nested too deeply.")
    for element in page.xpath("//div[@role] | //span[@role]"):
        element.tag = _TABLE_ROLES.get(element.get("role"), element.tag)
    return page


def page_blocks(page: Any, omitted: Omissions) -> list[Block]:
    def without(menus: Mapping[Any, str]) -> tuple[list[Block], Omissions]:
        reader = _Reader(styles, menus)
        return list(reader.blocks(page, _State())), reader.omitted

    try:
        styles = Styles(page)
        blocks, left_out = without(find_menus(page))
        # A page of nothing but links is an index, and they are its content.
        if not any(block.text and not block.level for block in blocks):
            blocks, left_out = without(find_menus(page, by_links=False))
        if not blocks:
            blocks, left_out = without({})
    except RecursionError as error:
        raise Unreadable("Its markup is corrupt, or nested too deeply.") from error
    omitted.update(left_out)
    return blocks


@dataclass(frozen=True)
class _State:
    """What an element hands down to its children."""

    marks: tuple[Mark, ...] = ()
    font: str = ""
    keeps_spaces: bool = False
    level: int = 0
    heading: str = ""


class _Reader:
    def __init__(self, styles: Styles, menus: Mapping[Any, str]) -> None:
        self.styles, self.menus, self.omitted = styles, menus, Omissions()
        self.counts: dict[Any, int] = {}  # The number of the last item of each list.

    def blocks(self, root: Any, outer: _State) -> Iterator[Block]:
        import lxml.etree

        runs: list[TextRun] = []
        states, skipped, label, boxes = [outer], None, "", set[Any]()
        endings: dict[Any, str] = {}

        def add(text: str | None) -> None:
            if text:
                state = states[-1]
                text = text if state.keeps_spaces else re.sub(r"\s+", " ", text)
                runs.append(TextRun(in_font(text, state.font) if state.font else text, state.marks))

        def flush() -> Iterator[Block]:
            nonlocal label
            text, state = joined(runs).replace("\xad", ""), states[-1]
            runs.clear()
            if not state.keeps_spaces:
                text = re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in text.split("\n")))
            if text.strip():
                yield Block(label + text.strip("\n").rstrip(), state.level, state.heading)
                label = ""

        walk = lxml.etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            tag = element.tag
            if event == "end":
                if element is not skipped:
                    gap = " " if element in boxes else ""
                    add(endings.pop(element, ""))
                    add(_AROUND[tag][1] if tag in _AROUND else gap)
                    if tag in _BLOCKS or element is root:
                        yield from flush()
                    if tag == "dl" and (first := element.find("dt")) is not None and _is_term(first):
                        yield Block("", _term_level(first))
                    label = "" if tag == "li" else label
                    states.pop()
                add(None if element is root else element.tail)
                continue
            style = self.styles.of(element)
            if self._is_unseen(element, style):
                if noun := self.menus.get(element):
                    self.omitted[noun] += 1
                elif tag == "noscript" and _has_text(element):
                    self.omitted["<noscript> passage"] += 1
                skipped = element
            elif self._stays_transparent(element, style):
                skipped = element
            elif (text := self._as_text(element)) is not None:
                runs.append(TextRun(text, states[-1].marks))
                skipped = element
            elif tag == "table" and _is_data(element):
                yield from flush()
                yield from self._table(element, _inherit(states[-1], element, style))
                skipped = element
            else:
                if tag in _BLOCKS:
                    yield from flush()
                elif style.get("display") in _BOXES or _floats_beside_a_number(element, style, runs):
                    add(" " if runs else "")
                    boxes.add(element)
                elif runs and runs[-1].text[-1:].isdigit() and _NUMBER.match(element.text or ""):
                    # A number right after a digit, which the page's layout sets apart from it.
                    if self.styles.of(element.getparent()).get("display", "").endswith(("flex", "grid")):
                        add(" ")
                    elif self._is_exponent(element):
                        style |= {"vertical-align": "super"}
                label += self._number(element) if tag == "li" else ""
                states.append(_inherit(states[-1], element, style))
                add(_AROUND[tag][0] if tag in _AROUND else "")
                add(_generated(style, "before"))
                add(element.text)
                if ending := _generated(style, "after"):
                    endings[element] = ending
            if element is skipped:
                walk.skip_subtree()
        yield from flush()

    def _is_exponent(self, element: Any) -> bool:
        before = element.getprevious()
        is_level = before is None or before.tail or not self.styles.is_lifted(before)
        return bool(is_level and _NUMBER.fullmatch(element.text.rstrip())) and self.styles.is_lifted(element)

    def _is_unseen(self, element: Any, style: dict[str, str]) -> bool:
        if _is_tex(element):
            return False
        # KaTeX draws each formula beside its MathML.
        if element.tag in _UNSEEN or element in self.menus or "katex-html" in element.get("class", ""):
            return True
        if _is_line_number(element):
            return True
        if (element.tag == "dialog" and element.get("open") is None) or (_has_no_size(style) and not len(element)):
            return True
        if not is_hidden(style) and element.get("hidden") in (None, "until-found"):
            return False
        # Some pages hide themselves until their scripts have run, and some hide the MathML of a pictured formula.
        is_formula = len(element) == 1 and element[0].tag == "math"
        return element.tag not in ("html", "body", "main") and element.get("role") != "tabpanel" and not is_formula

    def _stays_transparent(self, element: Any, style: dict[str, str]) -> bool:
        """Many pages fade their content in, so either answer comes with a warning."""
        if not is_transparent(style) or element.tag in ("html", "body", "main") or not _has_text(element):
            return False
        may_show = self.styles.may_fade_in(element)
        self.omitted[_MAY_FADE_IN if may_show else "transparent passage"] += 1
        return not may_show

    def _as_text(self, element: Any) -> str | None:
        """What stands for an element whose content is not read as text."""
        if "noteref" in f"{element.get('epub:type')} {element.get('role')}":
            mark = element.text_content().strip()
            return f"[{mark}]" if mark.isalnum() else mark
        match element.tag:
            case "br":
                return "\n"
            case "script":
                return " ".join((element.text or "").split())
            case "img":
                return self._image(element)
            case "svg":
                if element.xpath(".//text | .//image"):
                    self.omitted["image"] += 1
            case "iframe" | "embed" | "object" | "canvas" | "video" | "audio":
                if element.get("width") not in ("0", "1"):
                    self.omitted["embedded object"] += 1
                # The parser puts what follows an <embed> inside it.
                return None if element.tag == "embed" else ""
            case "select":
                return f" {', '.join(option.text_content() for option in element.xpath('.//option[@selected]'))} "
            case "input":
                kind = element.get("type", "text").lower()
                # A box that opens a menu is no part of a form.
                if element.get("role") == "button" or element.get("aria-controls"):
                    return ""
                if kind in ("checkbox", "radio"):
                    return " ☐ " if element.get("checked") is None else " ☒ "
                if kind not in ("hidden", "password", "submit", "button", "reset", "image", "search"):
                    return f" {element.get('value', '')} "
            case _:
                return equation(element) if local_name(element) == "math" else None
        return ""

    def _image(self, element: Any) -> str:
        description, sides = element.get("alt"), [integer(element.get(side), 999) for side in ("width", "height")]
        # DocBook sets a sign beside each tip and warning, whose name follows as text.
        is_sign = (description or "").startswith("[") and element.getparent().get("rowspan")
        if is_sign or element.get("aria-hidden") == "true" or element.get("role") == "presentation":
            return ""
        is_ornament = min(sides) <= ICON_PIXELS or (description == "" and element.getparent().tag != "figure")
        if not is_ornament:
            self.omitted["image"] += 1
        return "" if is_ornament and not description else image(description or "")

    def _number(self, item: Any) -> str:
        parent = next(item.iterancestors("ol", "ul", "menu"), None)
        if parent is None or parent.tag != "ol":
            return ""
        step = 1 if parent.get("reversed") is None else -1
        if parent not in self.counts:
            self.counts[parent] = integer(parent.get("start"), 1 if step > 0 else len(parent.findall("li"))) - step
        self.counts[parent] = integer(item.get("value"), self.counts[parent] + step)
        words = (self.styles.of(parent) | self.styles.of(item)).get("list-style", "").split()
        style = next((_LIST_STYLES[word] for word in words if word in _LIST_STYLES), parent.get("type", "1"))
        return style and f"{numeral(self.counts[parent], style)}. "

    def _table(self, element: Any, state: _State) -> Iterator[Block]:
        rows, header_rows, state = list[list[Cell]](), 0, replace(state, level=0)
        for caption in element.iterchildren("caption"):
            yield from self.blocks(caption, state)
        for row in sorted(_rows(element), key=lambda row: row.getparent().tag == "tfoot"):
            group, style = row.getparent(), self.styles.of(row)
            if self._is_unseen(row, style) or self._is_unseen(group, self.styles.of(group)):
                continue
            if self._stays_transparent(row, style):
                continue
            shown = (cell for cell in row.iterchildren("td", "th") if cell.get("hidden") is None)
            cells = [cell for cell in shown if self.styles.of(cell).get("display") != "none"]
            if header_rows == len(rows) and (group.tag == "thead" or all(cell.tag == "th" for cell in cells)):
                header_rows += 1
            outer = state if group is element else _inherit(state, group, self.styles.of(group))
            rows.append([self._cell(cell, _inherit(outer, row, style)) for cell in cells])
        yield from table(rows, header_rows if header_rows < len(rows) else 0)

    def _cell(self, cell: Any, state: _State) -> Cell:
        # No cell reaches past its group of rows, and a span of 0 reaches to the end of it.
        if (rows := integer(cell.get("rowspan"), 1)) != 1:
            left = 1 + int(cell.getparent().xpath("count(following-sibling::tr)"))
            rows = min(rows or left, left)
        return Cell(one_line(block.text for block in self.blocks(cell, state)), integer(cell.get("colspan"), 1), rows)


def _inherit(state: _State, element: Any, style: dict[str, str]) -> _State:
    tag, changes = element.tag, dict[str, Any]()
    ways = (style.get("vertical-align"), style.get("font-variant-position"), offset(style))
    shift = None if tag in _BLOCKS else next((_SHIFTS[way] for way in ways if way in _SHIFTS), None)
    struck = Mark.STRUCK if "line-through" in style.get("text-decoration", "") else None
    for mark in dict.fromkeys(filter(None, (struck, _MARKS.get(tag) or shift))):
        if mark is not Mark.STRUCK or mark not in state.marks:
            changes["marks"] = (*changes.get("marks", state.marks), mark)
    if font := style.get("font-family") or element.get("face"):
        changes["font"] = font.partition(",")[0]
    if tag in ("pre", "textarea", "xmp", "listing") or style.get("white-space") in _KEEPING_LINES:
        changes["keeps_spaces"] = True
    if tag in _HEADINGS:
        changes["level"] = _HEADINGS[tag]
    elif tag == "dt" and _is_term(element):
        # Sphinx gives a function its full name as an id.
        is_named = "sig" in element.get("class", "").split() and "." in element.get("id")
        changes |= {"level": _term_level(element), "heading": element.get("id") if is_named else ""}
    return replace(state, **changes) if changes else state


def _generated(style: dict[str, str], side: str) -> str:
    """The text that a rule puts beside an element, if it is a word or a figure's sign, and no ornament."""
    return text if _SAYS_SOMETHING.search(text := style.get(side, "")) else ""


def _floats_beside_a_number(element: Any, style: dict[str, str], runs: list[TextRun]) -> bool:
    """A floated letter is a drop capital, and part of its word."""
    if style.get("float") not in ("left", "right"):
        return False
    return element.text_content()[-1:].isdigit() or bool(runs and runs[-1].text[-1:].isdigit())


def _is_line_number(element: Any) -> bool:
    if element.tag != "span" or _LINE_NUMBERS.isdisjoint(element.get("class", "").split()):
        return False
    return element.text_content().strip().isdigit() and next(element.iterancestors("pre", "code"), None) is not None


def _has_text(element: Any) -> bool:
    return any(text.strip() for text in element.xpath(".//text()[not(parent::style or parent::script)]"))


def _has_no_size(style: dict[str, str]) -> bool:
    return style.get("font-size", "").rstrip("pxtrem%") == "0"


def _is_tex(element: Any) -> bool:
    """A formula that MathJax is to draw. In a page that was saved after it ran, the drawing is read instead."""
    if element.tag != "script" or not element.get("type", "").startswith("math/tex"):
        return False
    return not element.get("id", "").startswith("MathJax-Element")


def _is_term(term: Any) -> bool:
    before = term.getprevious()
    return bool(term.get("id")) and (before is None or before.tag != "dt")


def _term_level(term: Any) -> int:
    return TERM_LEVEL + sum(1 for _ in term.iterancestors("dd"))


def _rows(element: Any) -> list[Any]:
    return element.xpath("tr | */tr")


def _is_data(element: Any) -> bool:
    """Older pages use tables for layout. A table with text outside its cells is read as they are, to lose nothing."""
    rows = _rows(element)
    cells = [cell for row in rows for cell in row.iterchildren("td", "th")]
    if element.get("role") == "presentation" or len(cells) <= len(rows):
        return False
    if all(sum(bool(cell.text_content().strip()) for cell in row.iterchildren("td", "th")) < 2 for row in rows):
        return False
    held = sum(len("".join(part.text_content().split())) for part in (*cells, *element.iterchildren("caption")))
    if held != len("".join(element.text_content().split())):
        return False
    has_header = any(len(row.findall("th")) > 1 for row in rows)
    return has_header or not element.xpath(".//table | .//pre | .//h1 | .//h2 | .//h3")
