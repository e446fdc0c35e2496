"""Reads the text of a web page, without its menus and scripts."""

import re
from typing import Any

from research.sources.document import Document, Unreadable

# The main-content finder is made for articles. Elsewhere it drops real text, so it may drop only short blocks,
# only from pages of an article's length, and only if it keeps most of the page.
ARTICLE_CHARACTERS = range(1_500, 500_000)
ARTICLE_SHARE = 0.5
SHORT_BLOCK_CHARACTERS = 120

_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_FURNITURE = "//head|//script|//style|//noscript|//template|//svg|//nav|//body/footer|//select|//*[@hidden]"
_BLOCKS = (
    *("p", "div", "section", "article", "header", "footer", "main", "aside", "blockquote", "pre", "figcaption"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "tr", "caption", "br", "hr"),
)
# These mark the edge of a block and a line end in preformatted text, while the page's own line ends are folded away.
_BREAK, _LINE_END = "\ufdd0", "\ufdd1"


def declared_charset(data: bytes) -> str:
    found = _CHARSET.search(data[:4096])
    return found[1].decode() if found else ""


def read_html(markup: str) -> Document:
    import lxml.etree
    import lxml.html
    import trafilatura

    try:
        parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
        page = lxml.html.document_fromstring(re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", markup).encode(), parser)
    except lxml.etree.ParserError as error:
        raise Unreadable("It holds no text.") from error
    title = page.findtext(".//title") or ""
    for element in page.xpath(_FURNITURE):
        if element.getparent() is not None:
            element.drop_tree()
    cleaned = lxml.html.tostring(page, encoding="unicode")
    blocks = _blocks(page)
    if (size := sum(map(len, blocks))) in ARTICLE_CHARACTERS:
        article = _letters(trafilatura.extract(cleaned, favor_recall=True, include_comments=False) or "")
        kept = [block for block in blocks if len(block) > SHORT_BLOCK_CHARACTERS or _letters(block) in article]
        if article and sum(map(len, kept)) >= size * ARTICLE_SHARE:
            blocks = kept
    if not blocks:
        raise Unreadable("It holds no text. A page that needs JavaScript must be saved from a browser first.")
    return Document("\n\n".join(blocks), "html", title)


def _blocks(page: Any) -> list[str]:
    for element in page.xpath("//pre"):
        text, tail = element.text_content().strip("\n"), element.tail
        element.clear()
        element.text, element.tail = text.replace("\n", _LINE_END), tail
    for element in page.iter(*_BLOCKS):
        element.text = _BREAK + (element.text or "")
        element.tail = _BREAK + (element.tail or "")
    for cell in page.iter("td", "th"):
        if cell.getnext() is not None:
            cell.tail = " | "
    blocks = page.text_content().split(_BREAK)
    return [" ".join(block.split()).replace(_LINE_END, "\n") for block in blocks if re.search(r"\w", block)]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
