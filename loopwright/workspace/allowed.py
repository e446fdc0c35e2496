"""What can be told of a workspace before one is made. It imports little, as most commands never make one."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopwright.data_folder import data_folder
from loopwright.errors import Unavailable, WrongUse


@dataclass(frozen=True)
class Allowed:
    """What the person gives a command beyond the default."""

    variables: Sequence[str] = ()
    paths: Sequence[Path] = ()
    network: bool = False
    unconfined: bool = False

    def check(self) -> tuple[dict[str, str], list[Path]]:
        """The variables' values, and where the paths lead. Raises WrongUse."""
        return {name: _value_of(name) for name in self.variables}, [_readable(path) for path in self.paths]


def find_bubblewrap() -> str:
    if sys.platform != "linux":
        raise Unavailable("The sandbox needs Linux.")
    if not (bwrap := shutil.which("bwrap")):
        raise Unavailable("bubblewrap is not installed. Install it, for example with `apt install bubblewrap`.")
    return os.path.abspath(bwrap)


def _value_of(name: str) -> str:
    if "=" in name:
        raise WrongUse(f"--env takes a name alone. Export {name.partition('=')[0]} first.")
    if name not in os.environ:
        raise WrongUse(f"--env {name}: no such variable is set. Export it first.")
    return os.environ[name]


def _readable(path: Path) -> Path:
    if not os.path.exists(path):
        raise WrongUse(f"--read {path}: there is no such file or folder.")
    if (real := path.resolve()).is_relative_to(data_folder()):
        raise WrongUse(f"--read {path}: Loopwright's own data is never shown to a command.")
    return real
