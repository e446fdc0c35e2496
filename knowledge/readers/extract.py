"""Picks the reader for a file by what it holds, then by what it is called."""

import io
import re
import zipfile
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from engine.text.clean import clean
from engine.text.decoding import NotText, decode
from knowledge import limits
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.html import declared_charset, read_html
from knowledge.readers.isolated import read_isolated
from knowledge.readers.subtitles import has_cues, read_subtitles
from knowledge.readers.tables import read_csv

# Starting a process costs more than reading an ordinary page does.
ISOLATE_HTML_CHARACTERS = 500_000

_BY_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    ".pdf": "pdf",
    ".docx": "docx",
}
_BY_MEDIA_TYPE = {"text/html": "html", "application/xhtml+xml": "html", "text/csv": "csv", "application/pdf": "pdf"}
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!doctype html|<html)", re.IGNORECASE)
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"


def extract(
    data: bytes, name: str, *, encoding: str = "", user: Hashable = None, media_type: str = "", charset: str = ""
) -> Document:
    """Read a file, or raise Unreadable with its name and the cause."""
    try:
        check_size(len(data))
        claimed = _BY_MEDIA_TYPE.get(media_type) or _BY_SUFFIX.get(PurePosixPath(name.strip().lower()).suffix, "text")
        document = _read(data, claimed, encoding or charset)
        if not document.text.strip():
            raise Unreadable("It holds no text.")
        if len(document.text) > limits.SOURCE_CHARACTERS:
            raise Unreadable(f"Its text is longer than the limit of {limits.SOURCE_CHARACTERS:,} characters.")
    except (Unreadable, NotText) as error:
        raise Unreadable(f"Cannot read “{name}”. {error}") from error
    title = " ".join(clean(document.title).split()) or name
    return replace(
        document,
        text=clean(document.text),
        title=title[: limits.TITLE_CHARACTERS],
        original=data,
        media_type="application/pdf" if document.format == "pdf" else "application/octet-stream",
        filename=PurePosixPath(name).name,
    )


def is_archive(data: bytes) -> bool:
    """Whether it is a zip of documents, and not one document that is packed as a zip."""
    if not data.startswith(b"PK") or not zipfile.is_zipfile(io.BytesIO(data)):
        return False
    return not {"[Content_Types].xml", "mimetype"} & set(zipfile.ZipFile(io.BytesIO(data)).namelist())


def extract_archive(
    data: bytes, name: str, *, encoding: str = "", user: Hashable = None
) -> Iterator[Document | Unreadable]:
    """Each document of a zip, or why it cannot be read."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in archive.infolist():
        if not member.is_dir():
            try:
                check_size(member.file_size)
                yield extract(archive.read(member), member.filename, encoding=encoding, user=user)
            except Unreadable as error:
                yield error


def check_size(size: int) -> None:
    if size > limits.SOURCE_BYTES:
        raise Unreadable(f"It is larger than the limit of {limits.SOURCE_BYTES // limits.MEGABYTE} MB.")


def _read(data: bytes, claimed: str, charset: str) -> Document:
    if not data:
        raise Unreadable("It is empty.")
    if data.startswith(_OFFICE_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("It is encrypted. Save a copy without the password.")
        raise Unreadable("It is in an old Office format. Save it as DOCX, PDF or CSV.")
    if data.startswith(b"{\\rtf"):
        raise Unreadable("It is in Rich Text Format. Save it as DOCX or PDF.")
    if data.startswith(b"PK\x03\x04"):
        return read_isolated("docx", data)
    if data.startswith(b"%PDF-") or claimed == "pdf":
        return read_isolated("pdf", data)
    if claimed == "docx":
        raise Unreadable("It is corrupt, or not a DOCX file.")

    text = clean(_decode(data, charset or (declared_charset(data) if claimed == "html" else "")))
    text = re.sub(r"\r{1,2}\n|\r", "\n", text) if "\r" in text else text
    if claimed == "html" or _HTML_START.match(text):
        return read_html(text) if len(text) < ISOLATE_HTML_CHARACTERS else read_isolated("html", text.encode())
    if claimed == "csv":
        return read_csv(text)
    if claimed == "subtitles" or (claimed == "text" and has_cues(text)):
        return read_subtitles(text)
    return Document(text, claimed)


def _decode(data: bytes, charset: str) -> str:
    """A declared charset counts only for text that is not Unicode: files get saved again without a new label."""
    try:
        decoded = decode(data)
    except NotText:
        # Some exports leave a stray NUL in good text.
        if data.count(0) > 1 + len(data) // 10_000:
            raise
        decoded = decode(data := data.replace(b"\0", b" "))
    # Servers send a Western label by default, whatever the page holds.
    if decoded.encoding.startswith("utf") or charset.lower() in ("", "iso-8859-1", "latin1"):
        return decoded.text
    try:
        return data.decode(charset)
    except (LookupError, ValueError):
        return decoded.text
