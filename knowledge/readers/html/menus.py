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


def find_menus(page: Any, *, by_links: bool = True) -> set[Any]:
    """Without `by_links`, only those that the page itself marks as menus."""
    mains = page.xpath("//main | //article | //*[@role='main']")
    around = {page, *page.iter("body"), *mains, *(outer for main in mains for outer in main.iterancestors())}
    inside = {element for main in mains for element in main.iter()}
    links: dict[Any, _Links] = {}
    menus = set()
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
        if _says_so(element, has_main=bool(mains), is_inside=element in inside):
            menus.add(element)
        elif by_links and held.number and _is_all_links(element, held, is_inside=element in inside):
            menus.add(element)
            # A list in a list belongs to the outer one, which may be real content.
            if element.getparent().tag in ("li", "dd", "td") and not _MENU_NAME.search(_names(element)):
                menus.remove(element)
    return menus


def _says_so(element: Any, *, has_main: bool, is_inside: bool) -> bool:
    role, classes = element.get("role"), element.get("class", "").split()
    if element.tag == "nav" or role in _MENU_ROLES or _MENU_CLASSES.intersection(classes):
        return True
    if element.tag == "footer":
        return not is_inside and next(element.iterancestors(*_OWNS_ITS_FOOTER), None) is None
    return role == "contentinfo" or (has_main and not is_inside and "footer" in (*classes, element.get("id")))


def _is_all_links(element: Any, links: _Links, *, is_inside: bool) -> bool:
    if _MENU_NAME.search(_names(element)):
        is_text = element.tag in ("table", "tr", "td", "li", "span") or (element.tag == "a" and is_inside)
        return links.linked_letters >= 4 * links.other_letters and not is_text and not element.xpath(".//h1")
    if element.tag not in _GROUPS or links.number < MENU_LINKS or links.other_letters or (is_inside and links.leaving):
        return False
    if element.xpath(".//h1 | .//th"):
        return False
    # A list that a sentence leads into is part of the text.
    before = element.getprevious()
    return before is None or not before.text_content().rstrip().endswith((":", "："))


def _names(element: Any) -> str:
    return f"{element.get('class', '')} {element.get('id', '')}".lower()


def _letters(text: str | None) -> int:
    return sum(map(len, re.findall(r"\w+", text))) if text else 0
