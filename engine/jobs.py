"""Wake-ups in the scaled deployment, as Procrastinate jobs.

A job hands its run to the worker's supervisor and ends, so both deployments drive runs with the same code. It takes no
lock: a duplicate just loses the claim.
"""

import asyncio
import logging
from collections.abc import Callable
from functools import cache
from uuid import UUID

import psycopg
from django.db import OperationalError
from procrastinate import App, PsycopgConnector
from procrastinate.contrib.django.django_connector import DjangoConnector
from procrastinate.contrib.django.utils import connector_params
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status as JobStatus

from engine.models import Run

TASK = "loopwright.wake"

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


async def relay_jobs(wake: Callable[[UUID, UUID], None]) -> None:
    """Call `wake` for each job, until cancelled. Outlives a restart of the database."""
    healthy = True
    while True:
        app = App(connector=PsycopgConnector(kwargs=connector_params(), min_size=1, max_size=2, timeout=5))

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
