"""The Python client of a Loopwright server, and the terminal commands. Imports no Django."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from loopwright.errors import ApiError, LoopwrightError, Unreachable

if TYPE_CHECKING:
    from loopwright.client import Client
    from loopwright.entries import FileEntry
    from loopwright.runs import Answer, Event, Gate, Generation, Plan, Research, Run, Session
    from loopwright.tables import Table

__all__ = [
    "Answer",
    "ApiError",
    "Client",
    "Event",
    "FileEntry",
    "Gate",
    "Generation",
    "LoopwrightError",
    "Plan",
    "Research",
    "Run",
    "Session",
    "Table",
    "Unreachable",
]
_HOMES = {"Client": "client", "FileEntry": "entries", "Table": "tables"}


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that `loopwright --help` and the server pay for no HTTP client."""
    if name not in __all__:
        raise AttributeError(f"module 'loopwright' has no attribute {name!r}")
    return getattr(import_module(f"loopwright.{_HOMES.get(name, 'runs')}"), name)
