"""A table as people read it: rows in some order, progress, and two columns side by side."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import Aggregate, Avg, Count, OuterRef, Q, Subquery, Sum, TextField

from engine.text import accents
from tables.columns import TITLE, Column, folded
from tables.models import SETTLED, STATUSES, Cell, Row, Table
from tables.values import TRUTHS, as_number, as_text

_PENDING: dict[str, Any] = {"status": "pending", "value": None, "citations": [], "pinned": False} | dict.fromkeys(
    ("author_name", "error", "cost", "duration_ms", "log_id", "session_id")
)


def shown_columns(table: Table) -> list[dict[str, Any]]:
    """They can be sent back as they are."""
    return [{name: value or None for name, value in column.items()} for column in table.definition]


def shown_rows(table: Table, numbers: Collection[int]) -> list[dict[str, Any]]:
    """In the order given."""
    rows = {row["id"]: row for row in show(table, table.rows.filter(number__in=numbers))}
    return [rows[number] for number in numbers if number in rows]


def show(table: Table, rows: Iterable[Row]) -> list[dict[str, Any]]:
    shown: dict[int, dict[str, Any]] = {}
    names = {column.id: column.name for column in table.columns}
    for row in rows:
        cells = {name: _given(row.given.get(name)) for name in table.inputs} | dict.fromkeys(names.values(), _PENDING)
        source_id = row.source_id and str(row.source_id)
        shown[row.id] = {"id": row.number, "title": row.title, "source_id": source_id, "cells": cells}
    # As plain values: making a model of each took most of an export's time.
    stored = Cell.objects.filter(row__in=list(shown), column__in=list(names)).values(
        *("row", "column", "outcome", "stale", "value", "citations", "pinned", "author__username"),
        *("error", "cost", "duration_ms", "log_id", "session_id"),
    )
    for cell in stored:
        shown[cell["row"]]["cells"][names[cell["column"]]] = {
            "status": "stale" if cell["stale"] else cell["outcome"],
            "value": cell["value"],
            "citations": cell["citations"],
            "pinned": cell["pinned"],
            "author_name": cell["author__username"],
            "error": cell["error"] or None,
            "cost": cell["cost"],
            "duration_ms": None if cell["pinned"] else cell["duration_ms"],
            "log_id": cell["log_id"] and str(cell["log_id"]),
            "session_id": cell["session_id"] and str(cell["session_id"]),
        }
    return list(shown.values())


def _given(value: Any) -> dict[str, Any]:
    return _PENDING | {"status": "absent" if value in (None, "") else "found", "value": value}


def progress(table: Table) -> dict[str, Any]:
    """How many cells have each status, in all and by column. It reads only indexes."""
    rows = table.rows.count()
    counts = {column.id: dict.fromkeys(STATUSES, 0) | {"pending": rows} for column in table.columns}
    groups = table.cells.filter(column__in=counts).values_list("column", "outcome", "stale").annotate(Count("row"))
    for column_id, outcome, stale, count in groups:
        counts[column_id]["stale" if stale else outcome] += count
        counts[column_id]["pending"] -= count
    return {
        "rows": rows,
        "rows_left": table.rows.exclude(due=None).count(),
        "cells": {status: sum(each[status] for each in counts.values()) for status in STATUSES},
        "columns": {column.name: counts[column.id] for column in table.columns},
    }


def select_rows(
    table: Table,
    *,
    sort: str = "",
    descending: bool = False,
    q: str = "",
    column: str = "",
    status: str = "",
    value: str | None = None,
    differ: str = "",
) -> list[int]:
    """The numbers of the rows that match, in order. `column` says where `q`, `status` and `value` are looked for.

    Values are compared here, since the two databases would order and fold them differently.
    """
    titles = dict(table.rows.order_by("number").values_list("number", "title"))
    numbers = list(titles)
    everywhere: list[Column | str] = [*table.inputs, *table.columns]
    places = [table.columns.find(column, "column")] if column else everywhere
    kept: list[Collection[int]] = []
    if status:
        kept.append(_with_status(table, titles.keys(), [each for each in places if isinstance(each, Column)], status))
    if value is not None:
        kept.append({number for number, each in _values(table, places) if folded(as_text(each)) == folded(value)})
    if words := accents.folded(q).split():
        kept.append(_with_words(table, places, words, {} if column else titles))
    if differ:
        kept.append({number for number, is_same in _agreement(table, column, differ).items() if not is_same})
    numbers = [number for number in numbers if all(number in each for each in kept)]
    if not sort:
        return numbers[::-1] if descending else numbers
    is_title = folded(sort) == TITLE and not table.columns.has(sort)
    values = titles if is_title else dict(_values(table, [table.columns.find(sort, "sort")]))
    filled = {number: _order(values[number]) for number in numbers if values.get(number) not in (None, "")}
    return [*sorted(filled, key=filled.__getitem__, reverse=descending), *(n for n in numbers if n not in filled)]


def _order(value: Any) -> tuple[bool, float, str]:
    """Numbers first, also where a CSV file gave them as text."""
    number = value if isinstance(value, int | float) else as_number(as_text(value))
    return (True, 0, as_text(value).casefold()) if number is None else (False, number, "")


class _Listed(Aggregate):
    """JSON values, with commas between them."""

    function = "STRING_AGG"
    template = "%(function)s(CAST(%(expressions)s AS TEXT), ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, function="GROUP_CONCAT", **context)


def _values_by_row(table: Table, places: list[Column | str]) -> Iterator[tuple[int, list[Any]]]:
    """A row's cells come as one text, since fetching each alone takes several times as long."""
    inputs = [each for each in places if isinstance(each, str)]
    ids = [each.id for each in places if isinstance(each, Column)]
    cells = Cell.objects.filter(row=OuterRef("pk"), column__in=ids, outcome=Cell.Outcome.FOUND)
    listed = Subquery(cells.values("row").annotate(listed=_Listed("value")).values("listed"))
    for number, given, found in table.rows.values_list("number", "given", listed).iterator():
        yield number, [given.get(name) for name in inputs] + json.loads(f"[{found or ''}]")


def _values(table: Table, places: list[Column | str]) -> Iterator[tuple[int, Any]]:
    return ((number, value) for number, values in _values_by_row(table, places) for value in values)


def _with_words(table: Table, places: list[Column | str], words: list[str], titles: dict[int, str]) -> set[int]:
    found = set()
    for number, values in _values_by_row(table, places):
        text = accents.folded("\n".join([titles.get(number, ""), *map(as_text, values)]))
        if all(word in text for word in words):
            found.add(number)
    return found


def _with_status(table: Table, numbers: Iterable[int], columns: list[Column], status: str) -> set[int]:
    cells = table.cells.filter(column__in=[column.id for column in columns])
    if status == "pending":
        full = cells.values("row__number").annotate(count=Count("column")).filter(count=len(columns))
        return set(numbers) - set(full.values_list("row__number", flat=True))
    special = {"stale": Q(stale=True), "pinned": Q(pinned=True)}
    return set(cells.filter(special.get(status, Q(outcome=status, stale=False))).values_list("row__number", flat=True))


def _answers(table: Table, place: Column | str) -> dict[int, Any]:
    """Of the rows in which it is known."""
    if isinstance(place, str):
        return dict(_values(table, [place]))
    cells = table.cells.filter(SETTLED, column=place.id).exclude(outcome=Cell.Outcome.FAILED)
    return dict(cells.values_list("row__number", "value"))


def _agreement(table: Table, a: str, b: str) -> dict[int, bool]:
    first, second = (_answers(table, table.columns.find(name, field)) for name, field in ((a, "column"), (b, "differ")))
    return {number: _plain(value) == _plain(second[number]) for number, value in first.items() if number in second}


def _plain(value: Any) -> Any:
    if isinstance(value, dict | list):
        return value
    text = folded(as_text(value))
    return TRUTHS.get(text, text) if (number := as_number(text)) is None else f"{number}"


def compare(table: Table, a: str, b: str) -> dict[str, Any]:
    """Case and spacing aside. A row counts once both of its cells are found or absent. One may be an input."""
    agreement, sides = _agreement(table, a, b), []
    for place in (table.columns.find(a, "a"), table.columns.find(b, "b")):
        made = table.cells.filter(column=place.id if isinstance(place, Column) else 0, pinned=False, stale=False)
        failed = Count("id", filter=Q(outcome=Cell.Outcome.FAILED))
        sums = made.aggregate(cells=Count("id"), failed=failed, cost=Sum("cost"), mean_duration_ms=Avg("duration_ms"))
        sides.append({"name": place.name if isinstance(place, Column) else place} | sums)
    differing = sorted(number for number, is_same in agreement.items() if not is_same)
    return {"compared": len(agreement), "agreed": len(agreement) - len(differing), "rows": differing, "columns": sides}
