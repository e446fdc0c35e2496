"""The tools that every job offers a model for its documents."""

from collections.abc import Collection

from knowledge.reading.reading import Reading
from knowledge.reading.shelf import Shelf
from knowledge.reading.sql import SqlTool
from knowledge.reading.tools import SEARCH, DocumentTool, ReadTool, SearchTool

_TOOLS: list[type[DocumentTool]] = [SearchTool, ReadTool, SqlTool]
DOCUMENT_TOOLS = {tool.declaration.name: tool for tool in _TOOLS}


def document_tools(
    reading: Reading | None, shelf: Shelf | None, names: Collection[str] = (SEARCH.name,), *, is_public: bool = False
) -> list[DocumentTool]:
    """Those that are named. `search` brings each of the others that is of use for this shelf."""
    brings_others = shelf is not None and SEARCH.name in names
    tools = (tool(reading, shelf, is_public) for tool in _TOOLS)
    return [tool for tool in tools if tool.declaration.name in names or (brings_others and tool.is_of_use())]
