"""The little of CSS that changes what a page says: hidden, raised and struck text, and the style of a list."""

import re
from collections.abc import Iterable
from typing import Any

_KEPT = ("display", "visibility", "vertical-align", "text-decoration", "font-family", "list-style", "white-space")
_SELECTOR = re.compile(r"([a-z][a-z0-9]*)?([.#][\w-]+)")


class Styles:
    """Inline styles, and the rules that select by one class or id."""

    def __init__(self, sheets: Iterable[str]) -> None:
        self._rules: dict[tuple[str, str], dict[str, str]] = {}
        self._shown: set[str] = set()  # Classes and ids that any rule, even one that is not followed here, displays.
        for sheet in sheets:
            depth, before = 0, ""
            for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", sheet)):
                if brace == "}" and before:
                    self._add(before.rpartition(";")[2], _declarations(text), is_conditional=depth > 1)
                depth, before = (depth + 1, text) if brace == "{" else (max(depth - 1, 0), "")

    def of(self, element: Any) -> dict[str, str]:
        style: dict[str, str] = {}
        if self._rules:
            names = [*(f".{name}" for name in element.get("class", "").split()), f"#{element.get('id', '')}"]
            for name in names:
                style |= self._rules.get(("", name), {}) | self._rules.get((element.tag, name), {})
            if is_hidden(style) and self._shown.intersection(names):
                style |= {"display": "", "visibility": ""}
        return style | _declarations(element.get("style", ""))

    def _add(self, selectors: str, style: dict[str, str], *, is_conditional: bool) -> None:
        if style.get("display", "none") != "none" or style.get("visibility") == "visible":
            self._shown.update(re.findall(r"[.#][\w:/-]+", selectors.replace("\\", "")))
            self._shown.update(re.findall(r"[.#][\w-]+", selectors))
        for selector in selectors.split(",") if style and not is_conditional else ():
            if found := _SELECTOR.fullmatch(selector.strip()):
                self._rules.setdefault((found[1] or "", found[2]), {}).update(style)


def is_hidden(style: dict[str, str]) -> bool:
    return style.get("display") == "none" or style.get("visibility") == "hidden"


def _declarations(text: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in text.lower().split(";") if declaration)
    named = ((name.strip().removesuffix("-line").removesuffix("-type"), value) for name, _, value in pairs)
    return {name: value.replace("!important", "").strip() for name, value in named if name in _KEPT}
