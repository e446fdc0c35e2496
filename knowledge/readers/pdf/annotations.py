"""What people add to a page: the values of a form, typed text, struck passages and comments."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2.raw as raw

from knowledge.readers.layout.blocks import one_line
from knowledge.readers.pdf.drawn import Box

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


class Entry(NamedTuple):
    box: Box
    text: str
    name: str = ""


@dataclass
class Annotations:
    entries: list[Entry] = field(default_factory=list)
    strikes: list[Box] = field(default_factory=list)
    comments: int = 0


def annotations_on(page: Any, form: Any) -> Annotations:
    found, rect = Annotations(), raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(note)
        if kind != raw.FPDF_ANNOT_LINK and not raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            raw.FPDFAnnot_GetRect(note, rect)
            box = _box([rect.left, rect.right], [rect.bottom, rect.top])
            contents = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
            if kind == raw.FPDF_ANNOT_WIDGET:
                found.entries += [entry] if (entry := _field(form, note, box)).text else []
            elif kind == raw.FPDF_ANNOT_FREETEXT:
                found.entries += [Entry(box, contents)] if contents else []
            elif kind == raw.FPDF_ANNOT_STRIKEOUT:
                found.strikes += _marked_lines(note) or [box]
            elif kind != raw.FPDF_ANNOT_POPUP and contents:
                found.comments += 1
        raw.FPDFPage_CloseAnnot(note)
    return found


def _field(form: Any, widget: Any, box: Box) -> Entry:
    if not form:
        return Entry(box, _string(raw.FPDFAnnot_GetStringValue, widget, b"V"))
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    if kind in _TICKED:
        return Entry(box, "☒" if raw.FPDFAnnot_IsChecked(form, widget) else "☐", name)
    options = range(raw.FPDFAnnot_GetOptionCount(form, widget) if kind in _CHOSEN else 0)
    chosen = [index for index in options if raw.FPDFAnnot_IsOptionSelected(form, widget, index)]
    labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, index) for index in chosen)
    return Entry(box, labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget), name)


def _marked_lines(note: Any) -> list[Box]:
    corners = raw.FS_QUADPOINTSF()
    return [
        _box([corners.x1, corners.x2, corners.x3, corners.x4], [corners.y1, corners.y2, corners.y3, corners.y4])
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(note))
        if raw.FPDFAnnot_GetAttachmentPoints(note, index, corners)
    ]


def _box(xs: list[float], ys: list[float]) -> Box:
    return Box(min(xs), min(ys), max(xs), max(ys))


def _string(get: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return one_line(buffer.raw[:-2].decode("utf-16-le", "replace").splitlines())
