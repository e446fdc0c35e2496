"""Knowledge has no runs of its own. The engine loads this module, and with it the chores."""

from knowledge.search import embedding, indexing, kept

__all__ = ["embedding", "indexing", "kept"]
