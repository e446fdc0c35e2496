from django.db import transaction

from engine.errors import BadInput
from engine.models import Run
from knowledge.scheduled import fetch_again
from tables.actions import refresh
from tables.models import KIND
from web.models import User
from web.schedules.jobs import REFRESHERS, Refresh, Refresher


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


REFRESHERS[KIND] = Refresher(_prepare, check=_check)
