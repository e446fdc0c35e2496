"""Django's PostgreSQL backend, quick to recover from lost connections, and with prepared statements on request."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from django.db.utils import DatabaseErrorWrapper


class Errors(DatabaseErrorWrapper):
    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        # What a frozen process finds when it wakes. It is a lost connection, though psycopg files it under bugs.
        if isinstance(error, psycopg.errors.IdleInTransactionSessionTimeout):
            raise OperationalError(*error.args) from error
        super().__exit__(kind, error, traceback)


class SparingCursor(CursorWrapper):
    db: "DatabaseWrapper"

    def close(self) -> None:
        self.cursor.close()
        self.db.open_cursors.discard(self)
        self.db.give_back()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._sparing = False
        self.open_cursors: set[SparingCursor] = set()

    @contextmanager
    def sparingly(self) -> Iterator[None]:
        """In the block, the connection goes back to the pool after each query or transaction."""
        self._sparing = True
        try:
            self.give_back()
            yield
        finally:
            self._sparing = False
            self.open_cursors.clear()

    def give_back(self) -> None:
        if self._sparing and self.autocommit and not self.open_cursors:
            self.close()

    def connect(self) -> None:
        # Django makes queries of its own as it connects, and expects to be connected after them.
        sparing, self._sparing = self._sparing, False
        try:
            super().connect()
        finally:
            self._sparing = sparing

    def make_cursor(self, cursor: Any) -> CursorWrapper:
        if not self._sparing:
            return super().make_cursor(cursor)
        self.open_cursors.add(wrapper := SparingCursor(cursor, self))
        return wrapper

    def run_and_clear_commit_hooks(self) -> None:
        super().run_and_clear_commit_hooks()
        self.give_back()

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return Errors(self)

    def prepared_cursor(self) -> Any:
        """A cursor whose statements the server plans once per connection. Django's own are planned each time."""
        with self.wrap_database_errors:
            self.ensure_connection()
            self.connection.prepare_threshold = 2
            return self._prepare_cursor(base.ServerBindingCursor(self.connection))  # type: ignore[attr-defined, call-arg]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """A live one. The pool's own check sleeps longer after each dead one, and a restart leaves it full of them."""
        pool: Any = self.pool
        for _ in range(pool.max_size if pool else 0):
            connection = super().get_new_connection(conn_params)
            try:
                pool.check_connection(connection)
                return connection
            except psycopg.Error:
                pool.putconn(connection)
        return super().get_new_connection(conn_params)
