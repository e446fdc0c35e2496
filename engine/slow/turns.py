"""Who goes next, when more slow work is asked for than may run at once."""

import threading
from collections import Counter, deque
from concurrent.futures import Future
from uuid import UUID

TURNS_OF_A_USER = 3
TURNS_IN_ALL = 16


class Turns:
    """The user who holds the fewest goes first, and half of all the turns are kept for users who hold none."""

    def __init__(self, each: int = TURNS_OF_A_USER, in_all: int = TURNS_IN_ALL) -> None:
        self._each, self.in_all = each, in_all
        self._lock = threading.Lock()
        self._held: Counter[UUID | None] = Counter()
        self._lines: dict[UUID | None, deque[Future[None]]] = {}

    def ask(self, user_id: UUID | None) -> Future[None]:
        """A ticket that is done when the turn has come. Whether or not it has, `leave` must follow."""
        ticket: Future[None] = Future()
        with self._lock:
            self._lines.setdefault(user_id, deque()).append(ticket)
            self._grant()
        return ticket

    def leave(self, user_id: UUID | None, ticket: Future[None]) -> None:
        with self._lock:
            if not ticket.cancel():
                self._held -= Counter([user_id])
                self._grant()

    def _grant(self) -> None:
        while self._lines:
            user_id = min(self._lines, key=self._held.__getitem__)
            held = self._held[user_id]
            if held >= self._each or self._held.total() >= (self.in_all // 2 if held else self.in_all):
                return
            line = self._lines.pop(user_id)
            ticket = line.popleft()
            if line:
                self._lines[user_id] = line
            if ticket.set_running_or_notify_cancel():
                self._held[user_id] += 1
                ticket.set_result(None)
