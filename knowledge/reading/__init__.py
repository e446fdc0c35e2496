"""How a job shows documents: a `Shelf` finds passages, and a `Reading` numbers, records and cites them."""

from knowledge.reading.reading import Reading
from knowledge.reading.shelf import Found, Shelf, room_of
from knowledge.reading.toolkit import DOCUMENT_TOOLS, document_tools
from knowledge.reading.tools import SEARCH, can_search

__all__ = ["DOCUMENT_TOOLS", "SEARCH", "Found", "Reading", "Shelf", "can_search", "document_tools", "room_of"]
