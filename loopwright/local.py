"""Finds the server on this machine's data folder, or starts one that lasts as long as this process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from loopwright.data_folder import data_folder
from loopwright.errors import Unreachable

ADDRESS_FILE, ADDRESS_LOCK, TOKEN_FILE, LOG_FILE = "address.json", "address.lock", "terminal_token", "terminal.log"
START_SECONDS = 300  # A first start migrates the database.
STOP_SECONDS = 15
# A person's own server that goes away may be restarting, and could not if this process took its place at once.
RESTART_SECONDS = 15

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
        temporary = bool(os.environ.get("LOOPWRIGHT_TEMPORARY"))
        (home / ADDRESS_FILE).write_text(json.dumps({"url": url, "folder": os.getcwd(), "temporary": temporary}))
    except OSError:  # Another web process of this deployment has it, or the disk is full.
        lock.release()
        return None
    return lock


class LocalServer:
    def __init__(self, tell: Callable[[str], None]) -> None:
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

    def locate(self) -> str:
        """The address of a server that runs now."""
        patience = time.monotonic() + (0 if self.temporary else RESTART_SECONDS)
        deadline, started = patience + START_SECONDS, False
        while not (url := self._announced()):
            if time.monotonic() > deadline:
                raise Unreachable(f"The server did not start. See {self.home / LOG_FILE}.")
            if time.monotonic() >= patience and not self._is_starting() and not self._is_held("serve.lock"):
                if started:
                    lines = (self.home / LOG_FILE).read_text(errors="replace").strip().splitlines()
                    raise Unreachable(f"The server cannot start: {lines[-1] if lines else 'it gave no reason'}")
                self._start()
                started = True
            time.sleep(0.05)
        return url

    def token(self, *, fresh: bool = False) -> str:
        """Of the first administrator. Whoever can read the data folder has that power already."""
        path = self.home / TOKEN_FILE
        if fresh or not path.exists():
            folder = self._folder if self._folder.is_dir() else self.home
            command = self._command(_COMMAND, "token")
            made = subprocess.run(command, cwd=folder, env=self._environment, capture_output=True, text=True)
            if made.returncode:
                raise Unreachable(f"Cannot make a token, so set LOOPWRIGHT_TOKEN. {made.stderr.strip()[-500:]}")
            draft = path.with_suffix(f".{os.getpid()}")
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                file.write(made.stdout)
            draft.replace(path)
        return path.read_text().strip()

    def stop(self) -> None:
        """Only a server that this process started. Its runs go on at the next start."""
        for process in self._processes:
            process.terminate()
        while self._processes:
            process = self._processes.pop()
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _announced(self) -> str | None:
        try:
            if not self._is_held(ADDRESS_LOCK):
                return None
            address = json.loads((self.home / ADDRESS_FILE).read_text())
        except (OSError, ValueError):
            return None
        self._folder, self.temporary = Path(address["folder"]), address["temporary"]
        return address["url"]

    def _is_held(self, name: str) -> bool:
        if not (self.home / name).exists():
            return False
        try:
            with FileLock(self.home / name, timeout=0):
                return False
        except Timeout:
            return True

    def _is_starting(self) -> bool:
        return bool(self._processes) and self._processes[0].poll() is None

    def _start(self) -> None:
        self.stop()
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
                    self._command(_TIED + _COMMAND, *command),
                    cwd=self.home,
                    env=self._environment | {"LOOPWRIGHT_TEMPORARY": "1"},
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
