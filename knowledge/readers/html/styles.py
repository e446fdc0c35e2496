"""The little of CSS that changes what a page says: hidden, raised and struck text, and the style of a list."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

_MARKING = ("vertical-align", "font-variant-position", "text-decoration", "position", "top", "bottom", "font-size")
_FADING = ("opacity", "animation", "animation-name")
_KEPT = ("display", "visibility", "font-family", "list-style", "white-space", "float", *_FADING, *_MARKING)
_SELECTOR = re.compile(r"([a-z][a-z0-9]*)?([.#][\w-]+)")
_NAME = re.compile(r"[.#]?[\w-]+|\[[\w=-]+\]")
_PATH = re.compile(r"[\w.# >\[=\]-]+")
# Tailwind's and Bootstrap's, whose sheets a saved page links to.
_STRIKING = {".line-through", ".text-decoration-line-through"}
_ON_ANY_SCREEN = re.compile(r"\s*@(?:media\s+(?:only\s+)?(?:screen|all)|layer\b[\w\s.-]*)\s*")
_MARKS = re.compile("line-through|super|sub")
_SMALL = re.compile(r"0?\.[5-8]\d*em|[5-8]\d(?:\.\d+)?%|smaller")
_IN_EMS = re.compile(r"(-?)0?\.\d*[1-9]\d*em")
_UPWARD = re.compile(r"(?:text-)?top|[\d.]*[1-9][\d.]*(?:[a-z]+|%)")


class Styles:
    """Inline styles, and rules for one class or id. One that marks or hides text may name ancestors and attributes."""

    def __init__(self, sheets: Iterable[str], page: Any) -> None:
        self._page = page
        self._hiding: dict[str, list[tuple[list[set[str]], dict[str, str]]]] = {}  # As `_paths`.
        self._toggled: set[str] = set()  # Like `_shown`, with tags, but for rules that are one plain class or tag.
        self._fading: set[str] = set()  # Classes, ids and tags that any rule makes opaque or animates.
        self._rules: dict[tuple[str, str], dict[str, str]] = {}
        self._paths: dict[str, list[tuple[list[set[str]], dict[str, str]]]] = {}  # By the last name in the selector.
        self._shown: set[str] = set()  # Classes and ids that any rule, even one that is not followed here, displays.
        for sheet in sheets:
            # For each open brace, whether what stands inside it holds only under some condition.
            conditional, before = [False], ""
            for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", sheet)):
                if brace == "}" and before:
                    self._add(before, _declarations(text), is_conditional=conditional[-2])
                before = text.rpartition(";")[2] if brace == "{" else ""
                if brace == "{":
                    conditional.append(conditional[-1] or not _ON_ANY_SCREEN.fullmatch(before))
                elif len(conditional) > 1:
                    conditional.pop()

    def of(self, element: Any) -> dict[str, str]:
        names = _names(element)
        style = {} if _STRIKING.isdisjoint(names) else {"text-decoration": "line-through"}
        if self._rules:
            for name in names:
                style |= self._rules.get(("", name), {}) | self._rules.get((element.tag, name), {})
            if is_hidden(style) and self._shown.intersection(names):
                style |= {"display": "", "visibility": ""}
        for name in (element.tag, *names) if self._paths else ():
            for path, marking in self._paths.get(name, ()):
                style |= marking if _is_at(element, path) else {}
        for name in (element.tag, *names) if self._hiding else ():
            for path, hiding in self._hiding.get(name, ()):
                if _is_at(element, path):
                    is_shown = self._toggled & {element.tag, *names} or self._shown & ({*names} - path[-1])
                    style |= {key: value for key, value in hiding.items() if key == "opacity" or not is_shown}
        return style | _declarations(element.get("style", ""))

    def may_fade_in(self, element: Any) -> bool:
        """Whether anything could make a transparent element show: a script, a linked sheet, or a rule."""
        is_named = not self._fading.isdisjoint((element.tag, *_names(element)))
        return self._is_dynamic or is_named or "animation" in element.get("style", "")

    @cached_property
    def _is_dynamic(self) -> bool:
        return bool(self._page.xpath("//script[not(contains(@type, 'json'))] | //link[contains(@rel, 'stylesheet')]"))

    @cached_property
    def _present(self) -> set[str]:
        return {name for element in self._page.iter() for name in (element.tag, *_names(element))}

    def is_lifted(self, element: Any) -> bool:
        """Moved up from its line by other means than `super`."""
        style = self.of(element)
        is_moved = style.get("top", "").startswith("-") or _UPWARD.fullmatch(style.get("bottom", ""))
        is_aligned = _UPWARD.fullmatch(style.get("vertical-align", ""))
        return bool(is_aligned or (is_moved and style.get("position") == "relative"))

    def _add(self, selectors: str, style: dict[str, str], *, is_conditional: bool) -> None:
        if style.get("display", "none") != "none" or style.get("visibility") == "visible":
            self._shown.update(re.findall(r"[.#][\w:/-]+", selectors.replace("\\", "")))
            self._shown.update(re.findall(r"[.#][\w-]+", selectors))
            for selector in selectors.split(","):
                if is_conditional or not re.fullmatch(r"\.?[\w-]+", selector.strip()):
                    self._toggled.update(_subject(selector))
        if ("opacity" in style and not is_transparent(style)) or {"animation", "animation-name"} & style.keys():
            self._fading.update(name for selector in selectors.split(",") for name in _subject(selector))
        for selector in selectors.split(",") if style and not is_conditional else ():
            self._add_hiding(selector := " ".join(re.sub("[\"']", "", selector).split()), style)
            if found := _SELECTOR.fullmatch(selector):
                self._rules.setdefault((found[1] or "", found[2]), {}).update(style)
            elif (marking := {name: style[name] for name in _MARKING if name in style}) and _PATH.fullmatch(selector):
                names = _NAME.findall(selector)
                # Sheets have many rules for a bare tag, and few of them matter.
                if names and (names[-1][0] in ".#" or _MARKS.search(str(marking))):
                    self._paths.setdefault(names[-1], []).append((_path(selector), marking))

    def _add_hiding(self, selector: str, style: dict[str, str]) -> None:
        hiding = {name: value for name, value in style.items() if is_hidden({name: value})}
        hiding |= {"opacity": "0"} if is_transparent(style) else {}
        if hiding and _PATH.fullmatch(selector) and re.search("[.#]", selector):
            names = _NAME.findall(selector)
            # Most rules of a site's sheet are for other pages, and each one that is kept costs time.
            if len(names) > 1 and self._present.issuperset(names):
                self._hiding.setdefault(names[-1], []).append((_path(selector), hiding))


def _path(selector: str) -> list[set[str]]:
    return [set(_NAME.findall(part)) for part in selector.replace(">", " > ").split()]


def _subject(selector: str) -> list[str]:
    """The classes, ids and attributes of what a rule applies to, or else its tag."""
    last = re.split(r"[\s>+~]", re.sub(r"\([^()]*\)", "", selector).strip())[-1]
    plain = re.sub(r"(?<!\\):+[\w-]+|[\"']", "", last)
    names = re.findall(r"[.#][\w:/-]+|\[[\w=-]+\]", plain.replace("\\", ""))
    return names or _NAME.findall(plain)[:1]


def _names(element: Any) -> list[str]:
    attributes = [form for name, value in element.items() for form in (f"[{name}]", f"[{name}={value}]")]
    return [*(f".{name}" for name in element.get("class", "").split()), f"#{element.get('id', '')}", *attributes]


def _is_at(element: Any, path: list[set[str]]) -> bool:
    """Each part of the path is the tag, classes and id of one element. An empty part stands for ">"."""
    *outer, own = path
    if not own <= {element.tag, *_names(element)}:
        return False
    if outer and not outer[-1]:
        return len(outer) > 1 and (parent := element.getparent()) is not None and _is_at(parent, outer[:-1])
    # Only the nearest ancestor that fits is tried, so a long path costs no more than the page is deep.
    fitting = (above for above in element.iterancestors() if outer[-1] <= {above.tag, *_names(above)})
    return not outer or ((above := next(fitting, None)) is not None and _is_at(above, outer))


def offset(style: dict[str, str]) -> str:
    """“super” or “sub” for small type that is moved off its line, as LibreOffice writes them in an EPUB."""
    if style.get("position") != "relative" or not _SMALL.fullmatch(style.get("font-size", "")):
        return ""
    moved = _IN_EMS.fullmatch(style.get("top", ""))
    return "" if not moved else "super" if moved[1] else "sub"


def is_hidden(style: dict[str, str]) -> bool:
    return style.get("display") == "none" or style.get("visibility") == "hidden"


def is_transparent(style: dict[str, str]) -> bool:
    return bool(re.fullmatch(r"0*\.?0+%?", style.get("opacity", "")))


def _declarations(text: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in text.lower().split(";") if declaration)
    named = ((name.strip().removesuffix("-line").removesuffix("-type"), value) for name, _, value in pairs)
    return {name: value.replace("!important", "").strip() for name, value in named if name in _KEPT}
