"""Connections that give up on a server which has gone silent, as after a failover or behind a stuck proxy.

TCP's keep-alives do not help while something still acknowledges packets, and a plain timeout would cut slow queries.
"""

import time
from collections.abc import Callable, Generator
from typing import Any

import psycopg

SILENT_SECONDS = 3
SILENT_JOB_SECONDS = 10

Exchange = Generator[Any, Any, Any]


class Silent(psycopg.OperationalError):
    pass


def _watched(exchange: Exchange, seconds: float, is_served: Callable[[], bool]) -> Exchange:
    """psycopg resumes an exchange when its socket is ready, and ten times a second when it is not."""
    heard, doubted = time.monotonic(), False
    try:
        wanted = next(exchange)
        while True:
            if ready := (yield wanted):
                heard, doubted = time.monotonic(), False
            elif doubted:
                raise Silent("The connection to the database has gone silent.")
            elif time.monotonic() - heard > seconds:
                # One more round before giving up: the answer may have come while we asked.
                doubted, heard = not is_served(), time.monotonic()
            wanted = exchange.send(ready)
    except StopIteration as end:
        return end.value


class WatchedConnection(psycopg.Connection):
    """After a silence, it asks over a new connection whether the server is still at work on its query."""

    _backend: tuple[dict[str, Any], int, Callable[[], None]] | None = None

    def watch(self, parameters: dict[str, Any], on_silence: Callable[[], None]) -> None:
        # Not from the handshake, where a pooler gives a number of its own.
        [(pid,)] = self.execute("SELECT pg_backend_pid()")
        self._backend = parameters, pid, on_silence

    def wait(self, gen: Exchange, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().wait(_watched(gen, SILENT_SECONDS, self._is_served), *args, **kwargs)
        except Silent:
            self.pgconn.finish()
            if self._backend:
                self._backend[2]()
            raise

    def _is_served(self) -> bool:
        if not self._backend:
            return False
        parameters, pid, _ = self._backend
        working = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND wait_event_type IS DISTINCT FROM 'Client'"
        quick: dict[str, Any] = {**parameters, "connect_timeout": 2, "autocommit": True}
        try:
            with WatchedConnection.connect(**quick) as other:
                return bool(other.execute(f"{working} AND pid <> pg_backend_pid()", [pid]).fetchone())
        except psycopg.Error:
            return False


class JobConnection(psycopg.AsyncConnection):
    """For the job queue, whose queries are all quick."""

    async def wait(self, gen: Exchange, *args: Any, **kwargs: Any) -> Any:
        # Only the wait for notifications brings a timeout of its own, and silence is no fault there.
        if "timeout" not in kwargs:
            gen = _watched(gen, SILENT_JOB_SECONDS, lambda: False)
        try:
            return await super().wait(gen, *args, **kwargs)
        except Silent:
            self.pgconn.finish()
            raise
