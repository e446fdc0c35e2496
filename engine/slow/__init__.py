"""Slow work takes turns by user, holds no pooled connection between its queries, and stops when nobody waits for it.

A step's `Work` and a view's `prepare` are slow work already. Any other view that may take long uses `slow_work`.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections

from engine.errors import Refused
from engine.slow.turns import Turns

TURN_WAIT_SECONDS = 300

# A thread that computes keeps the interpreter this long after another asks for it, and a request asks hundreds of
# times. Python's own 5 ms would make that seconds.
SWITCH_SECONDS = 0.0001
_USUAL_SWITCH_SECONDS = sys.getswitchinterval()

# Set once the request's client has hung up, or the step was cancelled.
abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
# Gives the id of the user whose request this is, for code that has no request at hand, such as a template's filter.
asker: ContextVar[Callable[[], UUID | None]] = ContextVar("asker", default=lambda: None)
_has_turn: ContextVar[bool] = ContextVar("has_turn", default=False)
_computing: set[object] = set()
_computing_lock = threading.Lock()


class Abandoned(BaseException):
    """Nobody waits for the answer any more. As with a cancelled task, `except Exception` lets it through."""


class Busy(Refused):
    code = "busy"


def stop_if_abandoned() -> None:
    """Call it often in a long loop. Each query of slow work does, outside a transaction."""
    if (event := abandoned.get()) and event.is_set():
        raise Abandoned


_request_turns = Turns()


@contextmanager
def slow_work(user_id: UUID) -> Iterator[None]:
    """Wait for one of the user's turns, and run the block as slow work. Raises Busy if no turn comes."""
    # A transaction must not wait: others may be waiting for it.
    if _has_turn.get() or connections[DEFAULT_DB_ALIAS].in_atomic_block:
        yield
        return
    ticket, deadline = _request_turns.ask(user_id), time.monotonic() + TURN_WAIT_SECONDS
    try:
        with in_turn():
            while not wait([ticket], timeout=0.2).done:
                stop_if_abandoned()
                if time.monotonic() > deadline:
                    raise Busy("The server is still working on your earlier requests. Send this one again later.")
            yield
    finally:
        _request_turns.leave(user_id, ticket)


@contextmanager
def in_turn() -> Iterator[None]:
    """What makes a block slow work, for a caller that sees to the turn itself."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    token = _has_turn.set(True)
    try:
        with computing(), database.sparingly(), database.execute_wrapper(_unless_abandoned):
            yield
    finally:
        _has_turn.reset(token)


@contextmanager
def computing() -> Iterator[None]:
    """While the block runs, a thread that asks for the interpreter gets it at once."""
    mark = object()
    with _computing_lock:
        _computing.add(mark)
        sys.setswitchinterval(SWITCH_SECONDS)
    try:
        yield
    finally:
        with _computing_lock:
            _computing.remove(mark)
            if not _computing:
                sys.setswitchinterval(_USUAL_SWITCH_SECONDS)


def _unless_abandoned(execute: Callable[..., Any], *args: Any) -> Any:
    if not connections[DEFAULT_DB_ALIAS].in_atomic_block:
        stop_if_abandoned()
    return execute(*args)
