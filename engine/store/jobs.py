"""A wake-up in the scaled deployment is a Procrastinate job. `engine.runtime.jobs` hands it to a supervisor."""

from datetime import UTC, datetime
from functools import cache

import psycopg
from django.db import OperationalError
from procrastinate import App
from procrastinate.contrib.django.django_connector import DjangoConnector
from procrastinate.exceptions import ConnectorException

from engine.models import Run
from engine.store.clock import clock

TASK = "loopwright.wake"
_EPOCH = datetime(2020, 1, 1, tzinfo=UTC)  # A priority has 32 bits, which hold 68 years of seconds.


def priority_at(moment: datetime) -> int:
    """The newest job goes first, so that a backlog never holds up a fresh one."""
    return int((moment - _EPOCH).total_seconds())


@cache
def _enqueuer() -> App:
    # An app of its own: the worker's would enqueue outside Django's transaction.
    return App(connector=DjangoConnector())


def enqueue(run: Run) -> None:
    """Joins the caller's transaction."""
    job = _enqueuer().configure_task(TASK, schedule_at=run.wake_at, priority=priority_at(run.wake_at or clock.now()))
    try:
        job.defer(run_id=str(run.id), owner_id=str(run.owner_id))
    except (ConnectorException, psycopg.Error) as error:
        raise OperationalError(str(error.__cause__ or error)) from error
