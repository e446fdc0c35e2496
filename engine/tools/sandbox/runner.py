"""The server's walls, as the operator configured them."""

import asyncio
import shlex
import tarfile
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

from engine.tools.sandbox.changes import AFTER, BEFORE, Written, read_changes
from engine.tools.sandbox.setup import Content, Setup, mark_used
from loopwright.errors import Unavailable
from loopwright.workspace.probe import probe
from loopwright.workspace.process import Outcome, run_confined
from loopwright.workspace.view import View, system_folders
from loopwright.workspace.walls import MEGABYTE, OWN, Limits, Walls

SETUP_SECONDS = 900
WORK, HOME = OWN / "work", OWN / "home"

_SYSTEM_PATH = "/usr/local/bin:/usr/local/go/bin:/usr/bin:/bin"
_USAGE = "Set it to bubblewrap, then any of setup=network, mount=/FOLDER, disk=MEGABYTES and memory=MEGABYTES."
_NO_NETWORK = " It has no network unless the operator adds setup=network to LOOPWRIGHT_SANDBOX."


@dataclass
class Sandbox:
    cache: Path
    hidden: list[Path]
    mounts: list[Path] = field(default_factory=list)
    limits: Limits = field(default_factory=Limits)
    network: bool = False  # For `setup`, and for a command that a person allows it.
    _has_held: bool = False

    @classmethod
    def configured(cls, setting: str, data_folder: Path, hidden: Iterable[Path | str] = ()) -> "Sandbox | None":
        """From the value of LOOPWRIGHT_SANDBOX. None if that is empty, and ValueError if it makes no sense."""
        if not setting.strip():
            return None
        kind, *options = shlex.split(setting)
        if kind != "bubblewrap":
            raise ValueError(f"LOOPWRIGHT_SANDBOX names no sandbox: {kind!r}. {_USAGE}")
        box = cls(data_folder / "sandbox", [data_folder, Path(".env"), *map(Path, filter(None, hidden))])
        for option in options:
            match option.partition("="):
                case "setup", _, "network":
                    box.network = True
                case "mount", _, folder if folder.startswith("/") and folder.strip("/"):
                    box.mounts.append(Path(folder))
                case "disk", _, size if size.isdecimal() and int(size):
                    box.limits = replace(box.limits, disk=int(size) * MEGABYTE)
                case "memory", _, size if size.isdecimal() and int(size):
                    box.limits = replace(box.limits, memory=int(size) * MEGABYTE)
                case _:
                    raise ValueError(f"LOOPWRIGHT_SANDBOX has an unknown option: {option!r}. {_USAGE}")
        return box

    async def probe(self) -> str | None:
        """Why no command can be run here, and what to do. None if all is well."""
        try:
            await probe(self._walls())
            await run_confined(self._walls(), "true", archive=_archive({}), timeout=30)
        except Unavailable as error:
            return str(error)
        return None

    async def change(
        self, command: str, files: Mapping[str, Content], **options: Any
    ) -> tuple[Outcome, dict[str, Written | None] | None]:
        """As `run`, with what the command changed. That is None if it was stopped."""
        with tempfile.TemporaryFile() as keep:
            wrapped = f"{BEFORE}; exec /bin/sh -c {shlex.quote(command)}"
            outcome = await self.run(wrapped, files, keep=keep, keeping=AFTER, **options)
            keep.seek(0)
            return outcome, None if outcome.stopped else await asyncio.to_thread(read_changes, keep, files)

    async def run(
        self,
        command: str,
        files: Mapping[str, Content],
        *,
        timeout: float,
        setup: Setup | None = None,
        network: bool = False,
        **kept: Any,
    ) -> Outcome:
        """Cancelling it ends every process that the command started. Raises Unavailable."""
        if not self._has_held:
            await probe(self._walls())
            self._has_held = True
        walls = self._walls(network=network and self.network)
        if setup is None:
            return await run_confined(walls, command, archive=_archive(files), timeout=timeout, **kept)
        result = setup.place_in(self.cache, repr((self.mounts, self.network)))
        if not result.exists() and (failure := await self._set_up(setup, result)):
            return failure
        with result.open("rb") as installed:
            mark_used(result)
            archive = chain(iter(partial(installed.read, MEGABYTE), b""), _archive(files))
            return await run_confined(walls, command, archive=archive, timeout=timeout, **kept)

    def _walls(self, *, network: bool = False) -> Walls:
        tools = [WORK / ".venv/bin", WORK / "node_modules/.bin", HOME / ".local/bin"]
        path = ":".join([*map(str, tools), *(str(mount / "bin") for mount in self.mounts), _SYSTEM_PATH])
        variables = {
            "PATH": path,
            "HOME": str(HOME),
            "USER": "sandbox",
            "LANG": "C.UTF-8",
            "CI": "true",
            "NO_COLOR": "1",
        }
        disk = self.limits.disk
        empty = {Path("/tmp"): disk // 4, Path("/dev/shm"): disk // 8, OWN: disk}
        view = View(shown=[*system_folders(network=network), *self.mounts], hidden=self.hidden, empty=empty)
        return Walls(view, WORK, variables, network, self.limits)

    async def _set_up(self, setup: Setup, result: Path) -> Outcome | None:
        self.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        result.parent.mkdir(exist_ok=True)
        unfinished = result.with_name(f"{uuid4().hex}.part")
        try:
            with unfinished.open("wb") as keep:
                walls, archive = self._walls(network=self.network), _archive(setup.files)
                outcome = await run_confined(walls, setup.command, archive=archive, timeout=SETUP_SECONDS, keep=keep)
            if outcome.exit_code == 0:
                unfinished.replace(result)
                return None
        finally:
            unfinished.unlink(missing_ok=True)
        code = "" if outcome.exit_code is None else f" with exit code {outcome.exit_code}"
        cause = f"The setup command failed{code}.{'' if self.network else _NO_NETWORK}"
        return Outcome(None, f"{outcome.output.rstrip()}\n{cause}".lstrip(), "setup")


def _archive(files: Mapping[str, Content]) -> Iterator[bytes]:
    now = int(time.time())
    for path, file in files.items():
        header = tarfile.TarInfo(f"work/{path}")
        header.size, header.mode, header.mtime = len(file.data), 0o755 if file.executable else 0o644, now
        yield header.tobuf(tarfile.GNU_FORMAT, "utf-8")
        yield from (file.data[start : start + MEGABYTE] for start in range(0, header.size, MEGABYTE))
        yield bytes(-header.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
