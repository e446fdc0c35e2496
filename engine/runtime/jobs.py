"""Wake-ups in the scaled deployment, as Procrastinate jobs.

A job tells one worker's supervisor to claim what is due, and ends, so both deployments drive runs with the same code.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID

import psycopg
from django.db import Error as DatabaseError
from django.db import OperationalError, connection, transaction
from django.db.models import Q
from django.db.models.functions import Now
from procrastinate import App, PsycopgConnector
from procrastinate.contrib.django.django_connector import DjangoConnector
from procrastinate.contrib.django.models import ProcrastinateJob
from procrastinate.contrib.django.utils import connector_params
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status as JobStatus

from engine.models import Run
from engine.postgresql.connections import JobConnection
from engine.runtime import threads

TASK = "loopwright.wake"
# By then a sweep has seen the job's run. Working through such jobs would only hold up the fresh ones.
STALE_SECONDS = 2
DROPPED_AT_ONCE = 2000
_JOBS = ProcrastinateJob._meta.db_table

logger = logging.getLogger(__name__)


@cache
def _enqueuer() -> App:
    # An app of its own: the worker's would enqueue outside Django's transaction.
    return App(connector=DjangoConnector())


def enqueue(run: Run) -> None:
    """Joins the caller's transaction."""
    try:
        _enqueuer().configure_task(TASK, schedule_at=run.wake_at).defer(run_id=str(run.id), owner_id=str(run.owner_id))
    except (ConnectorException, psycopg.Error) as error:
        raise OperationalError(str(error.__cause__ or error)) from error


def drop_jobs_of(run_ids: list[UUID]) -> None:
    """For runs that the caller has just claimed. Each job would send a worker to look in vain."""
    theirs = "status = 'todo' AND args ->> 'run_id' = ANY(%s)"
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {_JOBS} WHERE id IN (SELECT id FROM {_JOBS} WHERE {theirs} FOR UPDATE SKIP LOCKED)",
            [list(map(str, run_ids))],
        )


async def relay_jobs(wake: Callable[[UUID, UUID], None]) -> None:
    """Call `wake` for each fresh job, until cancelled. Outlives a restart of the database."""
    asyncio.get_running_loop().set_exception_handler(_unless_outage)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_drop_stale_jobs())
        tasks.create_task(_relay(wake))


def _unless_outage(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # Procrastinate never collects the task of a job that an outage cut off.
    if not isinstance(context.get("exception"), ConnectorException):
        loop.default_exception_handler(context)


async def _drop_stale_jobs() -> None:
    while True:
        # The supervisor reports an outage.
        with suppress(DatabaseError):
            while await threads.tidy(_drop_some) == DROPPED_AT_ONCE:
                pass
        await asyncio.sleep(STALE_SECONDS)


@transaction.atomic
def _drop_some() -> int:
    jobs, then = ProcrastinateJob._default_manager, Now() - timedelta(seconds=STALE_SECONDS)
    due = Q(scheduled_at=None) | Q(scheduled_at__lt=then)
    stale = jobs.filter(due, status="todo", procrastinateevent__type="deferred", procrastinateevent__at__lt=then)
    ids = list(stale.select_for_update(of=["self"], skip_locked=True).values_list("id", flat=True)[:DROPPED_AT_ONCE])
    if ids:
        jobs.filter(id__in=ids).only("id").delete()
    return len(ids)


async def _relay(wake: Callable[[UUID, UUID], None]) -> None:
    healthy = True
    while True:
        pool: dict[str, Any] = {"connection_class": JobConnection, "min_size": 1, "max_size": 2, "timeout": 5}
        app = App(connector=PsycopgConnector(kwargs=connector_params(), **pool))

        @app.task(name=TASK)
        async def wake_run(run_id: str, owner_id: str) -> None:
            wake(UUID(run_id), UUID(owner_id))

        try:
            async with app.open_async():
                for job in await app.job_manager.get_stalled_jobs():
                    await app.job_manager.finish_job(job, JobStatus.ABORTED, delete_job=True)
                healthy = True
                await app.run_worker_async(
                    concurrency=8,
                    delete_jobs="always",
                    fetch_job_polling_interval=0.5,
                    install_signal_handlers=False,
                    shutdown_graceful_timeout=1,
                )
        except Exception as error:
            if healthy:
                logger.warning("The job queue is away, so runs start up to a second late: %r", error.__cause__ or error)
            healthy = False
        if (task := asyncio.current_task()) and task.cancelling():
            return
        await asyncio.sleep(1)
