"""One command, from its start to its end. All that it starts ends with it.

Behind walls, standard error carries the wrapper's own reports. Files can go in as a tar stream on standard input and
be unpacked inside, so that a server's disk never holds a copy, and nothing that a command made is unpacked outside.
"""

import asyncio
import os
import re
import signal
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from loopwright.errors import Unavailable
from loopwright.workspace.allowed import find_bubblewrap
from loopwright.workspace.output import Output
from loopwright.workspace.walls import MAX_PROCESSES, MEGABYTE, OWN, Limits, Walls

MAX_PRINTED = 16 * MEGABYTE
UNPACK_SECONDS = 120
NOBODY = 65534

_CROWD = MAX_PROCESSES * 3 // 4  # Below the kernel's limit, which a command could sit at for ever.
_WRAPPER = f"""
[ $$ = 1 ] || {{ echo "The command would see this machine's processes." >&2; exit 1; }}
[ -z "$2" ] || tar -xif - -C {OWN} --no-same-owner || {{ echo "The files could not be unpacked." >&2; exit 1; }}
printf '%s:x:1000:1000::%s:/bin/sh\\n' "$USER" "$HOME" > {OWN}/passwd
printf '%s:x:1000:\\n' "$USER" > {OWN}/group
printf '127.0.0.1 localhost sandbox\\n::1 localhost\\n' > {OWN}/hosts
[ ! -e {OWN}/outer-hosts ] || cat {OWN}/outer-hosts >> {OWN}/hosts
echo ready >&2 || exit
exec 3>&2 2>&1 </dev/null
/bin/sh -c "$1" 3>&-
code=$? keep=$3
set -- /proc/[0-9]*/task/*
echo $# >&3
kill -9 -1 2>/dev/null
[ -z "$keep" ] || (cd {OWN} && eval "$keep") >&3 || exit
exit $code
"""

Stop = Literal["time", "output", "processes", "setup"]


class Outcome(NamedTuple):
    exit_code: int | None  # None if it was stopped.
    output: str  # Its start and its end, then why it was stopped, if it was.
    stopped: Stop | None = None


class _Stopped(Exception):
    def __init__(self, stop: Stop, cause: str) -> None:
        self.stop, self.cause = stop, cause


async def run_confined(
    walls: Walls,
    command: str,
    *,
    timeout: float,
    secrets: Iterable[str] = (),
    archive: Iterable[bytes] | None = None,
    keep: IO[bytes] | None = None,
    keeping: str = "[ $code != 0 ] || tar -cf - work home",
) -> Outcome:
    """`archive` fills `work` and `home` in the walls' own folder.

    `keep` gets what the script `keeping` prints there once the command has ended: by default, both if it succeeded.
    """
    wrapped = ["/bin/sh", "-c", _WRAPPER, "sh", command, "" if archive is None else "unpack", keeping if keep else ""]
    async with AsyncExitStack() as stack:
        process, printed = await _start(walls, wrapped, stack)
        assert process.stdin and process.stderr
        feeding = asyncio.create_task(_feed(process.stdin, archive or ()))
        stack.push_async_callback(_cancel, [feeding])
        await _until_ready(process.stderr)
        output, limits = Output(secrets), walls.limits
        jobs = [_collect(printed, output, limits), _finish(process, keep, limits), _watch(process, timeout, limits)]
        return await _see_through(process, output, jobs)


async def run_unconfined(
    command: str, folder: Path, variables: Mapping[str, str], *, timeout: float, secrets: Iterable[str] = ()
) -> Outcome:
    """With all the rights of this process, so only if the person has agreed."""
    streams: dict[str, Any] = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
    starting = asyncio.create_task(
        asyncio.create_subprocess_shell(
            command, stdin=asyncio.subprocess.DEVNULL, cwd=folder, env=variables, start_new_session=True, **streams
        )
    )
    try:
        # Cancelled while it starts, asyncio would end only the shell, and then wait for what that had started.
        return await _follow(await asyncio.shield(starting), timeout, secrets)
    except asyncio.CancelledError:
        _kill_group(await starting)
        raise


def _kill_group(process: asyncio.subprocess.Process) -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()


async def _follow(process: asyncio.subprocess.Process, timeout: float, secrets: Iterable[str]) -> Outcome:
    assert process.stdout
    output = Output(secrets)
    collecting = asyncio.create_task(_collect(process.stdout, output, None))

    async def watch() -> None:
        try:
            await _watch(process, timeout, None)
        finally:
            _kill_group(process)
            # A daemon that has left the group may keep the pipe open, and asyncio has no public way to close it.
            await asyncio.wait([collecting], timeout=2)
            process._transport.close()  # type: ignore[attr-defined]
            await _cancel([collecting])

    return await _see_through(process, output, [watch()])


async def _see_through(
    process: asyncio.subprocess.Process, output: Output, jobs: list[Coroutine[None, None, None]]
) -> Outcome:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    except _Stopped as stopped:
        text = f"{output.text(stopped=True)}\nThe command was stopped: {stopped.cause}."
        return Outcome(None, text.lstrip(), stopped.stop)
    finally:
        await _cancel(tasks)
    return Outcome(process.returncode, output.text())


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _start(
    walls: Walls, command: list[str], stack: AsyncExitStack
) -> tuple[asyncio.subprocess.Process, asyncio.StreamReader]:
    bwrap = find_bubblewrap()
    reading, writing = os.pipe()
    with open(writing, "wb") as sink:
        printed = asyncio.StreamReader()
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(printed),
            open(reading, "rb"),  # noqa: SIM115
        )
        stack.callback(transport.close)
        try:
            pipe = asyncio.subprocess.PIPE
            options: dict[str, Any] = {"stdin": pipe, "stdout": sink, "stderr": pipe, "start_new_session": True}
            if walls.limits and os.geteuid() == 0:
                # Started by root, the command would be root under another number: past every limit.
                options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
                os.fchown(writing, NOBODY, NOBODY)  # So that it can open /dev/stdout.
            # As arguments, the variables could be read by every user of this machine.
            arguments = [*walls.arguments(bwrap), *command]
            process = await asyncio.create_subprocess_exec(*arguments, env=walls.variables, cwd="/", **options)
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
        advice = "Each mounted folder must exist, and be readable by this user, or by `nobody` if a server is root."
    elif "No space left" in error or "Wrote only" in error:
        advice = "Raise disk= in LOOPWRIGHT_SANDBOX."
    elif re.search("namespace|uid map|not permitted|Permission denied", error):
        advice = (
            "This system forbids user namespaces to ordinary users. On Ubuntu 24.04, give bwrap an AppArmor profile "
            "with `userns`. In Docker, see docs/sandbox.md."
        )
    else:
        advice = "It needs bubblewrap and /bin/sh, and on a server GNU tar, nice and prlimit (util-linux)."
    return f"The sandbox could not be made: {error.rstrip('.') or 'bubblewrap gave no reason'}. {advice}"


async def _collect(printed: asyncio.StreamReader, output: Output, limits: Limits | None) -> None:
    while chunk := await printed.read(65536):
        output.add(chunk)
        if limits and output.size > MAX_PRINTED:
            raise _Stopped("output", f"it printed more than {MAX_PRINTED // MEGABYTE} MB of output")


async def _finish(process: asyncio.subprocess.Process, keep: IO[bytes] | None, limits: Limits | None) -> None:
    assert process.stderr
    # The wrapper counts what the command left behind, for a crowd that gathered between two looks.
    with suppress(ValueError):
        count = int(await process.stderr.readline())
        if limits:
            _check_crowd(count)
    size = 0
    while chunk := await process.stderr.read(MEGABYTE):
        size += len(chunk)
        if limits and size > limits.disk:
            raise _Stopped("output", "it left more than the sandbox's disk holds")
        if keep:
            keep.write(chunk)
    await process.wait()


async def _watch(process: asyncio.subprocess.Process, timeout: float, limits: Limits | None) -> None:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + timeout
    while process.returncode is None:
        if loop.time() > deadline:
            raise _Stopped("time", f"it timed out after {timeout:g} s")
        if limits:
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
