"""Text that is piped to a command, such as a failing test's output, is a part of its request."""

import os
import stat
import sys
import threading
from contextlib import suppress

from loopwright.errors import WrongUse
from loopwright.secrets import is_secret, replace_passwords
from loopwright.terminal.screen import Screen

MAX_REQUEST = 100_000
HEADING = "\n\nPiped in:\n"


def with_piped(screen: Screen, request: str) -> str:
    if not (text := _read(screen).strip("\r\n")).strip():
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


def _read(screen: Screen) -> str:
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except (AttributeError, OSError, ValueError):  # There is no standard input.
        return ""
    if not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        return ""
    notice = threading.Timer(2, screen.note, ["Waiting for the end of the piped input. To give none, add </dev/null."])
    notice.start()
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as piped:
            return piped.read(MAX_REQUEST + 1).replace("\0", "")
    finally:
        notice.cancel()
