"""Where rows come from: a batch's sources, or what a person gives."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from engine.errors import BadInput, TooLarge
from engine.text.tidy import one_line
from knowledge.models import Source
from tables import limits
from tables.columns import Columns, folded
from tables.lines import AT_ONCE
from tables.models import Row, Table
from tables.values import as_text


def rows_for(sources: QuerySet[Source]) -> list[Row]:
    fields = sources.order_by("id").values_list("id", "lineage", "title", "characters")
    return [Row(source_id=pk, lineage=lineage, title=title, characters=size) for pk, lineage, title, size in fields]


def rows_from(table: Table, given: Sequence[Mapping[str, Any]]) -> list[Row]:
    """Their fields join the table's inputs."""
    names = {folded(name): name for name in table.inputs}
    spelt: dict[str, str] = {}
    for name in dict.fromkeys(name for fields in given for name in fields):
        if not 0 < len(name.strip()) <= limits.NAME_CHARACTERS:
            raise BadInput(f"A field's name has 1 to {limits.NAME_CHARACTERS} characters.", field="rows")
        spelt[name] = names.setdefault(folded(name), " ".join(name.split()))
    if len(names) > limits.INPUTS:
        raise TooLarge(f"The rows have {len(names):,} fields, and a table takes {limits.INPUTS}.")
    table.inputs = list(names.values())
    table.columns = Columns(table.definition, table.inputs)
    rows = []
    for place, fields in enumerate(given):
        rows.append(row := Row(given={spelt[name]: value for name, value in fields.items()}))
        if len(row.given) < len(fields) or not fields:
            raise BadInput(f"Row {place + 1} has no fields, or has one twice.", field=f"rows.{place}")
        describe(row, table.inputs, f"rows.{place}")
    return rows


def describe(row: Row, inputs: Sequence[str], field: str) -> None:
    """A given row is called by its first value."""
    texts = [checked_text(row.given.get(name), f"{field}.{name}") for name in inputs]
    row.title = one_line(next((text for text in texts if text.strip()), "(empty)"), 200)
    row.characters = len(json.dumps(row.given, ensure_ascii=False))


def checked_text(value: Any, field: str) -> str:
    try:
        text = as_text(value)
    except ValueError:
        raise BadInput("This number is too large. Give it as text.", field=field) from None
    if len(text) > limits.VALUE_CHARACTERS:
        raise BadInput(f"A value has at most {limits.VALUE_CHARACTERS:,} characters.", field=field)
    return text


def append(table: Table, rows: list[Row]) -> None:
    """Under the run's lock."""
    if (count := table.rows.count() + len(rows)) > limits.ROWS:
        raise TooLarge(f"That makes {count:,} rows, and a table holds {limits.ROWS:,}.")
    for row in rows:
        table.last_row += 1
        row.table, row.number, row.due = table, table.last_row, table.run.commands
    Row.objects.bulk_create(rows, AT_ONCE)
    table.save()
