"""A row with its cells, in memory. What is stale, and what can be asked, follows from each cell's basis alone."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import Count, Q, QuerySet

from tables.columns import Column, Columns
from tables.models import SETTLED, Cell, Row, Table
from tables.values import as_text

NOT_STATED = "(not stated)"
NAMES_A_FAILURE = "It names a column that failed in this row."
AT_ONCE = 500  # Rows in one query.
_WRITTEN = [field.name for field in Cell._meta.concrete_fields if field.name not in ("id", "table", "row", "column")]


class Line:
    def __init__(self, columns: Columns, row: Row) -> None:
        self.columns, self.row = columns, row
        self.cells: dict[int, Cell] = {}  # By their columns' ids.
        self.new: dict[int, Cell] = {}  # For `write` to store,
        self.flipped: dict[int, Cell] = {}  # and those of which only `stale` has changed.

    def text(self, column: Column) -> str:
        """Its question or topic for this row."""
        return self.columns.fill(column, self._in_words)

    def _in_words(self, named: Column | str | None) -> str:
        if not isinstance(named, Column):
            return self.row.title if named is None else as_text(self.row.given.get(named))
        cell = self.cells.get(named.id)
        return NOT_STATED if cell is None or cell.value is None else as_text(cell.value)

    def sees_row(self, column: Column) -> bool:
        """A question that names some fields of a given row sees no others, which may hold the expected answer."""
        return not column.flow_id and (bool(self.row.source_id) or column in self.columns.names_nothing)

    def given(self) -> str:
        return "\n".join(f"{name}: {self._in_words(name)}" for name in self.columns.inputs if name in self.row.given)

    def basis(self, column: Column) -> str:
        read = (self.row.source_id or self.given()) if self.sees_row(column) else ""
        lacks = self._names_a_failure(column)
        return hashlib.sha256(f"{column.manner}\0{read}\0{lacks}\0{self.text(column)}".encode()).hexdigest()[:16]

    def is_settled(self, column: Column) -> bool:
        return column.id in self.cells and self.cells[column.id].is_settled

    def _waits(self, column: Column) -> bool:
        return not all(map(self.is_settled, self.columns.needs[column]))

    def _names_a_failure(self, column: Column) -> bool:
        named = (self.cells.get(need.id) for need in self.columns.needs[column])
        return any(cell and cell.outcome == Cell.Outcome.FAILED for cell in named)

    def ready(self) -> list[Column]:
        """Those to ask now. There is one as long as any cell is not settled."""
        return [column for column in self.columns if not self.is_settled(column) and not self._waits(column)]

    def put(self, column: Column, value: Any = None, *, error: str = "", **fields: Any) -> None:
        """Call `settle` afterwards."""
        outcome = Cell.Outcome.FAILED if error else Cell.Outcome.ABSENT if value is None else Cell.Outcome.FOUND
        place = {"table_id": self.row.table_id, "row_id": self.row.id, "column": column.id}
        cell = Cell(**place, outcome=outcome.value, basis=self.basis(column), value=value, error=error, **fields)
        self.cells[column.id] = self.new[column.id] = cell

    def settle(self, columns: Iterable[Column] | None = None) -> None:
        """Mark what is stale. A cell that waited is current again, with no call, if what it names came out the same."""
        for column in self.columns.in_order if columns is None else columns:
            waits = self._waits(column)
            if cell := self.cells.get(column.id):
                stale = cell.basis != self.basis(column) or (waits and not cell.pinned)
                if stale != cell.stale:
                    cell.stale, self.flipped[column.id] = stale, cell
            if not waits and not self.is_settled(column) and self._names_a_failure(column):
                self.put(column, error=NAMES_A_FAILURE)


def lines_of(table: Table, rows: Iterable[Row], columns: Collection[Column] | None = None) -> list[Line]:
    """With only these columns' cells, if any are given."""
    by_id = {row.id: Line(table.columns, row) for row in rows}
    cells = Cell.objects.filter(row__in=list(by_id))
    cells = cells if columns is None else cells.filter(column__in=[column.id for column in columns])
    for cell in cells.only("row", "column", "outcome", "basis", "stale", "pinned", "value"):
        by_id[cell.row_id].cells[cell.column] = cell
    return list(by_id.values())


def in_pages(rows: QuerySet[Row]) -> Iterator[list[Row]]:
    """In order, and never all in memory."""
    after = 0
    while page := list(rows.filter(number__gt=after).order_by("number")[:AT_ONCE]):
        yield page
        after = page[-1].number


def write(lines: Collection[Line]) -> None:
    """Under the run's lock."""
    new = [cell for line in lines for cell in line.new.values()]
    Cell.objects.bulk_create(new, update_conflicts=True, unique_fields=["row", "column"], update_fields=_WRITTEN)
    flipped = [cell for line in lines for column, cell in line.flipped.items() if column not in line.new]
    for stale in (True, False):
        if ids := [cell.id for cell in flipped if cell.stale == stale]:
            Cell.objects.filter(id__in=ids).update(stale=stale)
    for line in lines:
        line.new, line.flipped = {}, {}


def unsettled_columns(table: Table) -> list[int]:
    """The ids of those that some row lacks. After most edits they are few, and the others' cells need not be read."""
    counts, rows = dict(table.cells.filter(SETTLED).values_list("column").annotate(Count("row"))), table.rows.count()
    return [column.id for column in table.columns if counts.get(column.id, 0) < rows]


def settle_rows(table: Table, rows: QuerySet[Row], changed: Collection[Column]) -> int:
    """Inside a command, after a change to these cells or to their bases. Gives how many rows it made due."""
    touched = table.columns.downstream(changed)
    needed = {*touched, *(need for column in touched for need in table.columns.needs[column])}
    for page in in_pages(rows) if touched else ():
        lines = lines_of(table, page, needed)
        for line in lines:
            line.settle(touched)
        write(lines)
    lacking = unsettled_columns(table)
    settled = table.cells.filter(SETTLED, column__in=lacking, row__in=rows.values("id")).values("row")
    counted = settled.annotate(count=Count("column")).filter(count=len(lacking))
    is_done = Q(id__in=counted.values("row")) if lacking else Q(id__isnull=False)
    rows.filter(is_done).exclude(due=None).update(due=None, progress={})
    return rows.filter(~is_done, due=None).update(due=table.run.commands)
