"""Puts the id of the run being driven on each log record."""

import logging
from contextvars import ContextVar

current_run: ContextVar[str] = ContextVar("current_run", default="")


class RunIdFilter(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.run_id = current_run.get()
        return True
