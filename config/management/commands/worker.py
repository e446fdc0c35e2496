import asyncio
import logging
import signal
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.urls import reverse

from config.background import in_background
from config.memory import settle_memory
from config.setup import LAST_SECONDS, exit_within, prepare_database, warm_up
from engine.runtime.supervisor import Supervisor
from engine.store.doorbell import doorbell
from engine.store.line import DRIVERS, line

# With LAST_SECONDS, under the 30 s that Kubernetes and our compose file allow between SIGTERM and SIGKILL.
DRAIN_SECONDS = 20

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Drive runs, in a deployment with PostgreSQL and Redis."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency",
            type=int,
            default=settings.CONCURRENCY,
            help="Runs to drive at once (default: %(default)s).",
        )

    def handle(self, *args: Any, concurrency: int, **options: Any) -> None:
        if not settings.SCALED:
            raise CommandError(
                "A worker needs PostgreSQL in DATABASE_URL, and REDIS_URL. Without them, serve drives runs."
            )
        if concurrency < 1:
            raise CommandError(f"--concurrency must be at least 1, not {concurrency}.")
        prepare_database()
        connection.close()
        # A webhook names its run's page. Importing every view is too slow for the transaction that first asks.
        reverse("home")
        # psycopg cannot use the loop that Windows has by default. Elsewhere this is the default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self.work(concurrency))

    async def work(self, concurrency: int) -> None:
        from engine.runtime.jobs import relay_jobs

        loop, stop, supervisor = asyncio.get_running_loop(), asyncio.Event(), Supervisor(concurrency)

        def ask_to_stop(*_: Any) -> None:
            if not stop.is_set():
                loop.call_soon_threadsafe(stop.set)

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, ask_to_stop)  # Windows has no `loop.add_signal_handler`.
        ringing = [in_background(doorbell.serve()), in_background(line.serve({DRIVERS: doorbell.hear}))]
        relaying = in_background(relay_jobs(supervisor.wake))
        supervisor.start(alone=False)
        settle_memory()
        warm_up()
        logger.info("Worker ready, for %d runs at once.", concurrency)
        await stop.wait()
        logger.info("Draining: calls in flight have %d s to finish.", DRAIN_SECONDS)
        exit_within(DRAIN_SECONDS + LAST_SECONDS)
        relaying.cancel()
        await supervisor.drain(DRAIN_SECONDS)
        # To its end, however slow the database: only it collects the errors of the queue's own tasks.
        await asyncio.wait([relaying])
        for task in ringing:
            task.cancel()
        await asyncio.wait(ringing)
