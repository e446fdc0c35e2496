"""Picks the reader for a file by what it holds, then by what it is called."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from uuid import UUID

from engine.slow import stop_if_abandoned
from engine.text.clean import clean
from engine.text.decoding import Guessed, NotText
from engine.text.zip_names import names_in
from knowledge import limits
from knowledge.readers.delimited import read_csv
from knowledge.readers.document import ENCRYPTED, Document, Unreadable
from knowledge.readers.html.linked import with_linked_sheets
from knowledge.readers.html.page import declared_charset, read_html
from knowledge.readers.isolated import has_ocr, read_isolated
from knowledge.readers.layout.blocks import check_length
from knowledge.readers.office.package import check_unpacked
from knowledge.readers.subtitles import has_cues, read_subtitles
from knowledge.readers.text import headings, to_text, with_plain_lines
from loopwright.secrets import is_secret, scannable

# Starting a process costs more than reading an ordinary page does.
ISOLATE_HTML_CHARACTERS = 500_000

_PACKAGES = ("docx", "xlsx", "pptx", "odt", "epub")
_BY_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    **{f".{format}": format for format in ("pdf", *_PACKAGES)},
}
SUFFIXES = (".txt", *_BY_SUFFIX, ".zip")
_BY_MEDIA_TYPE = {
    **dict.fromkeys(("text/html", "application/xhtml+xml"), "html"),
    **dict.fromkeys(("text/csv", "text/tab-separated-values"), "csv"),
    "text/markdown": "markdown",
    "application/pdf": "pdf",
}
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.{0,2000}?-->\s*)?(<!doctype html|<html)", re.I | re.S)
_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP", re.DOTALL)
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
# What systems and editors leave in a folder.
_LITTER = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/|~\$|Thumbs\.db$|desktop\.ini$)", re.IGNORECASE)


def extract(
    data: bytes,
    name: str,
    *,
    encoding: str = "",
    user: UUID | None = None,
    media_type: str = "",
    charset: str = "",
    sheets: Callable[[str], bytes | None] | None = None,
) -> Document:
    """Read a file, or raise Unreadable with its name and the cause.

    `charset` is a server's label. `sheets` gives the style sheet at a path in the file's zip.
    """
    try:
        check_size(len(data))
        claimed = _BY_MEDIA_TYPE.get(media_type) or _BY_SUFFIX.get(PurePosixPath(name.strip().lower()).suffix, "text")
        styled = partial(with_linked_sheets, path=name, read=sheets) if sheets else str
        document = _read_binary(data, claimed, user) or _read_text(data, claimed, encoding, charset, user, styled)
        if not document.text or document.text.isspace():
            raise Unreadable(" ".join(["It holds no text.", *document.warnings]))
        check_length(len(document.text))
    except (Unreadable, NotText) as error:
        raise Unreadable(f"Cannot read “{name}”. {error}") from error
    title = " ".join(clean(document.title).split()) or name
    return replace(
        document,
        text=clean(document.text),
        title=title[: limits.TITLE_CHARACTERS],
        sections=[section._replace(heading=clean(section.heading)) for section in document.sections],
        original=data,
        media_type="application/pdf" if document.format == "pdf" else "application/octet-stream",
        filename=PurePosixPath(name).name,
    )


def is_archive(data: bytes) -> bool:
    """Whether it is a zip of documents, and not one document that is packed as a zip."""
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist() if data.startswith(b"PK") else None
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False
    marks = {"[Content_Types].xml", "mimetype", "META-INF/container.xml", "word/document.xml"}
    return names is not None and marks.isdisjoint(names)


def extract_archive(
    data: bytes, name: str, *, encoding: str = "", user: UUID | None = None
) -> Iterator[Document | Unreadable]:
    """Each document of a zip, or why it cannot be read."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = [
        (path, member) for path, member in _paths(archive) if not path.endswith("/") and not _LITTER.search(path)
    ]
    try:
        check_unpacked([member for _, member in members])
        if not 0 < len(members) <= limits.BATCH_SOURCES:
            raise Unreadable(f"It holds {len(members):,} files, and a zip may hold 1 to {limits.BATCH_SOURCES:,}.")
    except Unreadable as error:
        raise Unreadable(f"Cannot read “{name}”. {error}") from error
    by_path = {path.lower(): member for path, member in members if path.lower().endswith(".css")}

    def sheet(path: str) -> bytes | None:
        return _unpacked(archive, by_path[path.lower()], path) if path.lower() in by_path else None

    for path, member in members:
        stop_if_abandoned()
        try:
            content = _unpacked(archive, member, path)
            if is_secret(path, scannable(content)):
                raise Unreadable(f"Left out “{path}”. It looks like a secret.")
            yield extract(content, path, encoding=encoding, user=user, sheets=sheet)
        except Unreadable as error:
            yield error


def check_size(size: int) -> None:
    if size > limits.SOURCE_BYTES:
        raise Unreadable(f"It is larger than the limit of {limits.SOURCE_BYTES // limits.MEGABYTE} MB.")


def _paths(archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    try:
        names, _ = names_in(archive.infolist())
    except ValueError:
        # A name is only a title here, and no reason to refuse its document.
        names = archive.namelist()
    return [(clean(name).replace("\\", "/"), member) for name, member in zip(names, archive.infolist(), strict=True)]


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str) -> bytes:
    try:
        check_size(member.file_size)
        if member.flag_bits & 1:
            raise Unreadable(ENCRYPTED)
        # These unpack without a bound on memory, whatever size they state.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("It is packed by an unusual method. Zip it again with Deflate.")
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except Unreadable as error:
        raise Unreadable(f"Cannot read “{path}”. {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise Unreadable(f"Cannot read “{path}”. Its part of the zip is corrupt.") from error


def _read_binary(data: bytes, claimed: str, user: UUID | None) -> Document | None:
    if not data:
        raise Unreadable("It is empty.")
    if data.startswith(_OFFICE_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(ENCRYPTED)
        raise Unreadable("It is in an old Office format. Save it as DOCX, XLSX, PPTX or PDF.")
    if data.startswith(b"{\\rtf"):
        raise Unreadable("It is in Rich Text Format. Save it as DOCX or PDF.")
    if data.startswith(b"PK\x03\x04"):
        return read_isolated("package", data, user)
    if _PICTURE.match(data):
        if not has_ocr():
            raise Unreadable("It is a picture, which is binary data. To read its text, install Loopwright's ocr extra.")
        return replace(read_isolated("picture", data, user), format="image")
    if data.startswith(b"%PDF-") or claimed == "pdf":
        return read_isolated("pdf", data, user)
    if claimed in _PACKAGES:
        raise Unreadable(f"It is corrupt, or not in the {claimed.upper()} format.")
    return None


def _read_text(
    data: bytes, claimed: str, encoding: str, charset: str, user: UUID | None, styled: Callable[[str], str]
) -> Document:
    is_page = claimed == "html" or _HTML_START.match(data[:4096].decode("latin-1"))
    decoded = to_text(data, stated=encoding, declared=charset or (declared_charset(data) if is_page else ""))
    text, encoding = decoded
    lost = 0 if "\ufffd".encode() in data else text.count("\ufffd")
    text = with_plain_lines(text)
    if is_page or _HTML_START.match(text):
        text = styled(text)
        is_small = len(text) < ISOLATE_HTML_CHARACTERS
        document = read_html(text) if is_small else read_isolated("html", text.encode(), user)
    elif claimed == "csv":
        document = read_csv(text)
    elif claimed == "subtitles" or (claimed == "text" and has_cues(text)):
        document = read_subtitles(text)
    else:
        document = Document(text, claimed, sections=headings(text, is_markdown=claimed == "markdown"))
    warning = f"{lost:,} of its characters could not be read as {encoding}, and stand as “\ufffd”."
    warnings = [warning] if lost else []
    if isinstance(decoded, Guessed):
        warnings.append(f"It was read as {encoding}, by a guess. If letters look wrong, add it again saved as UTF-8.")
    return replace(document, encoding=encoding, warnings=warnings + document.warnings)
