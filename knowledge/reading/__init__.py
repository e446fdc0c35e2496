"""How a job shows documents: a `Shelf` finds passages, and a `Reading` numbers, records and cites them."""

from knowledge.reading.reading import Reading
from knowledge.reading.shelf import Found, Shelf
from knowledge.reading.tools import SEARCH, SearchTool, can_search

__all__ = ["SEARCH", "Found", "Reading", "SearchTool", "Shelf", "can_search"]
