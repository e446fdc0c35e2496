from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from engine.actions import new_run
from engine.budget import Budget
from engine.errors import BadInput
from engine.models import Run
from knowledge.access import BATCHES
from knowledge.actions import lock_batch
from tables.actions.definition import define
from tables.actions.rows import append, rows_for, rows_from
from tables.lines import in_pages, lines_of, settle_rows, write
from tables.models import KIND, Cell, Row, Table
from web.access import Verb
from web.models import User

Fields = Sequence[Mapping[str, Any]]


def start_table(
    *,
    user: User,
    columns: Fields,
    name: str | None = None,
    batch_id: UUID | None = None,
    rows: Fields | None = None,
    pilot: int | None = None,
    model: str | None = None,
    budget: Budget | None = None,
) -> Table:
    if (batch_id is None) == (rows is None):
        raise BadInput("Give the table a batch_id, whose sources are its rows, or else rows.", field="batch_id")
    default = BATCHES.find(user, batch_id, Verb.VIEW).name if batch_id else "Table"
    with new_run(user=user, kind=KIND, title=name or default, model=model, budget=budget) as run:
        table = Table(run=run, batch_id=batch_id, pilot=pilot or None)
        _begin(table, columns, rows_for(lock_batch(batch_id).sources) if batch_id else rows_from(table, rows or []))
    return table


def start_as_child(
    run: Run,
    *,
    columns: Fields,
    batch_id: UUID | str,
    source_ids: Sequence[UUID | str] | None = None,
    after: UUID | str | None = None,
) -> None:
    """`after` is an earlier table of the same parent. Its cells are taken wherever source and question are the same."""
    if not BATCHES.visible_to(run.owner_id).filter(pk=batch_id).exists():
        raise BadInput("The batch was deleted, or is no longer shared with this run's owner.", field="batch_id")
    batch = lock_batch(UUID(str(batch_id)))
    table = Table(run=run, batch=batch)
    _begin(table, columns, rows_for(batch.sources if source_ids is None else batch.versions.filter(id__in=source_ids)))
    if earlier := after and Table.objects.filter(run=UUID(str(after)), run__parent=run.parent_id).first():
        _take_cells(table, earlier)


def _begin(table: Table, columns: Fields, rows: list[Row]) -> None:
    if not rows:
        empty = "This batch has no sources." if table.batch_id else "There are no rows."
        raise BadInput(f"{empty} Add some first.", field="batch_id" if table.batch_id else "rows")
    define(table, columns)
    table.save(force_insert=True)
    append(table, rows)


def _take_cells(table: Table, earlier: Table) -> None:
    for page in in_pages(table.rows.all()):
        cells = earlier.cells.filter(row__source_id__in=[row.source_id for row in page], pinned=False)
        known = {cell.basis: cell for cell in cells.exclude(outcome=Cell.Outcome.FAILED)}
        lines = lines_of(table, page)
        for line in lines:
            for column in table.columns.in_order:
                if cell := known.get(line.basis(column)):
                    line.put(column, cell.value, citations=cell.citations, cost=0)
        write(lines)
    settle_rows(table, table.rows.all(), table.columns.listed)
