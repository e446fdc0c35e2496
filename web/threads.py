"""Threads for a chore whose pieces wait on other servers, so that none holds up another."""

import logging
import threading
from collections.abc import Callable
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import connection

logger = logging.getLogger(__name__)


class ThreadEach:
    """At most one for each row. They end with the process, so their work must be safe to repeat."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._busy: set[UUID] = set()

    def busy(self) -> set[UUID]:
        return self._busy.copy()

    def start(self, row_id: UUID, work: Callable[[], None]) -> None:
        if row_id not in self._busy:
            self._busy.add(row_id)
            threading.Thread(target=self._run, args=[row_id, work], name=self._name, daemon=True).start()

    def _run(self, row_id: UUID, work: Callable[[], None]) -> None:
        try:
            work()
        except DatabaseError as error:
            logger.warning("A %s waits for the database: %s", self._name, error)
        finally:
            connection.close()
            self._busy.discard(row_id)
