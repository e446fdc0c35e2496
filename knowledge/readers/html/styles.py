"""The little of CSS that changes what a page says: hidden, raised and struck text, and the style of a list."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import cssselect2
import tinycss2

_KEPT = {
    *("display", "visibility", "font-family", "list-style", "white-space", "float", "content"),
    *("vertical-align", "font-variant-position", "text-decoration", "position", "top", "bottom", "font-size"),
    *("opacity", "animation", "animation-name"),
}
# Tailwind's and Bootstrap's, whose sheets a saved page links to.
_STRIKING = {"line-through", "text-decoration-line-through"}
_ON_ANY_SCREEN = re.compile(
    r"media\s+(?:.*,\s*)?(?:only\s+)?(?:screen|all)\s*(?:,.*)?|layer\b.*", re.IGNORECASE | re.DOTALL
)
_SMALL = re.compile(r"0?\.[5-8]\d*em|[5-8]\d(?:\.\d+)?%|smaller")
_IN_EMS = re.compile(r"(-?)0?\.\d*[1-9]\d*em")
_UPWARD = re.compile(r"(?:text-)?top|[\d.]*[1-9][\d.]*(?:[a-z]+|%)")

Style = dict[str, str]
Declared = tuple[Style, Style]  # The second holds those that are !important.


class Styles:
    """The cascade of a page's sheets. What another width, a pointer or a script may show is not hidden."""

    def __init__(self, page: Any) -> None:
        self._page, self._matcher = page, cssselect2.Matcher()
        # Both by the classes and id, or else the tag, of what a rule applies to.
        self._showing: defaultdict[str, set[int]] = defaultdict(set)  # The numbers of the rules.
        self._fading: set[str] = set()
        sheets = (_sheet(style.text or "", style.get("media") or "all") for style in page.iter("style"))
        for number, (selectors, declared) in enumerate(rule for sheet in sheets for rule in sheet):
            self._add(number, selectors, declared)
        self._wrappers = {page: cssselect2.ElementWrapper.from_html_root(page)}

    def of(self, element: Any) -> Style:
        """Also `before` and `after`, with the text that a rule puts there."""
        style = {} if _STRIKING.isdisjoint(element.get("class", "").split()) else {"text-decoration": "line-through"}
        important, applied, names = Style(), set(), _names(element)
        for *_, pseudo, (number, subject, declared) in self._matches(element):
            if not pseudo:
                style, important = style | declared[0], important | declared[1]
                applied.add(number)
                names |= subject if is_hidden(declared[0] | declared[1]) else set()
            elif pseudo in ("before", "after") and "content" in (own := declared[0] | declared[1]):
                style[pseudo] = "" if is_hidden(own) else own["content"]
        if is_hidden(style | important) and any(self._showing[name] - applied for name in names):
            style, important = style | important | {"display": "", "visibility": ""}, Style()
        if inline := element.get("style"):
            own, own_important = _declarations(inline)
            return style | own | important | own_important
        return style | important

    def may_fade_in(self, element: Any) -> bool:
        """Whether anything could make a transparent element show: a script, a linked sheet, or a rule."""
        is_named = not self._fading.isdisjoint((element.tag, *_names(element)))
        return self._is_dynamic or is_named or "animation" in element.get("style", "")

    @cached_property
    def _is_dynamic(self) -> bool:
        return bool(self._page.xpath("//script[not(contains(@type, 'json'))] | //link[contains(@rel, 'stylesheet')]"))

    def is_lifted(self, element: Any) -> bool:
        """Moved up from its line by other means than `super`."""
        style = self.of(element)
        is_moved = style.get("top", "").startswith("-") or _UPWARD.fullmatch(style.get("bottom", ""))
        is_aligned = _UPWARD.fullmatch(style.get("vertical-align", ""))
        return bool(is_aligned or (is_moved and style.get("position") == "relative"))

    def _matches(self, element: Any) -> list[Any]:
        if not self._matcher.order:
            return []
        if len(self._wrappers) == 1:
            self._wrappers |= {wrapper.etree_element: wrapper for wrapper in self._wrappers[self._page].iter_subtree()}
        return self._matcher.match(self._wrappers[element])

    def _add(self, number: int, selectors: list["_Selector"], declared: Declared) -> None:
        style = declared[0] | declared[1]
        for subject, compiled in selectors:
            if style.get("display", "none") != "none" or style.get("visibility") == "visible":
                for name in subject:
                    self._showing[name].add(number)
            if ("opacity" in style and not is_transparent(style)) or {"animation", "animation-name"} & style.keys():
                self._fading |= subject
            if compiled:
                self._matcher.add_selector(compiled, (number, subject, declared))


class _Selector(NamedTuple):
    subject: set[str]
    compiled: Any  # None if its rule holds only on some screens.


@lru_cache(maxsize=32)
def _sheet(text: str, media: str) -> list[tuple[list[_Selector], Declared]]:
    """Kept, since the pages of a manual share their sheets."""
    # The HTML parser leaves XHTML's marks in a sheet, and a prefix in its attribute's name.
    parsed = tinycss2.parse_stylesheet(re.sub(r"<!\[CDATA\[|\]\]>", "", text).replace("epub|", r"epub\:"))
    rules = []
    for prelude, declared, is_conditional in _rules(
        parsed, is_conditional=not _ON_ANY_SCREEN.fullmatch(f"media {media}")
    ):
        # What is hidden while it is not open or active is there to be shown.
        if ":not(" in tinycss2.serialize(prelude) and is_hidden(declared[0] | declared[1]):
            continue
        selectors: list[_Selector] = []
        with suppress(cssselect2.SelectorError):  # A browser drops such a rule too.
            for selector in cssselect2.parser.parse(prelude):
                subject = set() if selector.pseudo_element else _subject(selector.parsed_tree)
                compiled = None if is_conditional else cssselect2.compiler.CompiledSelector(selector)
                selectors.append(_Selector(subject, compiled))
        rules.append((selectors, declared))
    return rules


def _rules(rules: Iterable[Any], *, is_conditional: bool) -> Iterator[tuple[list[Any], Declared, bool]]:
    for rule in rules:
        if rule.type == "qualified-rule" and any(declared := _declarations(rule.content)):
            yield rule.prelude, declared, is_conditional
        elif rule.type == "at-rule" and rule.content:
            holds = _ON_ANY_SCREEN.fullmatch(rule.at_keyword + tinycss2.serialize(rule.prelude))
            yield from _rules(tinycss2.parse_rule_list(rule.content), is_conditional=is_conditional or not holds)


def _declarations(source: Any) -> Declared:
    declared: Declared = {}, {}
    for found in tinycss2.parse_blocks_contents(source, skip_comments=True):
        name = found.lower_name.removesuffix("-line").removesuffix("-type") if found.type == "declaration" else ""
        if name == "content":
            parts = [part for part in found.value if part.type != "whitespace"]
            is_text = all(part.type == "string" for part in parts)
            declared[found.important][name] = "".join(part.value for part in parts if is_text)
        elif name in _KEPT:
            declared[found.important][name] = tinycss2.serialize(found.value).strip().lower()
    return declared


def _subject(tree: Any) -> set[str]:
    parts = getattr(tree, "right", tree).simple_selectors
    names = {f".{part.class_name}" for part in parts if hasattr(part, "class_name")}
    names |= {f"#{part.ident}" for part in parts if hasattr(part, "ident")}
    names |= {f"[{part.lower_name}]" for part in parts if hasattr(part, "operator")}
    return names or {part.lower_local_name for part in parts if hasattr(part, "local_name")}


def _names(element: Any) -> set[str]:
    return {*(f".{name}" for name in element.get("class", "").split()), f"#{element.get('id', '')}"}


def offset(style: Style) -> str:
    """“super” or “sub” for small type that is moved off its line, as LibreOffice writes them in an EPUB."""
    if style.get("position") != "relative" or not _SMALL.fullmatch(style.get("font-size", "")):
        return ""
    moved = _IN_EMS.fullmatch(style.get("top", ""))
    return "" if not moved else "super" if moved[1] else "sub"


def is_hidden(style: Style) -> bool:
    return style.get("display") == "none" or style.get("visibility") == "hidden"


def is_transparent(style: Style) -> bool:
    return bool(re.fullmatch(r"0*\.?0+%?", style.get("opacity", "")))
