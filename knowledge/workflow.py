"""The engine loads this module, and with it the workflow of answers and the chores."""

from knowledge.answers import workflow
from knowledge.search import embedding, indexing, kept

__all__ = ["embedding", "indexing", "kept", "workflow"]
