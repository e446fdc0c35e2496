"""Runs a parser in a process of its own, so that a hostile file costs bounded time and memory."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID

from engine.slow import Turns, stop_if_abandoned
from knowledge import limits
from knowledge.passages import Section
from knowledge.readers.document import Document, Unreadable

# Each parser may use its whole memory cap, so only a few run at once.
_parsers = Turns(each=2, in_all=4)
_recognisers = Turns(each=1, in_all=2)


def has_ocr() -> bool:
    return importlib.util.find_spec("rapidocr") is not None


def read_isolated(reader: str, data: bytes, user: UUID | None = None) -> Document:
    """`reader` is one of those that `parser` knows."""
    needs_ocr = reader in ("scan", "picture")
    memory = limits.OCR_MEMORY_BYTES if needs_ocr else limits.PARSE_MEMORY_BYTES
    seconds = limits.OCR_SECONDS if needs_ocr else limits.PARSE_SECONDS
    with _turn(_recognisers if needs_ocr else _parsers, user):
        answer = _run([reader, str(memory), str(seconds), "ocr" * has_ocr()], data, seconds)
    if answer is None:
        megabytes = memory // limits.MEGABYTE
        raise Unreadable(f"It is corrupt, or reading it needs more than the limit of {megabytes} MB of memory.")
    if "needs_ocr" in answer:
        return read_isolated("scan", data, user)
    if "error" in answer:
        raise Unreadable(answer["error"])
    return Document(**answer | {"sections": [Section(*section) for section in answer["sections"]]})


@contextmanager
def _turn(turns: Turns, user: UUID | None) -> Iterator[None]:
    ticket = turns.ask(user)
    try:
        while not wait([ticket], timeout=0.2).done:
            stop_if_abandoned()
        yield
    finally:
        turns.leave(user, ticket)


def _run(arguments: list[str], data: bytes, seconds: float) -> Any:
    command = [sys.executable, "-P", "-m", "knowledge.readers.parser", *arguments]
    # The parser gets none of the server's keys.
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
        ) as parser:
            try:
                while (left := deadline - time.monotonic()) > 0:
                    try:
                        output, _ = parser.communicate(timeout=min(left, 0.2))
                    except subprocess.TimeoutExpired:
                        stop_if_abandoned()
                    else:
                        return None if parser.returncode else json.loads(output)
            finally:
                parser.kill()
    raise Unreadable(f"Reading it took longer than the limit of {seconds} seconds.")
