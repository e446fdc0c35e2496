"""What Word works out when it shows a paragraph: the styles that it inherits, and its automatic number."""

from collections import defaultdict
from typing import Any

from knowledge.readers.layout.equations import local_name
from knowledge.readers.layout.numbering import Level, Outline, integer

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
OFF = ("0", "false", "off")

_NUMERALS = {
    "lowerLetter": "aa",
    "upperLetter": "AA",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "ordinal": "1st",
    "russianLower": "а",
    "ganada": "가",
    "ideographTraditional": "甲",
    **dict.fromkeys(("decimalEnclosedCircle", "decimalEnclosedCircleChinese"), "①"),
    **dict.fromkeys(("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting"), "一"),
}

Settings = dict[str, str]


def value(element: Any, name: str) -> str | None:
    """The value of a child. One that is there with no value is switched on."""
    child = None if element is None else element.find(W + name)
    return None if child is None else child.get(f"{W}val", "1")


def settings(properties: Any) -> Settings:
    found: Settings = {}
    for child in () if properties is None else properties:
        name = local_name(child)
        if name == "numPr":
            found |= settings(child)
        elif name != "rFonts":
            found[name] = child.get(f"{W}val", "1")
        elif font := child.get(f"{W}ascii") or child.get(f"{W}asciiTheme"):
            found["font"] = font
    return found


class Styles:
    def __init__(self, root: Any) -> None:
        self._elements = {style.get(f"{W}styleId"): style for style in _all(root, "style")}
        self._resolved: dict[str | None, Settings] = {}

    def of(self, style_id: str | None) -> Settings:
        if style_id not in self._resolved:
            self._resolved[style_id] = {}  # A style may be based on itself.
            if (style := self._elements.get(style_id)) is not None:
                own = settings(style.find(f"{W}pPr")) | settings(style.find(f"{W}rPr"))
                name = (value(style, "name") or "").lower()
                if name == "title" or name.startswith("heading "):
                    own.setdefault("outlineLvl", str(integer(name.removeprefix("heading "), 1) - 1))
                self._resolved[style_id] = self.of(value(style, "basedOn")) | own
        return self._resolved[style_id]


class Numbering:
    """Lists that share a definition share their counts, unless one says where it starts."""

    def __init__(self, root: Any) -> None:
        definitions = {element.get(f"{W}abstractNumId"): element for element in _all(root, "abstractNum")}
        by_style = {style: key for key, element in definitions.items() if (style := value(element, "styleLink"))}
        self._outlines: defaultdict[str | None, Outline] = defaultdict(Outline)
        self._lists: dict[str, tuple[str | None, dict[int, Any]]] = {}
        self._starts: dict[tuple[str, int], int] = {}
        for numbered in _all(root, "num"):
            list_id, key = numbered.get(f"{W}numId"), value(numbered, "abstractNumId")
            key = by_style.get(value(definitions.get(key), "numStyleLink") or "", key)
            levels = [*_all(definitions.get(key), "lvl"), *numbered.iter(f"{W}lvl")]
            self._lists[list_id] = key, {_depth(level): level for level in levels}
            for override in _all(numbered, "lvlOverride"):
                if start := value(override, "startOverride"):
                    self._starts[list_id, _depth(override)] = integer(start, 1)

    def label(self, paragraph: Settings) -> str:
        if (list_id := paragraph.get("numId", "0")) not in self._lists:
            return ""
        key, elements = self._lists[list_id]
        style = paragraph.get("pStyle", "")
        by_style = (depth for depth, level in elements.items() if value(level, "pStyle") == style)
        depth = integer(paragraph.get("ilvl"), next(by_style, 0))
        if (start := self._starts.pop((list_id, depth), None)) is not None:
            self._outlines[key].restart(depth, start)
        is_legal = value(elements.get(depth), "isLgl") not in (None, *OFF)
        return self._outlines[key].next({index: _level(level, is_legal) for index, level in elements.items()}, depth)


def _level(element: Any, is_legal: bool) -> Level:
    found = settings(element)
    kind = found.get("numFmt", "decimal")
    template = "" if kind == "bullet" else found.get("lvlText", "")
    if kind == "none":
        template = template.replace(f"%{_depth(element) + 1}", "")
    style = "1" if is_legal and kind != "decimalZero" else _NUMERALS.get(kind, "1")
    return Level(template, style, integer(found.get("start"), 0), found.get("lvlRestart") != "0")


def _depth(element: Any) -> int:
    return integer(element.get(f"{W}ilvl"), 0)


def _all(element: Any, name: str) -> list[Any]:
    return [] if element is None else element.findall(W + name)
