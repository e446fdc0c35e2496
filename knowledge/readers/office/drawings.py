"""The text, tables, charts and diagrams of slides. Word keeps its charts and diagrams in the same markup."""

import re
from collections.abc import Iterator
from typing import Any

from knowledge.readers.layout.blocks import Block, Omissions, one_line
from knowledge.readers.layout.equations import equation, local_name
from knowledge.readers.layout.grids import Cell, table
from knowledge.readers.layout.numbering import integer, numeral
from knowledge.readers.layout.runs import TextRun, in_font, joined, marks_of, stored_symbols
from knowledge.readers.office.cell_formats import in_format, shown
from knowledge.readers.office.package import RELATION, Package, children

_NUMERALS = {"alphaLc": "aa", "alphaUc": "AA", "romanLc": "i", "romanUc": "I", "circleN": "①"}
_LABELS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def paragraphs(body: Any) -> Iterator[str]:
    counts: dict[int, tuple[tuple[str, int], int]] = {}  # By depth: the kind of numbering, and the last number.
    for paragraph in body.iter("{*}p"):
        if not (text := joined(_runs(paragraph)).strip()):
            continue
        settings, auto = paragraph.find("{*}pPr"), paragraph.find("{*}pPr/{*}buAutoNum")
        depth = 0 if settings is None else integer(settings.get("lvl"), 0)
        before, last = counts.get(depth, (None, 0))
        counts = {outer: count for outer, count in counts.items() if outer < depth}
        if auto is not None:
            scheme, start = kind = auto.get("type", ""), integer(auto.get("startAt"), 1)
            counts[depth] = kind, last + 1 if before == kind else start
            label = next((label for end, label in _LABELS.items() if scheme.endswith(end)), "{}.")
            text = f"{label.format(numeral(counts[depth][1], _NUMERALS.get(scheme[:7], '1')))} {text}"
        yield text


def graphic(element: Any, package: Package, part: str, omitted: Omissions) -> Iterator[Block]:
    """A table, a chart or a diagram, from its `tbl`, `chart` or `relIds` element."""
    name = local_name(element)
    _, target = package.links(part).get(element.get(f"{RELATION}id") or element.get(f"{RELATION}dm"), ("", ""))
    if name == "tbl":
        yield from table([_cell(c) for c in row.findall("{*}tc") if _is_own(c)] for row in element.findall("{*}tr"))
    elif name == "relIds" and target:
        yield from map(Block, paragraphs(package.xml(target)))
    elif target and (blocks := list(_chart(package.xml(target)))):
        yield from blocks
    else:
        omitted["chart"] += 1


def _runs(paragraph: Any) -> Iterator[TextRun]:
    for child in children(paragraph):
        name, style = local_name(child), child.find("{*}rPr")
        text = child.findtext("{*}t") or ""
        if name in ("br", "m"):
            yield TextRun("\n" if name == "br" else equation(child))
        elif style is None:
            yield TextRun(text)
        else:
            latin, symbol = (_typeface(style, script) for script in ("latin", "sym"))
            marks = marks_of(integer(style.get("baseline"), 0), struck=style.get("strike", "noStrike") != "noStrike")
            yield TextRun(in_font(stored_symbols(text, symbol), latin), marks)


def _typeface(style: Any, script: str) -> str:
    return "".join(font.get("typeface", "") for font in style.findall(f"{{*}}{script}"))


def _is_own(cell: Any) -> bool:
    return not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}


def _cell(cell: Any) -> Cell:
    return Cell(one_line(paragraphs(cell)), integer(cell.get("gridSpan"), 1), integer(cell.get("rowSpan"), 1))


def _chart(chart: Any) -> Iterator[Block]:
    """Its titles, and the values that it was last drawn from."""
    lines = []
    for series in chart.iter("{*}ser"):
        name = " ".join(value.text or "" for value in series.findall("{*}tx//{*}v"))
        labels, values = _points(series, "cat", "xVal"), _points(series, "val", "yVal")
        for index, size in _points(series, "bubbleSize").items():
            values[index] = f"{values.get(index, '')} (size {size})".lstrip()
        points = "; ".join(f"{labels.get(index, index + 1)}: {value}" for index, value in values.items())
        lines += [f"{name} — {points}" if name else points] if points else []
    if lines:
        titles = (one_line(paragraphs(title)) or title.findtext(".//{*}v") for title in chart.iter("{*}title"))
        yield Block(f"[chart: {', '.join(filter(None, titles))}]".replace(": ]", "]"))
        yield from map(Block, lines)


def _label_format(series: Any) -> str:
    """The values are shown as their labels say, or else as their axis does, if either has a format of its own."""
    plot = series.getparent()
    # Labels that show each value's share of the whole have a format for that share.
    labels = [own for owner in (series, plot) for own in owner.findall("{*}dLbls") if _is_on(own, "showVal")]
    ids = {axis.get("val") for axis in plot.findall("{*}axId")}
    axes = [axis.getparent() for axis in plot.getparent().findall("{*}valAx/{*}axId") if axis.get("val") in ids]
    is_of_values = len(axes) == 1 and plot.find("{*}grouping[@val='percentStacked']") is None
    forms = (form for owner in labels + (axes if is_of_values else []) for form in owner.findall("{*}numFmt"))
    return next((form.get("formatCode", "") for form in forms if form.get("sourceLinked") not in ("1", "true")), "")


def _is_on(element: Any, name: str) -> bool:
    return any(switch.get("val", "1") in ("1", "true") for switch in element.findall(f"{{*}}{name}"))


def _points(series: Any, *names: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for name in names:
        code = series.findtext(f"{{*}}{name}//{{*}}formatCode")
        if name in ("val", "yVal"):
            code = _label_format(series) or code
        for point in series.findall(f"{{*}}{name}//{{*}}pt"):
            index, text = integer(point.get("idx"), 0), point.findtext("{*}v") or ""
            if code and re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", text):
                text = shown(in_format(float(text), code), code)
            points[index] = f"{text} {points.get(index, '')}".strip()
    return points
