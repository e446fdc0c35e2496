"""Text that is piped to a command, such as a failing test's output, is a part of its request."""

import os
import stat
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from loopwright.errors import WrongUse
from loopwright.secrets import is_secret, replace_passwords
from loopwright.terminal.screen import Screen

MAX_REQUEST = 100_000
SILENT_SECONDS = 5
LSOF = "/usr/sbin/lsof"
HEADING = "\n\nPiped in:\n"


def with_piped(screen: Screen, request: str, *, is_expected: bool) -> str:
    if not (text := _read(screen, is_expected=is_expected).strip("\r\n")).strip():
        return request
    if len(request := f"{request}{HEADING}{replace_passwords(text)}") > MAX_REQUEST:
        raise WrongUse(f"With what is piped in, the request is over {MAX_REQUEST:,} characters. Try `| tail -200`.")
    if is_secret("", text):
        raise WrongUse("What is piped in holds a private key or a token, so nothing was sent.")
    if not screen.as_json and sys.stderr.isatty():  # The person is still there to be asked.
        with suppress(OSError):
            sys.stdin = open("/dev/tty")  # noqa: SIM115
            screen.can_ask = True
    return request


def _read(screen: Screen, *, is_expected: bool) -> str:
    try:
        mode = os.fstat(descriptor := sys.stdin.fileno()).st_mode
    except (AttributeError, OSError, ValueError):  # There is no standard input.
        return ""
    if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        return ""
    data = bytearray()
    reader = threading.Thread(target=_gather, args=(descriptor, data), daemon=True)
    reader.start()
    reader.join(SILENT_SECONDS)
    if reader.is_alive():
        is_expected = is_expected or _ends_a_typed_pipeline() or _is_a_commands_output(descriptor)
        if not (is_expected or data):  # The program that called has merely left it open.
            screen.warn(f"Nothing was piped in within {SILENT_SECONDS} s, so none is used. To wait, add --piped.")
            return ""
        screen.note("Waiting for the end of the piped input. To give none, add </dev/null.")
        reader.join()
    return data.decode("utf-8-sig", errors="replace").replace("\0", "")


def _gather(descriptor: int, data: bytearray) -> None:
    """To the end, or until it is surely too long: a character has up to four bytes."""
    while len(data) <= 4 * MAX_REQUEST and (chunk := os.read(descriptor, 2**16)):
        data += chunk


def _ends_a_typed_pipeline() -> bool:
    """A shell at a prompt gives each pipeline a process group, which its first command leads."""
    if sys.platform == "win32":
        return sys.stderr.isatty()
    return sys.stderr.isatty() and os.getpgrp() not in (os.getpid(), os.getpgid(os.getppid()))


def _is_a_commands_output(descriptor: int) -> bool:
    """As in a script's pipeline. Windows does not tell."""
    if sys.platform == "darwin":
        # There, lsof gives a pipe's end an address as its device, and that of the other end as its name.
        own = _lsof("-p", str(os.getpid()), "-d", str(descriptor), "-F", "d")
        names = {line.partition(",")[0] for line in _lsof("-d", "1", "-F", "n")}
        return any(f"n->{line[1:]}" in names for line in own if line.startswith("d"))
    pipe = os.fstat(descriptor)
    for output in Path("/proc").glob("[0-9]*/fd"):
        with suppress(OSError):  # It has ended, or is another user's.
            if os.readlink(output / "1") == f"pipe:[{pipe.st_ino}]":
                return True
    return False


def _lsof(*options: str) -> list[str]:
    command = [LSOF, "-a", "-n", "-P", "-w", *options]
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=20).stdout.split("\n")
    except (OSError, subprocess.TimeoutExpired):
        return []
