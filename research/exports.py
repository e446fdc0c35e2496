"""The report as a file. The server writes the references, from the quotes behind the markers."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from engine.errors import Conflict
from knowledge.citations import Cited, escape_markdown
from knowledge.wording import Wording
from research.sheet import Sheet
from web.markdown import TAG, parser, render

_STYLE = (
    "body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}"
    "table{border-collapse:collapse}td,th{border:1px solid #8886;padding:.3rem .6rem}pre{overflow:auto}"
    ":target{background:#fd03}:root{color-scheme:light dark}"
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Export:
    question: str
    report: Cited
    wording: Wording
    urls: Mapping[str, str]  # By source id.
    stale: bool = False
    cut: bool = False

    @classmethod
    def of(cls, sheet: Sheet) -> "Export":
        report = sheet.report
        if report.artifact is None:
            raise Conflict(f"There is no report yet: this research is {sheet.run.status}.")
        sources = sheet.session.sources.exclude(url="").values_list("id", "url")
        urls = {str(source_id): url for source_id, url in sources}
        stale, cut = sheet.is_stale(report), report.notes.get("cut", False)
        return cls(sheet.session.question, report.cited, sheet.wording, urls, stale, cut)

    def markdown(self) -> str:
        references = [f"[{marker}] {escape_markdown(text)}" for marker, text in self._references()]
        heading = [f"## {self.wording.references}"] if references else []
        return "\n\n".join([self._body(self.report.text), *heading, *references]) + "\n"

    def html(self) -> str:
        # Private-use characters carry the markers through the sanitiser, which keeps no ids or anchors.
        report = Cited(re.sub("[\ue000\ue001]", "", self.report.text), self.report.quotes)
        text = report.replace_markers(lambda n: f"\ue000{n}\ue001" if n in report.quotes else f"[{n}]")
        body = re.sub(rf"{TAG}|\ue000(\d+)\ue001", _anchor, render(self._body(text)))
        references = [f'<p id="ref-{marker}">[{marker}] {escape(text)}</p>\n' for marker, text in self._references()]
        heading = f"<h2>{self.wording.references}</h2>\n" if references else ""
        return (
            f'<!doctype html>\n<html lang="{self.wording.language}">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(self.question)}</title>\n<style>{_STYLE}</style>\n"
            f'<body dir="auto">\n{body}{heading}{"".join(references)}</body>\n</html>\n'
        )

    def docx(self) -> bytes:
        import docx
        from markdown_it.tree import SyntaxTreeNode

        document = docx.Document()
        properties = document.core_properties
        properties.title, properties.author, properties.comments = _NOT_XML.sub("", self.question)[:255], "", ""
        tokens = parser().parse(_NOT_XML.sub("", self.markdown()))
        for node in SyntaxTreeNode(tokens).children:
            _add_block(document, node)
        file = io.BytesIO()
        document.save(file)
        return file.getvalue()

    def _body(self, text: str) -> str:
        title = "" if text.startswith("# ") else f"# {escape_markdown(self.question)}"
        stale = "> This report is out of date: its steps have changed since it was written." if self.stale else ""
        cut = "> The model reached its output limit, so this report is cut short." if self.cut else ""
        return "\n\n".join(filter(None, [title, text, cut, stale]))

    def _references(self) -> Iterator[tuple[int, str]]:
        for marker, quote in sorted(self.report.quotes.items()):
            page = self.wording.page.format(quote.page) if quote.page else ""
            place = ", ".join(filter(None, [quote.source_title, page, self.urls.get(quote.source_id)]))
            yield marker, f"{place}: “{' '.join(quote.quote.split())}”"


def _anchor(found: re.Match[str]) -> str:
    return f'<a href="#ref-{found[1]}">[{found[1]}]</a>' if found[1] else found[0]


def _add_block(document: Any, node: Any, style: str | None = None, depth: int = 0) -> None:
    if node.type == "heading":
        _add_inline(document.add_heading(level=int(node.tag[1])), node)
    elif node.type == "paragraph":
        _add_inline(document.add_paragraph(style=style), node)
    elif node.type in ("fence", "code_block"):
        document.add_paragraph().add_run(node.content.rstrip()).font.name = "Consolas"
    elif node.type == "table":
        rows = [row for section in node.children for row in section.children]
        table = document.add_table(0, len(rows[0].children), "Table Grid")
        for row in rows:
            for cell, content in zip(table.add_row().cells, row.children, strict=False):
                _add_inline(cell.paragraphs[0], content)
    elif node.type in ("bullet_list", "ordered_list"):
        _add_list(document, node, depth)
    else:
        for child in node.children:
            _add_block(document, child, "Quote" if node.type == "blockquote" else style, depth)


def _add_list(document: Any, node: Any, depth: int) -> None:
    level = f" {min(depth + 1, 3)}" if depth else ""
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        for position, child in enumerate(item.children):
            if position or child.type != "paragraph":
                _add_block(document, child, f"List Continue{level}", depth + 1)
            elif node.type == "bullet_list":
                _add_inline(document.add_paragraph(style=f"List Bullet{level}"), child)
            else:
                # Word's own numbering would run on from one list to the next.
                _add_inline(document.add_paragraph(f"{number}.\t", f"List{level}"), child)


def _add_inline(paragraph: Any, node: Any, *within: str) -> None:
    within = (*within, node.type)
    for child in node.children:
        if child.children:
            _add_inline(paragraph, child, *within)
        else:
            run = paragraph.add_run({"softbreak": " ", "hardbreak": "\n"}.get(child.type) or _text(child))
            run.bold = "strong" in within or "th" in within or None
            run.italic, run.font.strike = "em" in within or None, "s" in within or None
            if child.type == "code_inline":
                run.font.name = "Consolas"
        if child.type == "link":
            paragraph.add_run(f" ({_NOT_XML.sub('', child.attrs['href'])})")


def _text(node: Any) -> str:
    return _NOT_XML.sub("", node.token.content) if node.token else ""
