"""Django's PostgreSQL backend, quick to recover from lost connections, and with prepared statements on request."""

from functools import cached_property
from typing import Any

import psycopg
from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper


class Errors(DatabaseErrorWrapper):
    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        # What a frozen process finds when it wakes. It is a lost connection, though psycopg files it under bugs.
        if isinstance(error, psycopg.errors.IdleInTransactionSessionTimeout):
            raise OperationalError(*error.args) from error
        super().__exit__(kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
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
