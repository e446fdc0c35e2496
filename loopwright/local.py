"""Finds the server on this machine's data folder, or starts one."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from loopwright.data_folder import data_folder
from loopwright.errors import Unreachable, WrongUse

ADDRESS_FILE, ADDRESS_LOCK, TOKEN_FILE, LOG_FILE = "address.json", "address.lock", "terminal_token", "terminal.log"
SERVE_LOCK, USERS = "serve.lock", "terminals"
TEMPORARY = "LOOPWRIGHT_TEMPORARY"  # Set for a server that a command or a client has started.
STAYS_WITH = "LOOPWRIGHT_STAYS_WITH"  # A hash of the settings that a server which stays was started with.
STAY_SECONDS = 600
START_SECONDS = 300  # A start after an upgrade migrates the database.
STOP_SECONDS = 15
# A person's own server that goes away may be restarting, and could not if this process took its place at once.
RESTART_SECONDS = 15

# These differ from one shell or window to the next, and are no settings.
_OF_THE_SHELL = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOWID|STY|(TMUX|TERM|ITERM|KITTY|WEZTERM|WT_|SSH_|GIT_).*"
)
_COMMAND = "import sys; sys.path.insert(0, sys.argv.pop(1)); from config.cli import main; main()"
# The pipe closes when this process ends, however it ends.
_TIED = (
    "import os, signal, threading; "
    "threading.Thread(target=lambda: (os.read(0, 1), signal.raise_signal(signal.SIGTERM)), daemon=True).start(); "
)


def announce(home: Path, url: str) -> FileLock | None:
    """For a server. Its address counts for as long as it holds the lock, which the system drops when it dies."""
    lock = FileLock(home / ADDRESS_LOCK, timeout=0.2)
    try:
        lock.acquire()
        address = {"url": url, "folder": os.getcwd(), "temporary": bool(os.environ.get(TEMPORARY))}
        (home / ADDRESS_FILE).write_text(json.dumps(address | {"stays_with": os.environ.get(STAYS_WITH) or None}))
    except OSError:  # Another web process of this deployment has it, or the disk is full.
        lock.release()
        return None
    return lock


def awaits_token(home: Path) -> bool:
    """For a server: the command that started it has no token. To make one in a process of its own takes a second."""
    return bool(os.environ.get(TEMPORARY)) and not (os.environ.get("LOOPWRIGHT_TOKEN") or (home / TOKEN_FILE).exists())


def keep_token(home: Path, token: str) -> None:
    draft = home / f"{TOKEN_FILE}.{os.getpid()}"
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(token)
    draft.replace(home / TOKEN_FILE)


def stay_seconds() -> float:
    given = os.environ.get("LOOPWRIGHT_STAY_SECONDS", "").strip()
    if given and not given.isdecimal():
        raise WrongUse(f'LOOPWRIGHT_STAY_SECONDS must be a whole number, 0 or more, not "{given}".')
    return int(given or STAY_SECONDS)


def is_used(home: Path) -> bool:
    """Whether a command or a client works with the server. Each holds a lock of its own for as long."""
    for lock in (home / USERS).glob("*.lock"):
        if _is_held(lock):
            return True
        with suppress(OSError):
            # One that has just been made may be about to be taken.
            if time.time() - lock.stat().st_mtime > 60:
                lock.unlink()
    return False


def dismiss(home: Path) -> bool:
    """Ends a server that stayed after its command, unless another uses it. True if none runs now."""
    if _address_in(home).get("stays_with") and not is_used(home):
        (home / ADDRESS_FILE).unlink(missing_ok=True)  # It watches for that.
        deadline = time.monotonic() + STOP_SECONDS
        while is_running(home) and time.monotonic() < deadline:
            time.sleep(0.02)
    return not is_running(home)


def is_running(home: Path) -> bool:
    return _is_held(home / ADDRESS_LOCK) or _is_held(home / SERVE_LOCK)


def _address_in(home: Path) -> dict[str, Any]:
    """Empty unless a server runs."""
    try:
        return json.loads((home / ADDRESS_FILE).read_text()) if _is_held(home / ADDRESS_LOCK) else {}
    except (OSError, ValueError):
        return {}


def _is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


class LocalServer:
    def __init__(self, tell: Callable[[str], None], *, stay: bool = False) -> None:
        """With `stay`, a server that this starts outlives it, while it has nothing to do, for `stay_seconds`."""
        given = os.environ.get("LOOPWRIGHT_HOME", "").strip()
        self.home = data_folder()
        self.temporary = True
        self._tell, self._folder = tell, self.home
        self._processes: list[subprocess.Popen[bytes]] = []
        self._environment = os.environ | {"LOOPWRIGHT_HOME": str(self.home), "LOOPWRIGHT_URL": ""}
        self._environment |= {"DJANGO_SETTINGS_MODULE": "config.settings"}
        if not given:
            # In a programmer's shell these name the database of their own project.
            self._environment.pop("DATABASE_URL", None)
            self._environment.pop("REDIS_URL", None)
        self._stays = stay and stay_seconds() > 0 and not self._environment.get("REDIS_URL")
        self._use: FileLock | None = None
        self._locating = threading.Lock()

    def locate(self) -> str:
        """The address of a server that runs now."""
        with self._locating:
            if not self._use:
                if _address_in(self.home).get("stays_with") not in (None, self._settings()):
                    dismiss(self.home)
                self._use = self._take_use()
            return self._await_server()

    def run(self, *arguments: str, settings: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        """One of the server's own commands, with the server's settings and these."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder, environment = (
            self._folder if self._folder.is_dir() else self.home,
            {**self._environment, **(settings or {})},
        )
        command = self._command(_COMMAND, *arguments)
        return subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    def _await_server(self) -> str:
        patience = time.monotonic() + (0 if self.temporary else RESTART_SECONDS)
        deadline, started = patience + START_SECONDS, False
        while not (url := self._announced()):
            if time.monotonic() > deadline:
                raise Unreachable(f"The server did not start. See {self.home / LOG_FILE}.")
            if time.monotonic() >= patience and not self._is_starting() and not _is_held(self.home / SERVE_LOCK):
                if started:
                    lines = (self.home / LOG_FILE).read_text(errors="replace").strip().splitlines()
                    raise Unreachable(f"The server cannot start: {lines[-1] if lines else 'it gave no reason'}")
                self._start()
                started = True
            time.sleep(0.02)
        return url

    def token(self, *, fresh: bool = False) -> str:
        """Of the first administrator. Whoever can read the data folder has that power already."""
        path = self.home / TOKEN_FILE
        if fresh or not path.exists():
            made = self.run("token")
            if made.returncode:
                raise Unreachable(f"Cannot make a token, so set LOOPWRIGHT_TOKEN. {made.stderr.strip()[-500:]}")
            keep_token(self.home, made.stdout)
        return path.read_text().strip()

    def stop(self) -> None:
        """Only a server that this process started. Its runs go on at the next start."""
        if self._use:
            self._use.release()
            with suppress(OSError):
                os.unlink(self._use.lock_file)
            self._use = None
        if not self._stays:
            self._end_processes()

    def _end_processes(self) -> None:
        for process in self._processes:
            process.terminate()
        while self._processes:
            process = self._processes.pop()
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _take_use(self) -> FileLock:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.home / USERS / f"{uuid4().hex}.lock", thread_local=False)
        with suppress(OSError):  # The disk is full. A server that leaves is started again.
            lock.acquire()
        return lock

    def _settings(self) -> str:
        """A hash of what a server would start with: the variables, the files that they name, and the program."""
        variables = sorted(item for item in self._environment.items() if not _OF_THE_SHELL.fullmatch(item[0]))
        own = [value for name, value in variables if name.startswith("LOOPWRIGHT_")]
        with suppress(OSError):
            own.append((self.home / ".env").read_text(errors="replace"))
        named = [self.home / os.path.expanduser(word.strip()) for word in re.split(r"""[,="'\n\0]""", ",".join(own))]
        places = [Path(__file__), Path(__file__).parents[1], *filter(os.path.isfile, named)]
        return hashlib.sha256(
            ascii((variables, own, [place.stat().st_ctime_ns for place in places])).encode()
        ).hexdigest()

    def _announced(self) -> str | None:
        if address := _address_in(self.home):
            self._folder, self.temporary = Path(address["folder"]), address["temporary"]
        return address.get("url")

    def _is_starting(self) -> bool:
        return bool(self._processes) and self._processes[0].poll() is None

    def _start(self) -> None:
        self._end_processes()
        self._tell(f"Starting a server on {self.home}.")
        here = Path(".env")
        if here.is_file() and here.resolve().parent != self.home and b"LOOPWRIGHT_" in here.read_bytes():
            self._tell(f"It does not read the .env here. Export those settings, or put them in {self.home / '.env'}.")
        commands = [["serve", "--port", "0"], *([["worker"]] if self._environment.get("REDIS_URL") else [])]
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Not in the working folder: its .env may be a stranger's, or name another program's database.
        with open(os.open(self.home / LOG_FILE, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as log:
            self._processes = [
                subprocess.Popen(
                    self._command(_COMMAND if self._stays else _TIED + _COMMAND, *command),
                    cwd=self.home,
                    env=self._environment | {TEMPORARY: "1", STAYS_WITH: self._settings() if self._stays else ""},
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
                for command in commands
            ]

    @staticmethod
    def _command(code: str, *arguments: str) -> list[str]:
        return [sys.executable, "-c", code, str(Path(__file__).resolve().parents[1]), *arguments]
