"""What a model calls to compute."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine import llm
from engine.conversation import CallStatus, Told, Use
from engine.optional import is_installed, lacking
from engine.workflow import Work
from knowledge import limits
from knowledge.citations import Quote, unmarked
from knowledge.queries.database import Database, QueryFailed, Table
from knowledge.reading.shelf import Found, Sentences
from knowledge.reading.tools import RESULT_TOKENS, DocumentTool

DESCRIPTION_TOKENS = 1_600
_FRAME_TOKENS = 80  # For what stands around a result.


def _parameters(description: str) -> dict[str, object]:
    query = {"type": "string", "minLength": 1, "maxLength": limits.QUERY_CHARACTERS, "description": description}
    return {"type": "object", "properties": {"query": query}, "required": ["query"]}


SQL = llm.Tool(
    "sql",
    "Run one SELECT, in DuckDB's SQL, over all rows of the sheets. Use it for every sum, count, average, ranking or "
    "difference, and never work one out yourself. It gives the result with a mark that you can cite. Have the query "
    "give the very figures that you will state. rowid is a row's place in its table, from 0.",
    _parameters("The query."),
)


@dataclass
class SqlTool(DocumentTool):
    own: Callable[[], Sequence[Table]] | None = None  # Gives the tables that the run made itself. Called in a thread.

    declaration = SQL

    def is_of_use(self) -> bool:
        assert self.shelf
        return (self.own is not None or self.shelf.has_sheets) and is_installed("duckdb")

    def declared(self) -> llm.Tool:
        """The tables go with the parameter, since some servers limit the length of a tool's own description."""
        if not (self.shelf and self.shelf.is_open()):
            return SQL
        tables = unmarked(self._database().describe(DESCRIPTION_TOKENS)) or "There are no tables."
        return replace(SQL, parameters=_parameters(f"The query.\n\n{tables}"))

    def start(self, use: Use) -> Work:
        return Work(partial(self._query, use.arguments["query"].strip(), min(RESULT_TOKENS, use.room) - _FRAME_TOKENS))

    def told(self, use: Use, value: Quote | QueryFailed) -> Told:
        assert self.reading and self.shelf
        if isinstance(value, QueryFailed):
            whole = unmarked(f"{value} {value.detail}".strip())
            return (
                Told(whole, CallStatus.FAILED) if self.is_public else Told(str(value), CallStatus.FAILED, parts=[whole])
            )
        found = Found(str(self.shelf.batch_id), [Sentences([value])])
        told = self.reading.told(found, use.room, is_public=self.is_public)
        return replace(told, text="The query gave its result.") if told.parts else told

    def _database(self) -> Database:
        assert self.shelf
        return Database(self.shelf.owner_id, self.shelf.sources(), self.own() if self.own else ())

    def _query(self, query: str, tokens: int) -> Quote | QueryFailed:
        try:
            return self._database().query(query, tokens) if is_installed("duckdb") else QueryFailed(lacking("duckdb"))
        except QueryFailed as error:
            return error
