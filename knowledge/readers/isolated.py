"""Runs a parser in a process of its own, so that a hostile file costs bounded time and memory."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from dataclasses import asdict
from pathlib import Path

from knowledge import limits
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.html import read_html
from knowledge.readers.office import read_docx, read_pdf

_READERS = {"pdf": read_pdf, "docx": read_docx, "html": lambda data: read_html(data.decode())}
# Each parser may use its whole memory cap, so only a few run at once.
_slots = threading.BoundedSemaphore(4)


def read_isolated(reader: str, data: bytes) -> Document:
    command = [sys.executable, "-P", "-m", __name__, reader, str(limits.PARSE_MEMORY_BYTES), str(limits.PARSE_SECONDS)]
    # The parser gets none of the server's keys.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    try:
        with _slots:
            done = subprocess.run(
                command, input=data, capture_output=True, timeout=limits.PARSE_SECONDS, env=environment, check=False
            )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"Reading it took longer than the limit of {limits.PARSE_SECONDS} seconds.") from None
    if done.returncode != 0:
        megabytes = limits.PARSE_MEMORY_BYTES // limits.MEGABYTE
        raise Unreadable(f"It is corrupt, or reading it needs more than the limit of {megabytes} MB of memory.")
    answer = json.loads(done.stdout)
    if "error" in answer:
        raise Unreadable(answer["error"])
    return Document(**answer)


def _main(reader: str, memory: str, seconds: str) -> None:
    # Windows has no such limits and macOS refuses the one on memory. The parent's timeout holds everywhere.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Ends a parser whose server was killed.
        resource.setrlimit(resource.RLIMIT_CPU, (int(float(seconds)) + 5,) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (int(memory),) * 2)
    try:
        answer = asdict(_READERS[reader](sys.stdin.buffer.read()))
        del answer["original"]
    except Unreadable as error:
        answer = {"error": str(error)}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    _main(*sys.argv[1:])
