"""Reads the text of a web page, without its menus and scripts."""

import re
from collections.abc import Iterator
from typing import Any

from knowledge.readers.document import Document, Unreadable

# The main-content finder is made for articles. Elsewhere it drops real text, so it may drop only short blocks,
# only from pages of an article's length, and only if it keeps most of the page.
ARTICLE_CHARACTERS = range(1_500, 500_000)
ARTICLE_SHARE = 0.5
SHORT_BLOCK_CHARACTERS = 120

_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_FURNITURE = {"head", "script", "style", "noscript", "template", "svg", "nav", "select"}
_BLOCKS = (
    *("p", "div", "section", "article", "header", "footer", "main", "aside", "blockquote", "pre", "figcaption"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "tr", "caption", "br", "hr"),
)


def declared_charset(data: bytes) -> str:
    found = _CHARSET.search(data[:4096])
    return found[1].decode() if found else ""


def read_html(markup: str) -> Document:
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
    blocks = [block for block in _blocks(page) if re.search(r"\w", block)]
    if not blocks:
        raise Unreadable("It holds no text. A page that needs JavaScript must be saved from a browser first.")
    return Document("\n\n".join(_main_content(blocks, markup)), "html", page.findtext(".//title") or "")


def _blocks(page: Any) -> Iterator[str]:
    import lxml.etree

    pieces: list[str] = []
    walk = lxml.etree.iterwalk(page, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            yield " ".join("".join(pieces).split())
            pieces = []
        if event == "end":
            is_inner_cell = element.tag in ("td", "th") and element.getnext() is not None
            pieces.append(" | " if is_inner_cell else element.tail or "")
        elif _is_furniture(element):
            walk.skip_subtree()
        elif element.tag == "pre":
            yield element.text_content().strip("\n")
            walk.skip_subtree()
        else:
            pieces.append(element.text or "")
    yield " ".join("".join(pieces).split())


def _is_furniture(element: Any) -> bool:
    is_page_footer = element.tag == "footer" and element.getparent().tag == "body"
    return element.tag in _FURNITURE or is_page_footer or element.get("hidden") not in (None, "until-found")


def _main_content(blocks: list[str], markup: str) -> list[str]:
    size = sum(map(len, blocks))
    if size not in ARTICLE_CHARACTERS:
        return blocks
    import trafilatura

    try:
        article = _letters(trafilatura.extract(markup, favor_recall=True, include_comments=False) or "")
    except (ValueError, RecursionError):
        return blocks
    kept = [block for block in blocks if len(block) > SHORT_BLOCK_CHARACTERS or _letters(block) in article]
    return kept if article and sum(map(len, kept)) >= size * ARTICLE_SHARE else blocks


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
