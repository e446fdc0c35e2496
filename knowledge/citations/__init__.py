"""Citations that cannot be invented: a model sees numbered sentences, and only those numbers become quotes."""

from knowledge.citations.evidence import HOW_TO_CITE, Evidence, Listing
from knowledge.citations.marks import cite, mark, unmarked
from knowledge.citations.references import with_references
from knowledge.citations.text import Cited, Quote, escape_markdown

__all__ = [
    "HOW_TO_CITE",
    "Cited",
    "Evidence",
    "Listing",
    "Quote",
    "cite",
    "escape_markdown",
    "mark",
    "unmarked",
    "with_references",
]
