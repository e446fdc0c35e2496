"""The tables that one job may query, and a query's result as a quote."""

import json
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from engine.blobs import read_blobs
from engine.slow import Turns
from engine.slow.apart import call_apart, turn_at
from engine.text.clean import clean
from engine.text.tokens import clip, estimate_tokens
from knowledge import limits
from knowledge.citations import Quote
from knowledge.models import QueryTable, Source
from knowledge.queries.columns import Typed, typed_together
from knowledge.queries.stored import NoTables, tables_of
from knowledge.queries.tables import MAYBE_TOTAL, Shape, as_row, columns_of, distinct, quoted, slug, tabulate

FORMATS = ("csv", "xlsx")
DESCRIBED_FILES = 12
LOADING_SECONDS = 30

# Each may use its whole memory cap, so only a few run at once.
_queries = Turns(each=2, in_all=4)


class QueryFailed(Exception):
    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause)
        self.detail = detail  # For the model alone, since it may hold a cell or a column's name.


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    source_ids: Sequence[str]  # Those that its rows came from, and that a result cites. At least one.
    shape: Shape
    read: Callable[[], bytes]  # Its rows as CSV.

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        source_ids: Sequence[str],
        names: Sequence[str],
        rows: Sequence[Sequence[str]],
        kinds: Sequence[Typed] = (),
    ) -> "Table":
        """One that a run made itself. Without `kinds`, its cells are typed as a sheet's. An empty one is NULL."""
        columns = columns_of(rows, len(names))
        shape, text = tabulate(names, columns, kinds or typed_together(columns, ".")[0])
        return cls(slug(name), title, source_ids, shape, text.encode)

    def describe(self) -> str:
        return f"Table {quoted(self.name)}, from {self.title}, rows: {self.shape.rows:,}\n{self.shape.describe()}"


@dataclass
class Database:
    """All of its methods are slow."""

    user_id: UUID
    sources: QuerySet[Source]
    own: Sequence[Table] = ()

    def describe(self, tokens: int) -> str:
        """The first tables in full, and the rest by name."""
        tables, problems = self._open(list(self._files)[:DESCRIBED_FILES])
        blocks, named = list[str](), list(self._files)[DESCRIBED_FILES:]
        left = tokens * 3 // 4
        for table in tables:
            block = table.describe() if blocks else clip(table.describe(), left)
            if estimate_tokens(block) <= left or not blocks:
                blocks.append(block)
                left -= estimate_tokens(block)
            else:
                named.append(table.name)
        more = [f"More tables, whose columns DESCRIBE gives: {', '.join(map(quoted, named))}"] if named else []
        rest = clip("\n".join([*problems, *more]), tokens // 4)
        return "\n\n".join(filter(None, [*blocks, rest]))

    def query(self, query: str, tokens: int) -> Quote:
        """With as many of its rows as fit."""
        words = {word.partition("__")[0] for word in re.findall(r"\w+", query.lower())}
        tables, problems = self._open([name for name in self._files if name in words])
        answer = self._run(query, tables)
        if "refused" in answer:
            names = ", ".join(quoted(table.name) for table in tables if "__" in table.name)
            sheets = [f"A workbook has a table for each sheet: {names}."] if names else []
            raise QueryFailed(f"The query was refused. {answer['refused']}", " ".join([*problems, *sheets]))
        if "error" in answer:
            raise QueryFailed("The query has an error.", answer["error"])
        read = [table for name in answer["tables"] for table in tables if table.name == name]
        choices = [f"{table.name}: {table.shape.choice}" for table in read if table.shape.choice]
        # SELECT * and DESCRIBE show the column, and so hide no choice.
        if choices and MAYBE_TOTAL not in f"{query.lower()} {answer['names']} {answer['rows']}":
            raise QueryFailed("The query was refused. It may count a total beside its parts.", " ".join(choices))
        first, *others = dict.fromkeys(source_id for table in read for source_id in table.source_ids)
        title = ", ".join(dict.fromkeys(table.title for table in read))
        room = tokens - estimate_tokens(f"{title} {query}")
        result = _result(answer["names"], answer["rows"], _notes(query, read), room)
        return Quote(first, title, None, clean(result), 0, 0, query=query, joined=tuple(others))

    @cached_property
    def _files(self) -> dict[str, Source]:
        """By name. A new version keeps its place, so that no name moves to another file."""
        sheets = self.sources.filter(format__in=FORMATS).order_by("lineage")
        sources = list(sheets.only("title", "format", "encoding", "original"))
        stems = (slug(re.sub(r"(?i)\.(?:[ct]sv|xlsx)$", "", source.title)) for source in sources)
        return dict(zip(distinct(stems, taken=(table.name for table in self.own)), sources, strict=True))

    def _open(self, names: list[str]) -> tuple[list[Table], list[str]]:
        """The run's own tables and those of these files, and why any file has none."""
        tables, problems = list(self.own), []
        for name in names:
            source = self._files[name]
            try:
                tables += [_of_file(name, source, stored) for stored in tables_of(source, self.user_id)]
            except NoTables as error:
                problems.append(f"{source.title} cannot be queried. {error}")
        return tables, problems

    def _run(self, query: str, tables: list[Table]) -> dict[str, Any]:
        from knowledge.queries.running import File, answer_as_json  # DuckDB is optional.

        with turn_at(_queries, self.user_id), tempfile.TemporaryDirectory() as folder:
            files: list[File] = []
            for table in (table for table in tables if table.name in query.lower()):
                path = Path(folder, f"{len(files)}.csv")
                path.write_bytes(table.read())
                files.append(File(table.name, str(path), table.shape.columns))
            run = partial(answer_as_json, query, files, limits.SQL_SECONDS)
            answer = call_apart(run, limits.PARSE_MEMORY_BYTES, limits.SQL_SECONDS + LOADING_SECONDS)
        return json.loads(answer) if answer else {"refused": "It passed the limit on its time or on its memory."}


def _of_file(name: str, source: Source, stored: QueryTable) -> Table:
    def read() -> bytes:
        assert stored.rows_id
        if (rows := read_blobs([stored.rows_id]).get(stored.rows_id)) is None:
            raise QueryFailed("A sheet that the query reads was deleted.")
        return rows

    return Table(name + stored.suffix, source.title, [str(source.id)], Shape.from_json(stored.shape), read)


def _notes(query: str, tables: list[Table]) -> list[str]:
    """What a reader of the result must know."""
    columns = [column for table in tables for column in table.shape.columns]
    used = [column for column in columns if column.name.lower() in query.lower() or re.search(r"(?<!\()\*", query)]
    units = [f"{column.name} is in {column.unit}." for column in used if column.unit]
    notes = [f"{column.name}: {column.note}." for column in used if column.note]
    warnings = [
        f"{table.name}: {warning}"
        for table in tables
        for warning in [table.shape.maybe_totals, *table.shape.warnings]
        if warning
    ]
    return [*warnings, *units, *notes]


def _result(names: list[str], rows: list[list[str]], notes: list[str], tokens: int) -> str:
    """A line for each row, and after an empty line the notes."""
    noted = clip("\n".join(notes), max(tokens // 3, 1))
    lines = [as_row(names)]
    left = tokens - estimate_tokens(noted) - estimate_tokens(lines[0])
    for line in map(as_row, rows[: limits.SQL_ROWS]):
        if (left := left - estimate_tokens(line) - 1) < 0:
            break
        lines.append(line)
    if rows and len(lines) == 1:
        raise QueryFailed("The result's rows are too long to show. Select fewer columns.")
    state = "No rows." if not rows else "It has more rows than these." if len(lines) <= len(rows) else ""
    return "\n\n".join(filter(None, ["\n".join(lines), "\n".join(filter(None, [state, noted]))]))
