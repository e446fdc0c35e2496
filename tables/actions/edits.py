"""Changes to a table. Each gives what it then takes to fill the table, and with `dry_run` is rolled back."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.http import Http404

from engine.actions import command, take_edit
from engine.budget import require_price
from engine.errors import BadInput, Conflict
from engine.events import RunEvent, emit
from engine.models import BUSY
from engine.offered_models import find_model
from engine.revisions import lock_row
from knowledge.access import BATCHES
from knowledge.actions import lock_batch
from tables.access import TABLES
from tables.actions.definition import define
from tables.actions.rows import append, checked_text, describe, rows_for, rows_from
from tables.columns import Column
from tables.estimates import estimate
from tables.events import RowsChanged, TableChanged
from tables.lines import AT_ONCE, lines_of, settle_rows, write
from tables.models import Cell, Row, Table
from tables.values import form_of, typed
from web.access import Verb
from web.models import User

Preview = dict[str, Any]


@dataclass
class _Edit:
    table: Table
    has_work: bool = False  # It gave a model something new to do.
    event: RunEvent | None = None  # Unless any cell may have changed.
    preview: Preview = field(default_factory=lambda: {"added": 0, "replaced": 0, "removed": 0, "pins_lost": 0})


@contextmanager
def _editing(table: Table, user: User, dry_run: bool, revision: int | None = None) -> Iterator[_Edit]:
    TABLES.find(user, table.pk, Verb.EDIT)
    with transaction.atomic():
        with command(table.pk, user) as run:
            if run.parent_id:
                raise Conflict(f"This table is a part of the run {run.parent_id}. Change that one.")
            edit = _Edit(table := lock_row(table, revision))
            table.run = run
            yield edit
            table.rejected &= not edit.has_work
            table.save()
            emit(run, edit.event or TableChanged(table.revision))
            if edit.has_work or run.status in BUSY or run.parked or (run.open_gate and not edit.event):
                take_edit(run)
        edit.preview |= estimate(table)
        transaction.set_rollback(dry_run)


def set_columns(
    *, table: Table, user: User, columns: Sequence[Mapping[str, Any]], revision: int | None, dry_run: bool = False
) -> Preview:
    """A column that is left out goes, with its cells."""
    with _editing(table, user, dry_run, revision) as edit:
        table = edit.table
        before = {column.id: table.columns.meaning(column) for column in table.columns}
        define(table, columns)
        for model in filter(None, (find_model(table.run.model_for(column.model)) for column in table.columns)):
            require_price(table.run, model)
        gone = table.cells.filter(column__in=before.keys() - table.columns.by_id.keys())
        edit.preview["pins_lost"] = gone.filter(pinned=True).count()
        gone.delete()
        changed = [each for each in table.columns if table.columns.meaning(each) != before.get(each.id)]
        table.revision += 1
        settle_rows(table, table.rows.all(), changed)
        edit.has_work = table.rows.exclude(due=None).exists()
    return edit.preview


def edit_row(
    *,
    table: Table,
    user: User,
    number: int,
    cells: Mapping[str, Any] | None = None,
    unpin: Collection[str] = (),
    dry_run: bool = False,
) -> Preview:
    """Pins a person's values, where None says that there is none. A cell in `unpin` is asked again."""
    with _editing(table, user, dry_run) as edit:
        table, rows = edit.table, edit.table.rows.filter(number=number)
        columns = table.columns
        unpinned = [columns.computed(name, "unpin").id for name in unpin]
        table.cells.filter(row__in=rows, column__in=unpinned, pinned=True).delete()
        if not (lines := lines_of(table, rows)):
            raise Http404
        [line] = lines
        values = {columns.find(name, f"cells.{name}"): value for name, value in (cells or {}).items()}
        if given := {name: value for name, value in values.items() if isinstance(name, str)}:
            line.row.given |= given
            describe(line.row, table.inputs, "cells")
            line.row.save()
        for column in (column for column in columns.in_order if column in values):
            value, old = _persons(column, values[column]), line.cells.get(column.id)
            # Quotes stay with the value that they were given for.
            citations = old.citations if old and old.value == value else []
            line.put(column, value, pinned=True, author=user, citations=citations)
        write(lines)
        edit.has_work, edit.event = bool(settle_rows(table, rows, columns.listed)), RowsChanged([number])
    return edit.preview


def _persons(column: Column, value: Any) -> Any:
    if not checked_text(value, f"cells.{column.name}").strip():
        return None
    if (value := value if column.flow_id else typed(column, value)) is None:
        raise BadInput(f"“{column.name}” takes {form_of(column)}.", field=f"cells.{column.name}")
    return value


def rerun(
    *,
    table: Table,
    user: User,
    only_failed: bool = True,
    columns: Collection[str] | None = None,
    rows: Collection[int] | None = None,
    dry_run: bool = False,
) -> Preview:
    """Ask again for cells of these columns and rows, or of all. A pinned one stays."""
    with _editing(table, user, dry_run) as edit:
        table = edit.table
        chosen = table.columns.listed if columns is None else [table.columns.computed(n, "columns") for n in columns]
        among = table.rows.all() if rows is None else table.rows.filter(number__in=rows)
        cells = table.cells.filter(row__in=among, column__in=[column.id for column in chosen], pinned=False)
        cells = cells.filter(outcome=Cell.Outcome.FAILED) if only_failed else cells
        touched = table.rows.filter(number__in=list(cells.values_list("row__number", flat=True).distinct()))
        # A value is shown, as stale, until it is replaced.
        cells.update(basis="", stale=True)
        cells.filter(outcome=Cell.Outcome.FAILED).delete()
        settle_rows(table, touched, chosen)
        table.failures, edit.has_work = 0, touched.exclude(due=None).exists()
    return edit.preview


def refresh(*, table: Table, user: User, dry_run: bool = False) -> Preview:
    """Takes in the batch's new and replaced sources. The row of a deleted one goes, unless it has a pinned cell."""
    with _editing(table, user, dry_run) as edit:
        table = edit.table
        if not table.batch_id:
            raise Conflict("This table's rows were given, so it has no sources to take in.")
        if not BATCHES.visible_to(table.run.owner_id).filter(id=table.batch_id).exists():
            raise Conflict("This table's batch is no longer shared with its owner.")
        current = {row.lineage: row for row in rows_for(lock_batch(table.batch_id).sources)}
        replaced, gone = [], []
        for row in table.rows.only("table", "number", "lineage", "source_id"):
            if (now := current.pop(row.lineage, None)) is None:
                gone.append(row.number)
            elif now.source_id != row.source_id:
                row.source_id, row.title, row.characters = now.source_id, now.title, now.characters
                replaced.append(row)
        _, removed = table.rows.filter(number__in=gone).exclude(cells__pinned=True).delete()
        Row.objects.bulk_update(replaced, ["source_id", "title", "characters"], AT_ONCE)
        settle_rows(table, table.rows.filter(number__in=[row.number for row in replaced]), table.columns.listed)
        append(table, list(current.values()))
        edit.preview |= {"added": len(current), "replaced": len(replaced), "removed": removed.get(Row._meta.label, 0)}
        edit.has_work = bool(current or replaced)
    return edit.preview


def add_rows(*, table: Table, user: User, rows: Sequence[Mapping[str, Any]], dry_run: bool = False) -> Preview:
    with _editing(table, user, dry_run) as edit:
        if edit.table.batch_id:
            raise Conflict("This table's rows are a batch's sources. Add to the batch, and refresh the table.")
        inputs = edit.table.inputs
        append(edit.table, rows_from(edit.table, rows))
        if edit.table.inputs != inputs:  # A new field may be what some braces hold.
            settle_rows(edit.table, edit.table.rows.all(), edit.table.columns.listed)
        edit.preview["added"], edit.has_work = len(rows), bool(rows)
    return edit.preview


def delete_row(*, table: Table, user: User, number: int) -> None:
    """A source that stays in the batch gets a row again at the next refresh."""
    with _editing(table, user, dry_run=False) as edit:
        if not edit.table.rows.filter(number=number).delete()[0]:
            raise Http404
