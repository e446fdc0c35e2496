"""Runs one SELECT. It runs in a process of its own, whose database can reach no file and no network."""

import json
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import duckdb

from knowledge import limits
from knowledge.queries.tables import TypedColumn, quoted

CELL_CHARACTERS = 500
_MAKES_ROWS = ("range", "generate_series", "unnest")
_SETTINGS: dict[str, Any] = {
    "threads": 1,
    "memory_limit": f"{limits.SQL_MEMORY_BYTES}B",
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


class File(NamedTuple):
    table: str
    path: str
    columns: list[TypedColumn]


class _Refused(Exception):
    pass


def answer_as_json(query: str, files: Sequence[File], seconds: float) -> str:
    """The `tables` that it read, with `names` and `rows`. Or why it was `refused`, or the database's `error`."""
    database = duckdb.connect(config=_SETTINGS)
    timer = threading.Timer(seconds, database.interrupt)
    try:
        read = _tables_read(database, query, {file.table for file in files})
        for file in files:
            if file.table in read:
                _load(database, file)
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        timer.start()
        result = database.sql(query)
        as_text = result.limit(limits.SQL_ROWS + 1).project(f"left(COLUMNS(*)::VARCHAR, {CELL_CHARACTERS + 1})")
        rows = [[_shown(cell) for cell in row] for row in as_text.fetchall()]
        return json.dumps({"tables": read, "names": result.columns, "rows": rows})
    except _Refused as error:
        return json.dumps({"refused": str(error)})
    except duckdb.InterruptException:
        return json.dumps({"refused": f"It ran longer than the limit of {seconds:g} seconds."})
    except (duckdb.OutOfMemoryException, MemoryError):
        megabytes = limits.SQL_MEMORY_BYTES // limits.MEGABYTE
        return json.dumps({"refused": f"It needs more than the limit of {megabytes:,} MB of memory."})
    except duckdb.Error as error:
        return json.dumps({"error": str(error)[:1000]})
    finally:
        timer.cancel()


def _tables_read(database: duckdb.DuckDBPyConnection, query: str, offered: set[str]) -> list[str]:
    """The settings are what keeps a query in. This names the cause, and finds the sources to cite."""
    statements = database.extract_statements(query)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        hint = " A PIVOT counts as one only if it lists its values with IN." if "pivot" in query.lower() else ""
        raise _Refused(f"Only one SELECT is allowed: a query cannot write or change anything.{hint}")
    ((tree,),) = database.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    nodes = list(_nodes(json.loads(tree)))
    own = {entry["key"].lower() for node in nodes for entry in node.get("cte_map", {}).get("map", ())}
    for node in nodes:
        if node.get("type") == "TABLE_FUNCTION" and (name := node["function"]["function_name"]) not in _MAKES_ROWS:
            raise _Refused(f"A query reads only the listed tables, and no file or address, so it cannot call {name}.")
    named = dict.fromkeys(node["table_name"].lower() for node in nodes if node.get("type") == "BASE_TABLE")
    if unknown := [name for name in named if name not in offered | own]:
        raise _Refused(f"There is no table {quoted(unknown[0])}. A query reads only the listed tables, and no file.")
    if not (read := [name for name in named if name in offered]):
        raise _Refused("It reads none of the listed tables, so its result would be no evidence.")
    return read


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


def _load(database: duckdb.DuckDBPyConnection, file: File) -> None:
    options = "header = false, auto_detect = false, delim = ',', quote = '\"', escape = '\"', new_line = '\\n'"
    columns = {column.name: column.type for column in file.columns}
    database.execute(
        f"CREATE TABLE {quoted(file.table)} AS FROM read_csv(?, columns = ?, {options})", [file.path, columns]
    )


def _shown(cell: str | None) -> str:
    return f"{cell[:CELL_CHARACTERS]}…" if cell and len(cell) > CELL_CHARACTERS else cell or ""
