"""Where Markdown is parsed, so that no text slows other users: a heavy one in a process of its own, and each once."""

import hashlib
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial

from django.db import connection

from engine.slow import Turns, asker, computing, in_turn
from engine.slow.apart import call_apart, turn_at
from loopwright.markdown import weight

# A text of this weight takes about as long, at worst, as it does to start a process.
HEAVY = 10_000
LIGHT = 1000
SECONDS, FILE_SECONDS = 60, 300
MEMORY_BYTES = 768 * 2**20
TEXTS_AT_ONCE, FILES_AT_ONCE = 4, 2
KEPT_BYTES = 32 * 2**20

_texts, _files = Turns(each=1, in_all=TEXTS_AT_ONCE), Turns(each=1, in_all=FILES_AT_ONCE)
# Threads would be no quicker together, and each one more makes other requests wait longer. A light text need not queue.
_in_this_process = threading.Lock()
# A live page is rendered again after each event, mostly with the same texts. The least recently used go first.
_kept: OrderedDict[tuple[object, bytes], str | None] = OrderedDict()
_kept_bytes = 0
_lock = threading.Lock()


def formatted(function: Callable[[str], str], text: str) -> str | None:
    """`function(text)`, or None if that passes the limits. It is a module's own function, and reads only the text."""
    key = function, hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    with suppress(KeyError):
        return _recall(key)
    size = weight(text)
    with _place_in_line(size):
        with suppress(KeyError):
            return _recall(key)  # The request before it in the line may have been for the same page.
        if size < HEAVY:
            with computing():
                return _keep(key, function(text))
        try:
            answer = call_apart(partial(function, text), MEMORY_BYTES, SECONDS)
        except OSError:  # As on a full disk, when people must still be able to read.
            return None
        return _keep(key, None if answer is None else answer.decode(errors="surrogatepass"))


def formatted_file(make: Callable[[], bytes]) -> bytes | None:
    """None if it passes the limits."""
    with _turn(_files):
        return call_apart(make, MEMORY_BYTES, FILE_SECONDS)


def _place_in_line(size: int) -> AbstractContextManager[object]:
    if size >= HEAVY:
        return _turn(_texts)
    return _in_this_process if size >= LIGHT else nullcontext()


@contextmanager
def _turn(turns: Turns) -> Iterator[None]:
    # A transaction must not wait: others may be waiting for it.
    if connection.in_atomic_block:
        yield
        return
    user = asker.get()()
    with in_turn(), turn_at(turns, user):
        yield


def _recall(key: tuple[object, bytes]) -> str | None:
    with _lock:
        _kept.move_to_end(key)
        return _kept[key]


def _keep(key: tuple[object, bytes], answer: str | None) -> str | None:
    global _kept_bytes
    with _lock:
        if key not in _kept:
            _kept[key] = answer
            _kept_bytes += _size(answer)
        while _kept_bytes > KEPT_BYTES:
            _kept_bytes -= _size(_kept.popitem(last=False)[1])
    return answer


def _size(answer: str | None) -> int:
    return sys.getsizeof(answer) + 250  # With its key.
