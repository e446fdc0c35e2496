"""Writes an equation on one line, from MathML or from Office's own markup."""

import re
import unicodedata
from typing import Any

from knowledge.readers.layout.runs import Mark, marked

_UNSEEN = str.maketrans("", "", "\u2061\u2062\u2063\u2064\u200b")
# The invisible times, comma and plus, which are all that parts two numbers.
_SIGNS = {"\u2062": "×", "\u2063": ",", "\u2064": "+"}


def local_name(element: Any) -> str:
    return re.split("[}:]", element.tag)[-1] if isinstance(element.tag, str) else ""


def equation(element: Any) -> str:
    text = _mathml(element) if local_name(element) == "math" else _office(element)
    # Editors store an italic x as a character of its own, which no search would find.
    text = re.sub("[\U0001d400-\U0001d7ffℎ]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = re.sub(r"(?<=\d)[\u2062-\u2064](?=\d)", lambda found: _SIGNS[found[0]], text)
    # A fraction keeps its distance from a digit that stands before the equation.
    gap = " " if re.match(r" [\d.,]+/", text) else ""
    return gap + " ".join(text.translate(_UNSEEN).split())


def _mathml(element: Any) -> str:
    name = local_name(element)
    if name in ("", "annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_mathml(child) for child in element]
    first, second, third = [*parts, "", "", ""][:3]
    match name:
        case "msup" | "mover":
            return _scripts(first, above=second)
        case "msub" | "munder":
            return _scripts(first, below=second)
        case "msubsup" | "munderover":
            return _scripts(first, second, third)
        case "mmultiscripts":
            split = next((i for i, child in enumerate(element) if local_name(child) == "mprescripts"), len(parts))
            before, after = parts[split + 1 :], parts[1:split]
            base = _scripts(" ", "".join(before[::2]), "".join(before[1::2])) + first
            return _scripts(base, "".join(after[::2]), "".join(after[1::2]))
        case "mfrac":
            return fraction(first, second, has_bar=not re.fullmatch("0[a-z]*", element.get("linethickness", "")))
        case "msqrt":
            return _root("".join(parts))
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
        case "mtable":
            return "; ".join(parts)
        case "mtr" | "mlabeledtr":
            return ", ".join(filter(str.strip, parts))
        case "mspace":
            return " "
        case "menclose" if "strike" in element.get("notation", ""):
            return marked("".join(parts), Mark.STRUCK)
        case "mi" if len((element.text or "").strip()) > 1:
            return f" {element.text.strip()} "
        case "mtext":
            return "".join(element.itertext())
    return (element.text or "").strip() + "".join(parts)


def _office(element: Any) -> str:
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name in ("", "del", "moveFrom") or name.endswith("Pr"):
        return ""
    parts = [(local_name(child), _office(child)) for child in element]
    items = [text for key, text in parts if key in ("e", "mr", "oMath")]
    base, below, above = (dict(parts).get(key, "") for key in ("e", "sub", "sup"))

    def setting(key: str, default: str) -> str:
        found = element.find(f"{{*}}{name}Pr/{{*}}{key}")
        return default if found is None else next(iter(found.attrib.values()), default)

    match name:
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(base, below, above)
        case "sPre":
            return _scripts(" ", below, above) + base
        case "nary":
            return f"{_scripts(setting('chr', '∫'), below, above)} {base}"
        case "limLow" | "limUpp":
            return base + marked(dict(parts).get("lim", ""), Mark.LOWERED if name == "limLow" else Mark.RAISED)
        case "f":
            return fraction(dict(parts).get("num", ""), dict(parts).get("den", ""), setting("type", "") != "noBar")
        case "rad":
            return _root(base, dict(parts).get("deg", ""))
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(items) + setting("endChr", ")")
        case "acc" | "bar":
            return _grouped(base) + setting("chr", "\u0302" if name == "acc" else "\u0305")
        case "r" if _is_struck(element):
            return marked("".join(text for _, text in parts), Mark.STRUCK)
        case "fName":
            return " " + "".join(text for _, text in parts) + " "
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(items)
        case "mr":
            return ", ".join(items)
    return "".join(text for _, text in parts)


def _is_struck(run: Any) -> bool:
    strikes = (*run.findall("{*}rPr/{*}strike"), *run.findall("{*}rPr/{*}dstrike"))
    return any(next(iter(strike.attrib.values()), "1") not in ("0", "false", "off") for strike in strikes)


def _scripts(base: str, below: str = "", above: str = "") -> str:
    base = f"({base.strip()})" if "/" in base and not base.strip().startswith(("(", "[")) else base.rstrip() or base
    scripts = marked(below.strip(), Mark.LOWERED) + marked(above.strip(), Mark.RAISED)
    # With a space, so that x^k a is not x^ka.
    return f"{base}{scripts} " if scripts[-2:-1] in ("^", "_") else base + scripts


def fraction(top: str, bottom: str, has_bar: bool = True) -> str:
    """Between spaces, so that two and a half is not 21/2."""
    return f" {_grouped(top)}/{_grouped(bottom)} " if has_bar else f"{top}; {bottom}"


def _root(base: str, degree: str = "") -> str:
    return f"{marked(' ' + degree, Mark.RAISED) if degree else ''}√({base.strip()})"


def _grouped(text: str) -> str:
    return text.strip() if re.fullmatch(r"[\d.,]+|.?", text.strip()) else f"({text.strip()})"
