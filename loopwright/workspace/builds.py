"""What Go and cargo built in a checkout's workspace, kept for its later commands.

The person's own build caches are not shown: they hold compiled secret files, and other projects' code.
"""

import hashlib
import os
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from loopwright.checkout.kept import forget_idle
from loopwright.workspace.copy import Copy
from loopwright.workspace.walls import OWN

GO_CACHE = OWN / "go-build"


def take_build_folder(key: str, paths: Collection[str], stack: ExitStack) -> Path | None:
    """Take it before the draft is written. Every file is then newer than the last build, so cargo trusts none."""
    if not (_folders_with("go.mod", paths) or _folders_with("Cargo.toml", paths)):
        return None
    folder = user_cache_path("loopwright", appauthor=False) / "builds" / _short_hash(key)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        stack.enter_context(FileLock(folder / "lock", timeout=0))
    except OSError:  # Another command has it, or nothing can be kept here.
        return None
    forget_idle(folder)
    return folder


def build_places(folder: Path, copy: Copy, paths: Collection[str]) -> dict[Path, Path]:
    """Where a command finds each cache, and the part of `folder` that holds it."""
    crates, locked = _folders_with("Cargo.toml", paths), _folders_with("Cargo.lock", paths)
    targets = [crate / "target" for crate in crates if crate in locked or crates.isdisjoint(crate.parents)]
    places = [GO_CACHE, *(copy.tree.root / path for path in targets if copy.make_way(path.as_posix()))]
    kept = {place: folder / _short_hash(str(place)) for place in places}
    for part in kept.values():
        part.mkdir(parents=True, exist_ok=True)
    return kept


def _folders_with(name: str, paths: Collection[str]) -> set[Path]:
    return {Path(path).parent for path in paths if path.rpartition("/")[2] == name}


def _short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
