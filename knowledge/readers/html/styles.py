"""The little of CSS that changes what a page says: hidden, raised and struck text, and the style of a list."""

import re
from collections.abc import Iterable
from typing import Any

_MARKING = ("vertical-align", "font-variant-position", "text-decoration", "position", "top", "bottom", "font-size")
_KEPT = ("display", "visibility", "font-family", "list-style", "white-space", "float", *_MARKING)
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
    """Inline styles, and rules for one class or id. One that marks text may name ancestors and attributes."""

    def __init__(self, sheets: Iterable[str]) -> None:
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
        return style | _declarations(element.get("style", ""))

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
        for selector in selectors.split(",") if style and not is_conditional else ():
            if found := _SELECTOR.fullmatch(selector.strip()):
                self._rules.setdefault((found[1] or "", found[2]), {}).update(style)
            elif (marking := {name: style[name] for name in _MARKING if name in style}) and _PATH.fullmatch(
                selector := " ".join(re.sub("[\"']", "", selector).split())
            ):
                path = [set(_NAME.findall(part)) for part in selector.replace(">", " > ").split()]
                # Sheets have many rules for a bare tag, and few of them matter.
                if (names := _NAME.findall(selector)) and (names[-1][0] in ".#" or _MARKS.search(str(marking))):
                    self._paths.setdefault(names[-1], []).append((path, marking))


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


def _declarations(text: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in text.lower().split(";") if declaration)
    named = ((name.strip().removesuffix("-line").removesuffix("-type"), value) for name, _, value in pairs)
    return {name: value.replace("!important", "").strip() for name, value in named if name in _KEPT}
