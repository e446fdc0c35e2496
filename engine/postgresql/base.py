"""Django's PostgreSQL backend, with a deadline on every wait and a quick recovery from lost connections."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from django.conf import settings
from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from django.db.utils import DatabaseErrorWrapper

from engine.ownership import OwnDatabaseOnly
from engine.postgresql.connections import WatchedConnection

LOCK_SECONDS = 60
QUERY_SECONDS = 600
FULL_SECONDS = 10

# Tables and views, but not the system's or an extension's. One outside the search path has its schema in its name.
_TABLES = """
    SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
      AND (%(every_schema)s OR n.nspname = current_schema())
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""


class Errors(DatabaseErrorWrapper):
    full_at = -math.inf

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if isinstance(error, psycopg.errors.DiskFull):
            Errors.full_at = time.monotonic()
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


class DatabaseWrapper(OwnDatabaseOnly, base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if pool := self.settings_dict["OPTIONS"].get("pool"):
            pool["connection_class"] = WatchedConnection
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

    def disk_is_full(self) -> bool:
        """The server's disk cannot be seen from here, so this says whether it has just refused this process."""
        return time.monotonic() - Errors.full_at < FULL_SECONDS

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

    def _configure_connection(self, connection: Any) -> Any:
        deadlines = {
            # A frozen process's open transaction must end before its lease does, or it would block the takeover.
            "idle_in_transaction_session_timeout": settings.LEASE_SECONDS * 2 / 3,
            "lock_timeout": LOCK_SECONDS,
            "statement_timeout": QUERY_SECONDS,
        }
        # Not as start-up options, which PgBouncer refuses. Those that DATABASE_URL gives stand.
        given = self.settings_dict["OPTIONS"].get("options", "")
        if ours := [f"SET {name} = {int(seconds * 1000)}" for name, seconds in deadlines.items() if name not in given]:
            connection.execute("; ".join(ours))
        if pool := self.pool:
            # When one has gone silent, the rest usually have, and finding that out takes seconds for each.
            connection.watch(self.get_connection_params(), on_silence=pool.drain)
        return super()._configure_connection(connection)  # type: ignore[misc]

    def prepared_cursor(self, *, binary: bool = False) -> Any:
        """A cursor whose statements the server plans once per connection. Django's own are planned each time.

        Its values travel apart from the statement, bytes as they are. With `binary`, so do those that come back.
        """
        with self.wrap_database_errors:
            self.ensure_connection()
            self.connection.prepare_threshold = 2
            cursor: Any = base.ServerBindingCursor(self.connection)  # type: ignore[call-arg]
            cursor.format = psycopg.pq.Format(binary)
            return self._prepare_cursor(cursor)  # type: ignore[attr-defined]

    def existing_tables(self, conn_params: dict[str, Any]) -> list[str]:
        # An address that names a schema asks for that schema alone.
        scope = {"every_schema": "search_path" not in conn_params.get("options", "")}
        with psycopg.connect(**conn_params) as database:
            return [name for (name,) in database.execute(_TABLES, scope)]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """A live one. The pool's own check sleeps longer after each dead one, and a restart leaves it full of them."""
        self.require_ours(conn_params)
        pool: Any = self.pool
        for _ in range(pool.max_size if pool else 0):
            connection = super().get_new_connection(conn_params)
            try:
                pool.check_connection(connection)
                return connection
            except psycopg.Error:
                pool.putconn(connection)
        return super().get_new_connection(conn_params)
