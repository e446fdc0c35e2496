"""For a row that people edit, and that counts its edits in `revision`."""

from typing import Any, TypeVar

from django.db.models import Model

from engine.errors import Conflict

M = TypeVar("M", bound=Model)


def lock_row(row: M, revision: int | None = None) -> M:
    """The row as it is now, held until the transaction ends. Raises DoesNotExist if it was deleted."""
    locked: Any = type(row)._default_manager.select_for_update(no_key=True).get(pk=row.pk)
    if revision not in (None, locked.revision):
        raise Conflict(
            f"This {row._meta.verbose_name} is at revision {locked.revision}, and your change began from {revision}. "
            "Read it again, and make your change on that.",
            code="stale_revision",
        )
    return locked
