"""Reads EPUB: its chapters in reading order, each as a web page."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import Any

from knowledge.readers.document import Document, Unreadable
from knowledge.readers.html.linked import with_linked_sheets
from knowledge.readers.html.page import declared_charset, page_blocks, parse
from knowledge.readers.layout.blocks import Block, Omissions, assemble
from knowledge.readers.office.package import Package, beside
from knowledge.readers.text import to_text

# In XHTML any element may close itself, and an HTML parser would take what follows as its content.
_SELF_CLOSED = re.compile(r"<(?!(?:br|hr|img|meta|link|col|input)\b)([\w:]+)((?:\s[^<>]*)?)/>")
# An HTML parser would take such text for a comment, except in a style or a script.
_CDATA = re.compile(r"(?s)<(style|script)\b[^<>]*(?<!/)>.*?(?:</\1>|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)")


def read_epub(package: Package) -> Document:
    main = package.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    book, omitted = package.xml(main), Omissions()
    document = assemble(_chapters(package, main, book, omitted), "epub")
    return replace(document, title=book.findtext(".//{*}title") or "", warnings=omitted.warnings())


def _chapters(package: Package, main: str, book: Any, omitted: Omissions) -> Iterator[Block]:
    def sheet(part: str) -> bytes | None:
        return package.read(part) if part in package else None

    items = {item.get("id"): item for item in book.iter("{*}item")}
    locks = package.xml("META-INF/encryption.xml") if "META-INF/encryption.xml" in package else book
    locked = {beside("", lock.get("URI", "")) for lock in locks.iter("{*}CipherReference")}
    for entry in book.iter("{*}itemref"):
        item = items.get(entry.get("idref"), {})
        part = beside(main, item.get("href", ""))
        if part in locked:
            raise Unreadable("It is encrypted with DRM. Use a copy without it.")
        if part not in package or "html" not in item.get("media-type", "html"):
            omitted["chapter"] += 1
        elif "nav" not in item.get("properties", "").split() and (markup := _text(package, part)).strip():
            markup = _CDATA.sub(lambda found: found[0] if found[1] else escape(found[2]), markup)
            markup = with_linked_sheets(_SELF_CLOSED.sub(r"<\1\2></\1>", markup), part, sheet)
            yield from page_blocks(parse(markup), omitted)


def _text(package: Package, part: str) -> str:
    data = package.read(part)
    return to_text(data, declared=declared_charset(data) or "utf-8").text.replace("\r\n", "\n")
