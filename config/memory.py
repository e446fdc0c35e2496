"""Keeps garbage collection rare, and still gives a large piece of work's memory back to the system."""

import ctypes
import gc
import mmap
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

GROWTH_BYTES = 48 * 2**20
AWAITED_GROWTH_BYTES = 512 * 2**20
# What an open connection may hold besides. That memory is in use, and a collection would only stall all the streams.
CONNECTION_BYTES = 160 * 2**10
SETTLE_SECONDS = 3
# Where the system does not say how much memory a process holds.
BLIND_SECONDS = 20

_M_ARENA_MAX = -8  # From malloc.h.
_STATM = Path("/proc/self/statm")
_OPEN_FILES = Path("/proc/self/fd")  # Its size is their number since Linux 6.2, and 0 before.


def collect_rarely() -> None:
    """With the default thresholds, garbage collection slows the imports, and dominates under hundreds of streams."""
    gc.set_threshold(20_000, 20, 50)


def settle_memory(is_awaited: Callable[[], bool] = lambda: False) -> None:
    """Call after start-up. `is_awaited` says that a terminal's command waits, for which a collection is put off."""
    gc.freeze()
    # glibc gives threads heaps of their own, which do not share what is freed. A long run would grow each in turn.
    _tell_glibc("mallopt", _M_ARENA_MAX, 1)
    collect_rarely()
    watch = partial(_collect_after_growth, is_awaited) if _STATM.exists() else _collect_regularly
    threading.Thread(target=watch, daemon=True).start()


def _collect_after_growth(is_awaited: Callable[[], bool]) -> None:
    """The collector counts objects, not bytes, so a few huge ones in a reference cycle would never set it off."""
    from django.db import connection  # Not above: `collect_rarely` comes before Django's imports.

    floor = _resident()
    while True:
        time.sleep(0.25)
        floor = min(floor, resident := _resident())
        if resident - floor < GROWTH_BYTES + CONNECTION_BYTES * _OPEN_FILES.stat().st_size:
            continue
        if resident - floor < AWAITED_GROWTH_BYTES and is_awaited():
            continue
        # Again for as long as it moves: the work that made it grow may not have ended yet.
        while abs(resident - floor) >= GROWTH_BYTES / 4:
            _collect()
            floor, deadline = _resident(), time.monotonic() + SETTLE_SECONDS
            while (resident := _resident()) - floor < GROWTH_BYTES and time.monotonic() < deadline:
                time.sleep(0.25)
        # libpq never shrinks a connection's buffers, which are as large as the largest value that it has carried.
        if pool := getattr(connection, "pool", None):
            pool.drain()
        _collect()
        floor = _resident()


def _collect_regularly() -> None:
    while True:
        time.sleep(BLIND_SECONDS)
        _collect()


def _resident() -> int:
    return int(_STATM.read_bytes().split()[1]) * mmap.PAGESIZE


def _collect() -> None:
    gc.collect()
    _tell_glibc("malloc_trim", 0)  # It keeps what is freed.


def _tell_glibc(name: str, *arguments: int) -> None:
    if _STATM.exists() and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
