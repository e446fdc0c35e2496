import asyncio
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from channels.layers import get_channel_layer
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.db.models.functions import Now

from config.setup import lock_data_folder, pending_migrations, reach_database
from engine.llm import STARTER_NOTICE, check
from engine.offered_models import offered_models

# A name, whether it works, and what was found or how to fix it.
Finding = tuple[str, bool, str]


class Command(BaseCommand):
    help = "Check the database, the channel layer, the workers and each model, and say how to fix what fails."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        failures = 0
        for name, works, words in self.findings():
            self.stdout.write(f"{'ok  ' if works else 'FAIL'} {name}: {words}")
            self.stdout.flush()
            failures += not works
        if failures:
            raise CommandError(f"{failures} check{'s' * (failures > 1)} failed.")

    def findings(self) -> Iterator[Finding]:
        yield (database := _database())
        yield asyncio.run(_channel_layer())
        if not settings.SCALED:
            yield _embedded_driver()
        elif database[1]:
            yield _workers()
        for model in offered_models():
            problem = asyncio.run(check(model))
            fine = f"works. {STARTER_NOTICE}" if model.is_starter else "works."
            yield f"Model {model.id}", problem is None, problem or fine


def _database() -> Finding:
    try:
        reach_database()
    except CommandError as error:
        return "Database", False, str(error)
    where = f"{connection.display_name}, {connection.settings_dict['NAME']}"
    if not pending_migrations():
        return "Database", True, f"{where}."
    # An embedded database is only ever migrated by the process that is about to use it.
    return "Database", not settings.SCALED, f"{where}. It is not migrated yet: `loopwright serve` does that."


async def _channel_layer() -> Finding:
    layer = get_channel_layer()
    try:
        async with asyncio.timeout(5):
            channel = await layer.new_channel()
            await asyncio.sleep(0.1)  # The subscription travels on a connection of its own.
            await layer.send(channel, {"type": "check"})
            await layer.receive(channel)
    except Exception as error:
        return "Channel layer", False, f"{str(error) or 'No answer.'} Start Redis, or correct REDIS_URL."
    return "Channel layer", True, "Redis." if settings.SCALED else "in memory."


def _embedded_driver() -> Finding:
    try:
        lock_data_folder().release()
    except CommandError:
        return "Workers", True, "the running server drives runs itself."
    return "Workers", True, "none needed: `loopwright serve` drives runs itself. It is not running now."


def _workers() -> Finding:
    from procrastinate.contrib.django.models import ProcrastinateWorker

    count = ProcrastinateWorker._default_manager.filter(last_heartbeat__gt=Now() - timedelta(seconds=30)).count()
    if not count:
        return "Workers", False, "none is running, so runs stay queued. Start one with `loopwright worker`."
    return "Workers", True, f"{count} running."
