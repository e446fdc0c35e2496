"""What reading a source gives, and how it fails."""

from dataclasses import dataclass, field


class Unreadable(Exception):
    """A source cannot be used. The message names the cause."""


@dataclass(frozen=True)
class Document:
    text: str
    format: str
    title: str = ""
    page_starts: list[int] = field(default_factory=list)  # The offset of each page, for formats that have pages.
    url: str = ""
