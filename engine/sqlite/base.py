"""Django's SQLite backend, with this process's writers served in order.

SQLite makes a blocked writer sleep and poll, so a busy thread can keep the database from the others for seconds.
"""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import lru_cache
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from engine.ownership import OwnDatabaseOnly
from engine.sqlite.space import Space, may_spend_reserve

WAIT_SECONDS = 60


class Turnstile:
    """A lock that is handed over first come, first served."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._line: deque[threading.Lock] = deque()

    def enter(self) -> None:
        ticket = threading.Lock()
        with self._guard:
            self._line.append(ticket)
            if len(self._line) == 1:
                return
            ticket.acquire()
        if ticket.acquire(timeout=WAIT_SECONDS):
            return
        with self._guard:
            if self._line[0] is not ticket:
                self._line.remove(ticket)
                raise OperationalError("database is locked")

    def leave(self) -> None:
        with self._guard:
            self._line.popleft()
            if self._line:
                self._line[0].release()


_writers = Turnstile()


@lru_cache(maxsize=256)
def _with_question_marks(query: str) -> str:
    return base.FORMAT_QMARK_REGEX.sub("?", query).replace("%%", "%")


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        """Django rewrites the placeholders on every execution, which takes a third as long as a step's inserts."""
        if param_names is None and len(query) < 2000:
            return _with_question_marks(query)
        return super().convert_query(query, param_names=param_names)


class DatabaseWrapper(OwnDatabaseOnly, base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._writing = self._owes_reserve = False
        self.space = Space(self.settings_dict["NAME"])
        self.execute_wrappers.append(self._queue_lone_writes)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.require_ours(conn_params)
        return super().get_new_connection(conn_params)

    def existing_tables(self, conn_params: dict[str, Any]) -> list[str]:
        # Django's own connection begins by changing the file's journal mode.
        with closing(sqlite3.connect(**conn_params)) as database:
            return [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def create_cursor(self, name: Any = None) -> Any:
        return self.connection.cursor(factory=Cursor)

    def sparingly(self) -> AbstractContextManager[None]:
        """There is no pool to give the connection back to."""
        return nullcontext()

    def disk_is_full(self) -> bool:
        return self.space.is_full()

    def _queue_lone_writes(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if self._writing or not sql.startswith(("INSERT", "UPDATE", "DELETE")):
            return execute(sql, *args)
        try:
            self._start_writing()
            return execute(sql, *args)
        finally:
            self._done_writing()

    def _start_transaction_under_autocommit(self) -> None:
        try:
            self._start_writing()
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._done_writing()
            raise

    def _commit(self) -> None:
        # After a failed commit the transaction is still open, and Django rolls it back.
        super()._commit()  # type: ignore[misc]
        self._done_writing()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._done_writing()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._done_writing()

    def _start_writing(self) -> None:
        _writers.enter()
        self._writing = True
        self._owes_reserve = may_spend_reserve.get() and self.space.spend_reserve()

    def _done_writing(self) -> None:
        if not self._writing:
            return
        try:
            if self._owes_reserve:
                self.space.repay_reserve()
        finally:
            self._writing = self._owes_reserve = False
            _writers.leave()

    def tend_space(self) -> bool:
        """A chore: see `Space.tend`."""
        if not self.space.needs_tending():
            return False
        _writers.enter()
        try:
            return self.space.tend()
        finally:
            _writers.leave()
