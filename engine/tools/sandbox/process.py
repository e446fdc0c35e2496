"""One bubblewrap process, from its start to its end.

Files go in as a tar stream on standard input and are unpacked inside, so the server's disk never holds a copy, and
nothing that a command made is ever unpacked outside. Standard error carries the wrapper's own reports.
"""

import asyncio
import os
import re
import shutil
import signal
import sys
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from engine.text.clean import clean
from engine.tools.sandbox.walls import HOME, MAX_PROCESSES, MEGABYTE, Walls

MAX_PRINTED = 16 * MEGABYTE
KEPT_HEAD, KEPT_TAIL = 16_000, 48_000
UNPACK_SECONDS = 120
NOBODY = 65534

_CROWD = MAX_PROCESSES * 3 // 4  # Below the kernel's limit, which a command could sit at for ever.
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_WRAPPER = f"""
tar -xif - -C /sandbox --no-same-owner || {{ echo "The files could not be unpacked." >&2; exit 1; }}
echo sandbox:x:1000:1000::{HOME}:/bin/sh > /sandbox/passwd
echo sandbox:x:1000: > /sandbox/group
printf '127.0.0.1 localhost sandbox\\n::1 localhost\\n' > /sandbox/hosts
echo ready >&2 || exit
exec 3>&2 2>&1 </dev/null
/bin/sh -c "$1" 3>&-
code=$? keep=$2
set -- /proc/[0-9]*/task/*
echo $# >&3
kill -9 -1 2>/dev/null
if [ $code = 0 ] && [ "$keep" ]; then tar -cf - -C /sandbox work home >&3 || exit; fi
exit $code
"""

Stop = Literal["time", "output", "processes", "setup"]


class Unavailable(Exception):
    """The sandbox cannot be made, so nothing was run. The message says what to do."""


class Outcome(NamedTuple):
    exit_code: int | None  # None if it was stopped.
    output: str  # Its start and its end, then why it was stopped, if it was.
    stopped: Stop | None = None


class _Stopped(Exception):
    def __init__(self, stop: Stop, cause: str) -> None:
        self.stop, self.cause = stop, cause


class _Output:
    def __init__(self) -> None:
        self._kept = bytearray()
        self._total = 0

    async def collect(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(65536):
            self._total += len(chunk)
            self._kept += chunk
            del self._kept[KEPT_HEAD:-KEPT_TAIL]
            if self._total > MAX_PRINTED:
                raise _Stopped("output", f"it printed more than {MAX_PRINTED // MEGABYTE} MB of output")

    def __str__(self) -> str:
        left_out = self._total - len(self._kept)
        gap = f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b""
        data = self._kept[:KEPT_HEAD] + gap + self._kept[KEPT_HEAD:]
        return clean(_ESCAPES.sub("", data.decode(errors="replace")))


async def execute(
    walls: Walls,
    command: str,
    archive: Iterable[bytes],
    *,
    timeout: float,
    network: bool = False,
    keep: IO[bytes] | None = None,
) -> Outcome:
    """If the command succeeds, `keep` gets an archive of the folders as it left them."""
    output = _Output()
    arguments = [*walls.arguments(network=network), "/bin/sh", "-c", _WRAPPER, "sh", command, "keep" if keep else ""]
    async with AsyncExitStack() as stack:
        process, printed = await _start(arguments, stack)
        assert process.stdin and process.stderr
        tasks = [asyncio.create_task(_feed(process.stdin, archive))]
        try:
            await _until_ready(process.stderr)
            jobs = (output.collect(printed), _finish(process, keep, walls.disk), _watch(process, timeout))
            tasks += [asyncio.create_task(job) for job in jobs]
            await asyncio.gather(*tasks)
        except _Stopped as stopped:
            return Outcome(None, f"{output}\nThe command was stopped: {stopped.cause}.".lstrip(), stopped.stop)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return Outcome(process.returncode, str(output))


async def _start(
    arguments: list[str], stack: AsyncExitStack
) -> tuple[asyncio.subprocess.Process, asyncio.StreamReader]:
    if sys.platform != "linux":
        raise Unavailable("The sandbox needs Linux. Use the client runner, which works on any system.")
    if not (bwrap := shutil.which("bwrap")):
        raise Unavailable("bubblewrap is not installed. Install it, for example with `apt install bubblewrap`.")
    reading, writing = os.pipe()
    with open(writing, "wb") as sink:
        printed = asyncio.StreamReader()
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(printed),
            open(reading, "rb"),  # noqa: SIM115
        )
        stack.callback(transport.close)
        try:
            user: dict[str, Any] = {}
            if os.geteuid() == 0:
                # Started by root, the command would be root under another number: past every limit and file mode.
                user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
                os.fchown(writing, NOBODY, NOBODY)  # So that it can open /dev/stdout.
            pipe = asyncio.subprocess.PIPE
            # bubblewrap's own environment can be read from inside, so it gets none.
            process = await asyncio.create_subprocess_exec(
                bwrap, *arguments, stdin=pipe, stdout=sink, stderr=pipe, env={}, cwd="/", start_new_session=True, **user
            )
        except (OSError, ValueError) as error:
            raise Unavailable(f"bubblewrap could not be started: {error}.") from None
    stack.push_async_callback(_end, process)
    return process, printed


async def _end(process: asyncio.subprocess.Process) -> None:
    """When the sandbox's first process dies with bubblewrap, the kernel kills all the others."""
    assert process.stdin and process.stderr
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    if not process.stdin.is_closing():
        process.stdin.transport.abort()
    with suppress(TimeoutError):
        async with asyncio.timeout(5):
            await process.stderr.read()
            await process.wait()


async def _feed(stdin: asyncio.StreamWriter, archive: Iterable[bytes]) -> None:
    with suppress(ConnectionError):  # The sandbox has ended, and says why on its own.
        for chunk in archive:
            stdin.write(chunk)
            await stdin.drain()
            await asyncio.sleep(0)
        stdin.close()


async def _until_ready(reports: asyncio.StreamReader) -> None:
    said: list[bytes] = []
    try:
        async with asyncio.timeout(UNPACK_SECONDS):
            while (line := await reports.readline()) not in (b"ready\n", b""):
                said = [*said[-3:], line]
    except TimeoutError:
        raise Unavailable(f"The sandbox was not ready after {UNPACK_SECONDS} s.") from None
    if not line:
        raise Unavailable(_advice(" ".join(b"".join(said).decode(errors="replace").split())))


def _advice(error: str) -> str:
    if "Unknown option" in error:
        advice = "Install bubblewrap 0.8 or newer."
    elif "source path" in error or "Can't find source" in error:
        advice = "Each mount= folder must exist, and be readable by the server's user, or by `nobody` under root."
    elif "No space left" in error or "Wrote only" in error:
        advice = "Raise disk= in LOOPWRIGHT_SANDBOX."
    elif re.search("namespace|uid map|not permitted|Permission denied", error):
        advice = (
            "This system forbids user namespaces to ordinary users. On Ubuntu 24.04, give bwrap an AppArmor profile "
            "with `userns`. In Docker, see docs/sandbox.md. Or use the client runner."
        )
    else:
        advice = "It needs /bin/sh, GNU tar, nice and prlimit (util-linux)."
    return f"The sandbox could not be made: {error.rstrip('.') or 'bubblewrap gave no reason'}. {advice}"


async def _finish(process: asyncio.subprocess.Process, keep: IO[bytes] | None, room: int) -> None:
    assert process.stderr
    # The wrapper counts what the command left behind, for a crowd that gathered between two looks.
    with suppress(ValueError):
        _check_crowd(int(await process.stderr.readline()))
    while chunk := await process.stderr.read(MEGABYTE):
        if (room := room - len(chunk)) < 0:
            raise _Stopped("output", "it left more than the sandbox's disk holds")
        if keep:
            keep.write(chunk)
    await process.wait()


async def _watch(process: asyncio.subprocess.Process, timeout: float) -> None:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + timeout
    while process.returncode is None:
        if loop.time() > deadline:
            raise _Stopped("time", f"it timed out after {timeout:g} s")
        _check_crowd(_count_tasks(process.pid))
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 0.05)


def _check_crowd(count: int) -> None:
    if count > _CROWD:
        raise _Stopped("processes", f"it started too many processes and threads (over {_CROWD} at once)")


def _count_tasks(root: int) -> int:
    count, pending = 0, [str(root)]
    while pending and count <= _CROWD:
        with suppress(OSError):  # It has ended meanwhile.
            for task in Path("/proc", pending.pop(), "task").iterdir():
                count += 1
                pending += (task / "children").read_text().split()
    return count
