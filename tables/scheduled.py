from django.db import transaction
from django.db.models import QuerySet

from engine.errors import BadInput
from engine.models import Run, Status
from knowledge.scheduled import fetch_again
from tables.actions import refresh, rerun
from tables.lines import NAMES_A_FAILURE
from tables.models import KIND, Cell
from web.models import User
from web.schedules.jobs import REFRESHERS, Refresh, Refresher, failure_of, retry


def _check(run: Run) -> None:
    if not run.table.batch_id:
        raise BadInput("This table's rows were given, so it has no sources to take in.", field="refresh")


def _prepare(run: Run, user: User) -> Refresh:
    table = run.table

    @transaction.atomic
    def apply() -> str:
        counts = refresh(table=table, user=user)
        changes = [f"{counts[how]:,} {how}" for how in ("added", "replaced", "removed") if counts[how]]
        # So that a time at which nothing changed leaves no event.
        transaction.set_rollback(not changes)
        return f"Rows: {', '.join(changes)}." if changes else ""

    return Refresh(apply, fetch_again(table.batch, user) if table.batch else [])


def _failed_cells(run: Run) -> QuerySet[Cell]:
    return run.table.cells.filter(outcome=Cell.Outcome.FAILED)


def _sum_up(run: Run, changed: str) -> str:
    failed = _failed_cells(run).count()
    return f"{changed} Failed cells: {failed:,}." if failed else changed


def _failure(run: Run) -> str:
    """A table completes even if its model cannot be reached. A poor answer to one cell is no failure of the whole."""
    if run.status != Status.COMPLETED or not run.table.failures:
        return failure_of(run)
    return _failed_cells(run).exclude(error=NAMES_A_FAILURE).values_list("error", flat=True).order_by("id").last() or ""


def _retry(run: Run, user: User) -> None:
    if run.status == Status.FAILED:
        retry(run, user)
    else:
        rerun(table=run.table, user=user, only_failed=True)


REFRESHERS[KIND] = Refresher(_prepare, _check, _sum_up, _failure, _retry)
