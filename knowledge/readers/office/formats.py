"""Tells the zipped formats apart by their parts."""

import re
from collections.abc import Callable
from dataclasses import replace

from knowledge.readers.document import Document, Unreadable
from knowledge.readers.layout.blocks import Omissions
from knowledge.readers.office.epub import read_epub
from knowledge.readers.office.odt import read_odt
from knowledge.readers.office.package import Package
from knowledge.readers.office.slides import read_pptx
from knowledge.readers.office.word import read_docx


def read_package(data: bytes) -> Document:
    try:
        package = Package(data)
        document = _reader(package)(package)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # The zip, XML and spreadsheet layers each raise their own kinds.
        raise Unreadable("It is corrupt, or not a DOCX, XLSX, PPTX, ODT or EPUB file.") from error
    unknown = Omissions({"picture-font symbol": len(re.findall("[\ue000-\uf8ff]", document.text))})
    return replace(document, warnings=document.warnings + unknown.warnings())


def _reader(package: Package) -> Callable[[Package], Document]:
    main = package.linked("", "officeDocument").lower()
    kind = package.read("mimetype") if "mimetype" in package else b""
    if main.startswith("word/") or "word/document.xml" in package:
        return read_docx
    if main.startswith("xl/") and main.endswith(".xml"):
        from knowledge.readers.office.sheets import read_xlsx  # openpyxl is slow to import.

        return read_xlsx
    if main.startswith("ppt/"):
        return read_pptx
    if "META-INF/container.xml" in package:
        return read_epub
    if b"opendocument.text" in kind:
        return read_odt
    if b"opendocument.presentation" in kind:
        raise Unreadable("It is an OpenDocument presentation. Save it as PPTX or PDF.")
    if b"opendocument.spreadsheet" in kind or any(name.startswith("xl/") for name in package.archive.namelist()):
        raise Unreadable("It is a spreadsheet in a format that is not read. Save it as XLSX or CSV.")
    raise Unreadable("It is an archive, or another format that is not read as one document.")
