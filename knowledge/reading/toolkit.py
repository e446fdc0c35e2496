"""The tools that every job offers a model for its documents."""

from collections.abc import Callable, Collection, Sequence

from knowledge.queries.database import Table
from knowledge.reading.reading import Reading
from knowledge.reading.shelf import Shelf
from knowledge.reading.sql import SqlTool
from knowledge.reading.tools import SEARCH, DocumentTool, ReadTool, SearchTool

DOCUMENT_TOOLS: dict[str, type[DocumentTool]] = {
    tool.declaration.name: tool for tool in (SearchTool, ReadTool, SqlTool)
}


def document_tools(
    reading: Reading | None,
    shelf: Shelf | None,
    names: Collection[str] = (SEARCH.name,),
    *,
    is_public: bool = False,
    own_tables: Callable[[], Sequence[Table]] | None = None,
) -> list[DocumentTool]:
    """Those that are named. `search` brings each of the others that is of use for this shelf."""
    brings_others = shelf is not None and SEARCH.name in names
    given = reading, shelf, is_public
    tools = [SearchTool(*given), ReadTool(*given), SqlTool(*given, own=own_tables)]
    return [tool for tool in tools if tool.declaration.name in names or (brings_others and tool.is_of_use())]
