"""Puts into a page the style sheets that it links to, where a zip or a book holds them."""

import re
from collections.abc import Callable
from html import escape

from knowledge.readers.office.package import beside
from knowledge.readers.text import to_text

_LINK_OR_STYLE = re.compile(r"<!--.*?(?:-->|\Z)|(<link\b[^<>]*>)|(<style\b[^<>]*>[^<]*)", re.IGNORECASE | re.DOTALL)
_IMPORT = re.compile(
    r"""/\*.*?(?:\*/|\Z)|@import\s*(?:url\(\s*)?["']?([^"'()\s;]+)["']?\s*\)?([^;{}]{0,200});""",
    re.IGNORECASE | re.DOTALL,
)


def with_linked_sheets(markup: str, path: str, read: Callable[[str], bytes | None]) -> str:
    """`read` gives the file at a path, if there is one. A link to any other stays as it is."""
    import lxml.html

    taken: set[str] = set()  # Sheets may import each other.

    def sheet(address: str, linked_from: str) -> str | None:
        target = beside(linked_from, re.split("[?#]", address.strip())[0])
        if target in taken:
            return ""
        if (data := read(target)) is None:
            return None
        taken.add(target)
        return with_imports(to_text(data, declared="utf-8").text, target).replace("</", r"<\/")

    def with_imports(css: str, own_path: str) -> str:
        def imported(found: re.Match[str]) -> str:
            rules = sheet(found[1], own_path) if found[1] else None
            return found[0] if rules is None else f"@media {found[2].strip() or 'all'} {{{rules}}}"

        return _IMPORT.sub(imported, css)

    def replaced(found: re.Match[str]) -> str:
        if found[2]:
            return with_imports(found[2], path)
        link = lxml.html.document_fromstring(found[1]).find(".//link") if found[1] else None
        if link is None or link.get("rel", "").lower().split() != ["stylesheet"]:
            return found[0]
        rules = sheet(link.get("href", ""), path)
        return found[0] if rules is None else f'<style media="{escape(link.get("media", "all"))}">{rules}</style>'

    return _LINK_OR_STYLE.sub(replaced, markup)
