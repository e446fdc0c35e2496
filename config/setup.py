"""What a command does before it can use the database."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.exceptions import MigrationSchemaMissing
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from config import empty_database
from config.environment import SQLITE_FILE
from config.retired import retire_if_copied
from loopwright.local import SERVE_LOCK, dismiss

MIGRATION_LOCK = 0x6C6F6F70
NO_DEADLINES = "SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0"
# After its drain, a stopping process has this long to hand its runs back and close its connections.
LAST_SECONDS = 7

logger = logging.getLogger(__name__)


def reach_database() -> None:
    driver: Any = connection.Database  # type: ignore[attr-defined]
    try:
        if connection.vendor == "postgresql":
            # The pool would try for its whole timeout, and then not say why.
            driver.connect(**connection.get_connection_params()).close()
        with FileLock(settings.HOME / "setup.lock"):
            connection.ensure_connection()
    except (DatabaseError, driver.Error, OSError) as error:
        setting = "DATABASE_URL" if connection.vendor == "postgresql" else "LOOPWRIGHT_HOME"
        raise CommandError(f"Cannot use the database: {str(error).splitlines()[0]}. Check {setting}.") from None


def pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare_database() -> None:
    space = getattr(connection, "space", None)
    if space and space.is_full():
        # Even opening SQLite takes space. A running server sets it aside again.
        space.spend_reserve()
    reach_database()
    try:
        with _one_at_a_time():
            if space:
                space.make_shrinkable()
            if empty_database.is_empty():
                empty_database.make_tables()
            if pending_migrations():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            if connection.vendor == "postgresql":
                retire_if_copied(settings.HOME / SQLITE_FILE)
    except DatabaseError as error:
        # Django wraps a refusal to make its first table.
        cause = str(error.__context__ if isinstance(error, MigrationSchemaMissing) else error).splitlines()[0]
        remedy = " The role in DATABASE_URL must own the database." if "permission denied" in cause else ""
        raise CommandError(f"Cannot migrate the database: {cause}.{remedy}") from None


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    if connection.vendor != "postgresql":
        with FileLock(settings.HOME / "setup.lock"):
            yield
        return
    try:
        with connection.cursor() as cursor:
            # A migration may take any time, and the other processes wait for it.
            cursor.execute(NO_DEADLINES)
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        yield
    finally:
        # The lock and the settings end with the session, which must not go back to the pool alive.
        if connection.connection:
            connection.connection.close()
        connection.close()


def lock_data_folder(remedy: str = "Stop it, or give this one its own LOOPWRIGHT_HOME.") -> FileLock:
    """Held for the life of an embedded server. The system drops it when the process dies, however it dies."""
    dismiss(settings.HOME)
    lock = FileLock(settings.HOME / SERVE_LOCK, timeout=1)
    try:
        lock.acquire()
    except Timeout:
        raise CommandError(f"Another server is using {settings.HOME}. {remedy}") from None
    return lock


def exit_within(seconds: float) -> None:
    """Python waits for its threads at exit, and one may be in slow work or wait for a database that is away."""

    def leave() -> None:
        logger.warning("Stopping with work unfinished. Its runs go on from their last step.")
        os._exit(0)

    timer = threading.Timer(seconds, leave)
    timer.daemon = True
    timer.start()


def warm_up() -> None:
    """Load in the background what a first model call would wait for. The price list would stall the event loop."""

    def load() -> None:
        if any(model.record.service for model in settings.MODELS):
            import_module("engine.llm.hosted.connections")
        for model in settings.MODELS:
            model.price  # noqa: B018

    threading.Thread(target=load, daemon=True).start()
