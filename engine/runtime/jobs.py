"""A worker's side of `engine.store.jobs`.

A job tells one worker's supervisor to claim what is due, and ends, so both deployments drive runs with the same code.
"""

import asyncio
import logging
from collections.abc import Callable
from typing import Any
from uuid import UUID

from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.contrib.django.utils import connector_params
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.jobs import Status as JobStatus
from procrastinate.manager import JobManager

from engine.postgresql.connections import JobConnection
from engine.store.clock import clock
from engine.store.jobs import TASK, priority_at

# By then a sweep has seen the job's run, and the supervisor would look in vain.
STALE_SECONDS = 2

logger = logging.getLogger(__name__)


class _Jobs(JobManager):
    async def finish_job(self, job: Job, status: JobStatus, delete_job: bool) -> None:
        # The worker does this in a task whose error nobody collects.
        try:
            await super().finish_job(job, status, delete_job)
        except ConnectorException as error:
            logger.info("Job %s is done, and will be deleted as a stalled one: %r", job.id, error.__cause__ or error)


async def relay_jobs(wake: Callable[[UUID, UUID], None]) -> None:
    """Call `wake` for each fresh job, until cancelled. Outlives a restart of the database."""
    healthy = True
    while True:
        pool: dict[str, Any] = {"connection_class": JobConnection, "min_size": 1, "max_size": 2, "timeout": 5}
        app = App(connector=PsycopgConnector(kwargs=connector_params(), **pool))
        app.job_manager = _Jobs(app.connector)

        @app.task(name=TASK, pass_context=True)
        async def wake_run(context: JobContext, run_id: str, owner_id: str) -> None:
            if priority_at(clock.now()) - context.job.priority <= STALE_SECONDS:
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
