"""The sandbox as the operator configured it."""

import shlex
import tarfile
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from uuid import uuid4

from engine.tools.sandbox.process import Outcome, Unavailable, execute
from engine.tools.sandbox.setup import Content, Setup, mark_used
from engine.tools.sandbox.walls import MEGABYTE, Walls

SETUP_SECONDS = 900

_USAGE = "Set it to bubblewrap, then any of setup=network, mount=/FOLDER, disk=MEGABYTES and memory=MEGABYTES."
_NO_NETWORK = " It has no network unless the operator adds setup=network to LOOPWRIGHT_SANDBOX."


@dataclass(frozen=True)
class Sandbox:
    cache: Path
    walls: Walls
    network: bool = False  # For `setup` alone.

    @classmethod
    def configured(cls, setting: str, data_folder: Path, hidden: Iterable[Path | str] = ()) -> "Sandbox | None":
        """From the value of LOOPWRIGHT_SANDBOX. None if that is empty, and ValueError if it makes no sense."""
        if not setting.strip():
            return None
        kind, *options = shlex.split(setting)
        if kind != "bubblewrap":
            raise ValueError(f"LOOPWRIGHT_SANDBOX names no sandbox: {kind!r}. {_USAGE}")
        walls, network = Walls(hidden=[data_folder, Path(".env"), *map(Path, filter(None, hidden))]), False
        for option in options:
            match option.partition("="):
                case "setup", _, "network":
                    network = True
                case "mount", _, folder if folder.startswith("/") and folder.strip("/"):
                    walls = replace(walls, mounts=[*walls.mounts, Path(folder)])
                case "disk", _, size if size.isdecimal() and int(size):
                    walls = replace(walls, disk=int(size) * MEGABYTE)
                case "memory", _, size if size.isdecimal() and int(size):
                    walls = replace(walls, memory=int(size) * MEGABYTE)
                case _:
                    raise ValueError(f"LOOPWRIGHT_SANDBOX has an unknown option: {option!r}. {_USAGE}")
        return cls(data_folder / "sandbox", walls, network)

    async def probe(self) -> str | None:
        """Why no command can be run here, and what to do. None if all is well."""
        try:
            outcome = await self.run("true", {}, timeout=30)
        except Unavailable as error:
            return str(error)
        return None if outcome.exit_code == 0 else f"The sandbox cannot run a command: {outcome.output}"

    async def run(
        self, command: str, files: Mapping[str, Content], *, timeout: float, setup: Setup | None = None
    ) -> Outcome:
        """Cancelling it ends every process that the command started. Raises Unavailable."""
        if setup is None:
            return await execute(self.walls, command, _archive(files), timeout=timeout)
        result = setup.place_in(self.cache, repr((self.walls.mounts, self.network)))
        if not result.exists() and (failure := await self._set_up(setup, result)):
            return failure
        with result.open("rb") as installed:
            mark_used(result)
            archive = chain(iter(partial(installed.read, MEGABYTE), b""), _archive(files))
            return await execute(self.walls, command, archive, timeout=timeout)

    async def _set_up(self, setup: Setup, result: Path) -> Outcome | None:
        self.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        result.parent.mkdir(exist_ok=True)
        unfinished = result.with_name(f"{uuid4().hex}.part")
        try:
            with unfinished.open("wb") as keep:
                archive = _archive(setup.files)
                outcome = await execute(
                    self.walls, setup.command, archive, timeout=SETUP_SECONDS, network=self.network, keep=keep
                )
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
