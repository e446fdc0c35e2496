"""Keeps one user's slow work from holding up another's."""

import threading
import time
from collections.abc import Iterable
from uuid import UUID
from weakref import WeakValueDictionary

_locks: "WeakValueDictionary[tuple[str, UUID], threading.Lock]" = WeakValueDictionary()
_locks_lock = threading.Lock()


def lock_for(purpose: str, key: UUID) -> threading.Lock:
    """The same lock for all threads of this process, for as long as any of them has it in hand."""
    with _locks_lock:
        return _locks.setdefault((purpose, key), threading.Lock())


class Rota:
    """Serves first the owner who has waited longest, however many batches each has."""

    def __init__(self) -> None:
        self._served: dict[UUID, float] = {}

    def choose(self, waiting: Iterable[tuple[UUID, UUID]]) -> UUID | None:
        """From pairs of an owner and a thing: that owner's first thing."""
        chosen = min(waiting, key=lambda pair: self._served.get(pair[0], 0), default=None)
        if chosen is None:
            return None
        self._served[chosen[0]] = time.monotonic()
        return chosen[1]
