"""Reads PDF and DOCX. Call these through `isolated`."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from knowledge import limits
from knowledge.readers.document import Document, Unreadable

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
# Formatting, tracked deletions and moves, and the second copy that Word keeps of each text box.
_UNSEEN = {"pPr", "del", "moveFrom", "Fallback"}
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read_pdf(data: bytes) -> Document:
    import pypdfium2 as pdfium

    pages = []
    try:
        for page in pdfium.PdfDocument(data):
            # PDFium puts U+FFFE or U+0002 where it joined a word that was hyphenated across lines.
            text = re.sub("[\ufffe\x02]", "", page.get_textpage().get_text_range())
            pages.append(re.sub(r"\r\n?", "\n", text).translate(_LIGATURES).strip())
            page.close()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Unreadable("It is encrypted. Save a copy without the password.") from error
        raise Unreadable("It is corrupt, or not a PDF file.") from error
    if not any(character.isalpha() for page in pages for character in page):
        raise Unreadable("It has no text, only images: it may be a scan. Run it through OCR first.")
    starts = [0]
    for text in pages[:-1]:
        starts.append(starts[-1] + len(text) + 2)
    return Document("\n\n".join(pages), "pdf", page_starts=starts)


def read_docx(data: bytes) -> Document:
    import docx
    from docx.oxml import parse_xml

    try:
        _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        document = docx.Document(io.BytesIO(data))
        notes = [
            parse_xml(link.target_part.blob)
            for link in document.part.rels.values()
            if link.reltype.endswith(("/footnotes", "/endnotes"))
        ]
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # The zip, XML and package layers each raise their own kinds.
        raise Unreadable("It is corrupt, or not a DOCX file.") from error
    blocks = [block for part in (document.element.body, *notes) for block in _blocks(part)]
    return Document("\n\n".join(filter(None, blocks)), "docx")


def _check_archive(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable("It is encrypted. Save a copy without the password.")
    if not any(member.filename.startswith("word/") for member in members):
        raise Unreadable("It is an archive, a spreadsheet or another format that is not read. Use DOCX, PDF or CSV.")
    if sum(member.file_size for member in members) > limits.DOCX_UNPACKED_BYTES:
        raise Unreadable(f"It unpacks to more than the limit of {limits.DOCX_UNPACKED_BYTES // limits.MEGABYTE} MB.")


def _visible(element: Any) -> Iterator[Any]:
    return (child for child in element if isinstance(child.tag, str) and child.tag.rpartition("}")[2] not in _UNSEEN)


def _blocks(element: Any) -> Iterator[str]:
    """Each paragraph and table row. python-docx's own `text` skips tracked insertions and content controls."""
    for child in _visible(element):
        if child.tag == f"{_W}p":
            yield _text(child).strip()
        elif child.tag == f"{_W}tr":
            cells = [" ".join(_blocks(cell)).strip() for cell in child.iterchildren(f"{_W}tc", f"{_W}sdt")]
            yield " | ".join(cells) if any(cells) else ""
        else:
            yield from _blocks(child)


def _text(element: Any) -> str:
    if element.tag == f"{_W}t":
        return element.text or ""
    inner = _CHARACTERS.get(element.tag) or "".join(map(_text, _visible(element)))
    return f"\n{inner}\n" if element.tag == f"{_W}p" else inner
