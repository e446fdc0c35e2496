"""A project's `setup` command: which files it sees, and where its result is kept."""

import hashlib
import json
import os
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

KEPT_PER_OWNER = 4
KEPT_DAYS = 14

_DEPENDENCY_FILE = re.compile(
    r"""(.*/)?(
    [^/]*(requirements|constraints)[^/]*\.(txt|in) | requirements/[^/]+ | pyproject\.toml | setup\.cfg | Pipfile
    | package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-(lock|workspace)\.yaml | \.yarnrc\.yml | [^/]+\.lockb?
    | go\.(mod|sum|work) | Cargo\.toml | Gemfile | [^/]+\.gemspec | composer\.json | pom\.xml | [^/]+\.gradle(\.kts)?
    | mix\.exs | [^/]+\.csproj
    )""",
    re.VERBOSE,
)


class Content(Protocol):
    @property
    def data(self) -> bytes: ...

    @property
    def executable(self) -> bool: ...


def setup_paths(paths: Collection[str], command: str) -> list[str]:
    """The files that list dependencies, and any that the command names."""
    named = {word.removeprefix("./") for word in re.split(r"""[\s"'=;&|<>()]+""", command)}
    return [path for path in paths if path in named or _DEPENDENCY_FILE.fullmatch(path)]


@dataclass(frozen=True)
class Setup:
    command: str
    files: Mapping[str, Content]  # It may have the network, so these must be files that a person has accepted.
    owner: str

    def place_in(self, cache: Path, surroundings: str) -> Path:
        hashes = {path: hashlib.sha256(file.data).hexdigest() for path, file in self.files.items()}
        key = json.dumps([self.command, hashes, surroundings], sort_keys=True)
        return cache / _short_hash(self.owner) / f"{_short_hash(key)}.tar"


def mark_used(result: Path) -> None:
    """Each owner keeps the few results that were used last, and nobody keeps one that has long lain idle."""
    os.utime(result)
    with suppress(FileNotFoundError):  # Another run is tidying too.
        for path in sorted(result.parent.glob("*.tar"), key=os.path.getmtime)[:-KEPT_PER_OWNER]:
            path.unlink()
        for path in result.parent.parent.glob("*/*"):
            if time.time() - path.stat().st_mtime > (KEPT_DAYS if path.suffix == ".tar" else 1) * 86400:
                path.unlink()


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
