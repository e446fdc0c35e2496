"""Finds a page's menus by their structure, and never by their length."""

import re
from typing import Any, NamedTuple

MENU_LINKS = 3

_MENU_ROLES = {"navigation", "menu", "menubar", "search", "doc-backlink", "doc-pagebreak"}
# What DocBook, Sphinx and MediaWiki put around and between their text.
_MENU_CLASSES = {"navheader", "navfooter", "headerlink", "mw-editsection", "mw-cite-backlink", "mw-jump-link"}
_MENU_NAME = re.compile(r"(?<![a-z])(?:nav|menu|toc|breadcrumb|sidebar|share|social|pager|pagination|skip)")
_GROUPS = {"ul", "ol", "dl", "menu", "div", "p", "table", "header", "aside", "center"}
_OWNS_ITS_FOOTER = ("article", "main", "section", "aside", "blockquote", "figure")


class _Links(NamedTuple):
    number: int = 0
    leaving: int = 0  # Those that lead to another page.
    linked_letters: int = 0
    other_letters: int = 0


def find_menus(page: Any, *, by_links: bool = True) -> dict[Any, str]:
    """Each, with what to call it in a warning if it may be content. Without `by_links`, only those marked as such."""
    mains = page.xpath("//main | //article | //*[@role='main']")
    around = {page, *page.iter("body"), *mains, *(outer for main in mains for outer in main.iterancestors())}
    inside = {element for main in mains for element in main.iter()}
    links: dict[Any, _Links] = {}
    menus = {}
    for element in reversed(list(page.iter())):
        inner = [links.pop(child) for child in element]
        letters = sum(_letters(text) for text in (element.text, *(child.tail for child in element)))
        held = _Links(*map(sum, zip(_Links(other_letters=letters), *inner, strict=True)))
        if element.tag == "a" and (target := element.get("href")) is not None:
            held = _Links(1, not target.startswith("#"), held.linked_letters + held.other_letters)
        elif element.tag in ("script", "style"):
            held = _Links()
        links[element] = held
        if element in around:
            continue
        if _says_so(element):
            menus[element] = ""
        elif _is_footer(element, has_main=bool(mains), is_inside=element in inside):
            menus[element] = "footer" if held.other_letters else ""
        elif by_links and held.number:
            if _MENU_NAME.search(_names(element)):
                if _is_mostly_links(element, held, is_inside=element in inside):
                    menus[element] = ""
            elif _is_bare_list(element, held, has_main=bool(mains), is_inside=element in inside):
                # Links within the page repeat its headings.
                menus[element] = "link list" if held.leaving else ""
    return menus


def _says_so(element: Any) -> bool:
    is_marked = element.tag == "nav" or element.get("role") in _MENU_ROLES
    # The number of a printed page, which a book may set in the middle of a sentence.
    if "pagebreak" in element.get("epub:type", "").split() and len(element.text_content().split()) < 3:
        return True
    return is_marked or not _MENU_CLASSES.isdisjoint(element.get("class", "").split())


def _is_footer(element: Any, *, has_main: bool, is_inside: bool) -> bool:
    if element.tag == "footer":
        return not is_inside and next(element.iterancestors(*_OWNS_ITS_FOOTER), None) is None
    is_named = "footer" in (*element.get("class", "").split(), element.get("id"))
    return element.get("role") == "contentinfo" or (has_main and not is_inside and is_named)


def _is_mostly_links(element: Any, links: _Links, *, is_inside: bool) -> bool:
    is_text = element.tag in ("table", "tr", "td", "li", "span") or (element.tag == "a" and is_inside)
    return links.linked_letters >= 4 * links.other_letters and not is_text and not element.xpath(".//h1")


def _is_bare_list(element: Any, links: _Links, *, has_main: bool, is_inside: bool) -> bool:
    if element.tag not in _GROUPS or links.number < MENU_LINKS or links.other_letters or (is_inside and links.leaving):
        return False
    # A list in a list belongs to the outer one, which may be real content.
    if element.getparent().tag in ("li", "dd", "td") or element.xpath(".//h1 | .//th"):
        return False
    if (before := element.getprevious()) is None:
        return True
    # A list that a sentence or a heading leads into is part of the text.
    is_headed = before.tag in ("h2", "h3", "h4", "h5", "h6") and links.leaving and not has_main
    return not is_headed and not before.text_content().rstrip().endswith((":", "："))


def _names(element: Any) -> str:
    return f"{element.get('class', '')} {element.get('id', '')}".lower()


def _letters(text: str | None) -> int:
    return sum(map(len, re.findall(r"\w+", text))) if text else 0
