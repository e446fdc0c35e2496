"""What reading a source gives, and how it fails."""

from dataclasses import dataclass, field

from knowledge.passages import Section

ENCRYPTED = "It is encrypted. Save a copy without the password."


class Unreadable(Exception):
    """A source cannot be used. The message names the cause."""


class NeedsOcr(Exception):
    """A PDF has a scanned page, and is to be read again under the limits of OCR."""


@dataclass(frozen=True)
class Document:
    text: str
    format: str
    title: str = ""
    page_starts: list[int] = field(default_factory=list)  # The offset of each page or slide.
    url: str = ""
    encoding: str = ""  # How a text file's bytes were read. Empty for other formats.
    warnings: list[str] = field(default_factory=list)  # What the reader had to leave out, in sentences.
    sections: list[Section] = field(default_factory=list)  # In the order of the text.
    original: bytes = field(default=b"", repr=False)  # The file that was read. Empty for pasted text.
    media_type: str = ""  # Of the original, by what it holds.
    filename: str = ""  # Of the original, with no folder.
