"""What a page draws beside its text: lines that may strike it out, and pictures and fills that may lie behind it."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

RULE_POINTS = 3  # No thicker than this, a shape is a line.
ICON_POINTS = 40


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.top - self.bottom)

    @property
    def middle(self) -> float:
        return (self.bottom + self.top) / 2

    def lies_on(self, other: "Box") -> bool:
        return other.bottom <= self.middle <= other.top and other.left <= self.right and self.left <= other.right


@dataclass
class Drawn:
    rules: list[Box] = field(default_factory=list)
    uprights: list[Box] = field(default_factory=list)
    shapes: list[Box] = field(default_factory=list)
    images: list[Box] = field(default_factory=list)
    strokes: list[Box] = field(default_factory=list)  # The straight parts of outlines, which may be those of cells.


def drawn_on(page: Any) -> Drawn:
    drawn = Drawn()
    objects = (raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page)))
    for item, kind, box, matrix in _placed(objects, pdfium.PdfMatrix()):
        width, height = box.right - box.left, box.top - box.bottom
        if height <= RULE_POINTS < width:
            drawn.rules.append(box)
        elif width <= RULE_POINTS < height:
            drawn.uprights.append(box)
        elif kind == raw.FPDF_PAGEOBJ_IMAGE and min(width, height) > ICON_POINTS:
            drawn.images.append(box)
        else:
            drawn.shapes.append(box)
            if kind == raw.FPDF_PAGEOBJ_PATH and min(width, height) > RULE_POINTS:
                drawn.strokes += _strokes(item, matrix)
    return drawn


def _placed(objects: Iterator[Any], outer: Any) -> Iterator[tuple[Any, int, Box, Any]]:
    sides, matrix = [ctypes.c_float() for _ in range(4)], raw.FS_MATRIX()
    for item in objects:
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_GetMatrix(item, matrix)
            inner = (raw.FPDFFormObj_GetObject(item, index) for index in range(raw.FPDFFormObj_CountObjects(item)))
            yield from _placed(inner, pdfium.PdfMatrix.from_raw(matrix).multiply(outer))
        elif kind != raw.FPDF_PAGEOBJ_TEXT and not _is_paper(item, kind) and raw.FPDFPageObj_GetBounds(item, *sides):
            yield item, kind, Box(*outer.on_rect(*(side.value for side in sides))), outer


def _strokes(path: Any, outer: Any) -> list[Box]:
    """None, unless it is an outline with no curve in it."""
    fill, stroke, x, y, own = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float(), raw.FS_MATRIX()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    raw.FPDFPageObj_GetMatrix(path, own)
    matrix, found, last = pdfium.PdfMatrix.from_raw(own).multiply(outer), [], (0.0, 0.0)
    for index in range(raw.FPDFPath_CountSegments(path) if stroke.value else 0):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        if (kind := raw.FPDFPathSegment_GetType(segment)) == raw.FPDF_SEGMENT_BEZIERTO:
            return []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        if kind == raw.FPDF_SEGMENT_LINETO:
            found.append(Box(*map(min, last, point), *map(max, last, point)))
        last = point
    return found


def _is_paper(item: Any, kind: int) -> bool:
    """A white shape with no outline, such as the one that browsers put behind a page."""
    if kind != raw.FPDF_PAGEOBJ_PATH:
        return False
    fill, stroke, colour = ctypes.c_int(), ctypes.c_int(), [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPath_GetDrawMode(item, fill, stroke)
    return not stroke.value and raw.FPDFPageObj_GetFillColor(item, *colour) and min(c.value for c in colour) > 250
