"""The seam between the two deployments: "wake this run, now or at its wake time".

A wake-up is only a hint. The supervisors' sweep finds any run that is due, so a lost one costs a second.
"""

from collections.abc import Callable
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db import transaction

from engine.models import Run

Listener = Callable[[UUID, UUID, datetime | None], None]

# The supervisor of this process, if it has one.
listeners: list[Listener] = []


def wake(run: Run) -> None:
    """Takes effect if, and when, the caller's transaction commits."""
    if settings.SCALED:
        from engine.store.jobs import enqueue

        enqueue(run)
        return
    run_id, owner_id, at = run.id, run.owner_id, run.wake_at

    def tell() -> None:
        for listener in listeners:
            listener(run_id, owner_id, at)

    transaction.on_commit(tell)
