"""Work in a process of its own, where it costs bounded time and memory, and cannot keep the server's interpreter."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

from engine.slow import Turns, stop_if_abandoned


@contextmanager
def turn_at(turns: Turns, user: UUID | None) -> Iterator[None]:
    ticket = turns.ask(user)
    try:
        while not wait([ticket], timeout=0.2).done:
            stop_if_abandoned()
        yield
    finally:
        turns.leave(user, ticket)


def call_apart(call: Callable[[], str | bytes], memory: int, seconds: float) -> bytes | None:
    """The answer of a call that can be pickled and needs no database, text in UTF-8. None if it passed a limit."""
    try:
        return run_module("engine.confined", [str(memory), str(seconds)], pickle.dumps(call), seconds)
    except TimeoutError:
        return None


def run_module(module: str, arguments: list[str], data: bytes, seconds: float) -> bytes | None:
    """What it writes when it reads the data, or None if it fails. Raises TimeoutError."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    # It gets none of the server's keys.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    # Each thread reserves address space, which counts toward the cap.
    environment |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "MALLOC_ARENA_MAX": "2"}
    deadline = time.monotonic() + seconds
    # From a file, since `communicate` does not go on writing to a pipe after a timeout.
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        with subprocess.Popen(
            command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        ) as process:
            try:
                while (left := deadline - time.monotonic()) > 0:
                    try:
                        output, _ = process.communicate(timeout=min(left, 0.2))
                    except subprocess.TimeoutExpired:
                        stop_if_abandoned()
                    else:
                        return None if process.returncode else output
            finally:
                process.kill()
    raise TimeoutError
