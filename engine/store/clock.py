"""The database's clock. Wake times are compared with it, so they must be set by it, whatever this machine's says."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone


class Clock:
    def __init__(self) -> None:
        self._ahead = timedelta()

    def now(self) -> datetime:
        return timezone.now() + self._ahead

    def setting(self) -> Callable[[datetime], None]:
        """Call it before a query that reads the database's time, and call its answer with that time."""
        asked = timezone.now()

        def adjust(told: datetime) -> None:
            # The query ran at some moment in between, so move only as far as is certain.
            self._ahead = min(max(self._ahead, told - timezone.now()), told - asked)

        return adjust


clock = Clock()
