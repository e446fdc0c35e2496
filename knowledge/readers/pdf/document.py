"""Reads a PDF page by page, and says which pages hold something that was not read."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pypdfium2 as pdfium

from knowledge.readers.document import ENCRYPTED, Document, NeedsOcr, Unreadable
from knowledge.readers.layout.blocks import Block, Omissions, listed, paginate
from knowledge.readers.pdf.annotations import annotations_on
from knowledge.readers.pdf.drawn import Box, drawn_on
from knowledge.readers.pdf.headings import mark_headings
from knowledge.readers.pdf.hyphens import Joiner
from knowledge.readers.pdf.lettering import closed_up, drawn_once
from knowledge.readers.pdf.lines import lines_of
from knowledge.readers.pdf.margins import Page, drop_running_lines
from knowledge.readers.pdf.paragraphs import page_blocks
from knowledge.readers.pdf.ruling import in_ruled_cells
from knowledge.readers.pdf.tags import places_on
from knowledge.readers.pdf.words import PageText, unstrike

if TYPE_CHECKING:
    from knowledge.readers.pdf.scans import Recogniser

# A page that is mostly picture, with no more text than a stamp or a header has, is a scan.
SCAN_SHARE = 0.5
STAMP_CHARACTERS = 80
OUTLINED_SHAPES = 100  # With no text, this many shapes may be letters that were turned into drawings.

_WARNINGS = {
    "scan": "No text was read from {}, which may be scanned. OCR reads such pages, if the server has it.",
    "late": "OCR ran out of time, so no text was read from {}. Add those as a file of their own.",
    "blank": "No text was found on {}.",
    "ocr": "OCR read {}, and may have misread figures: it takes 10⁶ for 106. Check those that matter in the original.",
    "unknown": "A font does not say which characters it draws, so some may be missing or wrong on {}.",
    "spaced": "Evenly spaced digits on {} were read apart, as in 1 2 3. They may be one number.",
    "unclear": "A table on {} does not show which column some of its cells belong to. They were left as they stand.",
    "hidden": "Hidden text was left out of {}.",
    "image": "Images were not read on {}.",
}


def read_pdf(data: bytes, *, can_ocr: bool = False, ocr: "Recogniser | None" = None) -> Document:
    """With `can_ocr` and no `ocr`, a scanned page raises NeedsOcr, since that takes wider limits."""
    noted: defaultdict[str, list[int]] = defaultdict(list)
    omitted, pages = Omissions(), []
    try:
        pdf = pdfium.PdfDocument(data)
        pdf.init_forms()
        for index in range(len(pdf)):
            page, notes = _read_page(source := pdf[index], pdf.formenv, omitted)
            if "scan" in notes and ocr:
                lines = ocr.lines(source) if (has_time := ocr.has_time) else []
                notes = ["ocr" if lines else "blank" if has_time else "late"]
                page = Page(lines, 0, source.get_height()) if lines else page
            elif "scan" in notes and can_ocr:
                raise NeedsOcr
            source.close()
            pages.append(page)
            for note in notes:
                noted[note].append(index + 1)
        omitted["attached file"] = pdf.count_attachments()
        omitted["XFA form"] = int(pdf.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from error
        raise Unreadable("It is corrupt, or not a PDF file.") from error
    if not any(page.lines for page in pages):
        if ocr:
            raise Unreadable("It has no text, and OCR found none in it.")
        advice = " Run it through OCR first, or install Loopwright's ocr extra." if "scan" in noted else ""
        raise Unreadable(f"It has no text: it may be blank, or a scan.{advice}")
    blocks, unclear = _set(pdf, pages)
    if unclear:
        noted["unclear"] = unclear
    warnings = [text.format(listed("page", noted[note])) for note, text in _WARNINGS.items() if note in noted]
    return replace(paginate(blocks, "pdf"), warnings=warnings + omitted.warnings())


def _read_page(page: Any, form: Any, omitted: Omissions) -> tuple[Page, list[str]]:
    drawn, added, frame = drawn_on(page), annotations_on(page, form), Box(*page.get_bbox())
    omitted["comment"] += added.comments
    strikes = drawn.rules[:1000] + added.strikes
    # The value of a form's field is in no cell's tag.
    text = PageText(page, drawn, strikes, {} if added.entries else places_on(page))
    words, has_spaced_digits = closed_up(drawn_once(text.words()))
    unstrike(words, strikes)
    lines = lines_of(words if added.entries else in_ruled_cells(words, drawn), drawn, added.entries)
    is_pictured = sum(image.area for image in drawn.images) > SCAN_SHARE * frame.area
    if lines:
        is_scan = is_pictured and sum(len(line.text) for line in lines) < STAMP_CHARACTERS
    else:
        is_scan = bool(drawn.images) or len(drawn.shapes) > OUTLINED_SHAPES
    found = {"scan": is_scan, "unknown": text.has_unknown, "hidden": text.has_hidden, "spaced": has_spaced_digits}
    found |= {"blank": not lines and not is_scan, "image": bool(drawn.images) and not is_scan}
    return Page(lines, frame.bottom, frame.top), [note for note, holds in found.items() if holds]


def _set(pdf: Any, pages: list[Page]) -> tuple[list[list[Block]], list[int]]:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page.lines):
        sizes[round(line.size, 1)] += 1 if line.pitch else len(line.text)
    body_size = sizes.most_common(1)[0][0]
    drop_running_lines(pages, body_size)
    lines = [page.lines for page in pages]
    mark_headings(pdf, lines, body_size)
    makers = " ".join(pdf.get_metadata_value(key) for key in ("Producer", "Creator"))
    joiner = Joiner([line.text for page in lines for line in page], makers)
    return page_blocks(lines, joiner, body_size)
