"""The questions of a step that is for each source. The table that asks them says which are well formed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from engine.errors import BadInput
from engine.workflow import WORKFLOWS
from research import limits

TABLE = "table"  # The kind of run.
TYPES = ("text", "number", "boolean", "date", "choice")

Columns = list[dict[str, Any]]


def checked_columns(given: Iterable[Mapping[str, Any]], depends_on: Sequence[int] = ()) -> Columns:
    """As they are stored, each with all its fields."""
    columns = [
        {
            "name": " ".join(column["name"].split()),
            "ask": " ".join(column["ask"].split()),
            "type": column.get("type") or ("choice" if column.get("choices") else "text"),
            "choices": list(dict.fromkeys(column.get("choices") or ())),
        }
        for column in given
    ]
    if not columns:
        return []
    if len(columns) > limits.COLUMNS:
        raise BadInput(f"A step can have up to {limits.COLUMNS} columns.", field="columns")
    if depends_on:
        raise BadInput("A step with columns reads only the sources, so it depends on no other.", field="depends_on")
    WORKFLOWS[TABLE].check({"columns": columns})
    return columns
