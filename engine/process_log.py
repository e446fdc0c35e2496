"""Log records that carry the run's id, as text or JSON, and a report of slow queries."""

import json
import logging
import time
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from django.conf import settings

current_run: ContextVar[str] = ContextVar("current_run", default="")

logger = logging.getLogger(__name__)


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        run = f" run={run_id}" if (run_id := current_run.get()) else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {record.levelname} {record.name}{run}: {record.message}"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "run_id": current_run.get() or None,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


class WithoutQueueOutages(logging.Filter):
    """Each of Procrastinate's tasks logs a traceback when the database goes away. `relay_jobs` says so once."""

    def filter(self, record: logging.LogRecord) -> bool:
        if not (record.name.startswith("procrastinate") and record.exc_info):
            return True
        import psycopg
        from procrastinate.exceptions import ConnectorException

        return not isinstance(record.exc_info[1], ConnectorException | psycopg.OperationalError)


def report_slow_queries(connection: Any, **kwargs: Any) -> None:
    """A receiver of `connection_created`."""
    if _timed not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _timed)


def _timed(execute: Callable[..., Any], sql: str, *args: Any) -> Any:
    started = time.monotonic()
    try:
        return execute(sql, *args)
    finally:
        if (seconds := time.monotonic() - started) >= settings.SLOW_QUERY_SECONDS:
            # Never the parameters: they hold people's text.
            took = round(seconds * 1000)
            logger.warning("Slow query, %d ms: %.500s", took, sql, extra={"fields": {"duration_ms": took}})
