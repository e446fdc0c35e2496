"""What the terminal keeps of a checkout between commands. It lies outside, where no clone or archive can bring it."""

import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_state_path

from loopwright.checkout.tree import Tree

KEPT_DAYS = 14


def cache_folder(tree: Tree) -> Path:
    """For what can be made again. It may not exist yet."""
    return user_cache_path("loopwright", appauthor=False) / "checkouts" / tree.key[:16]


def forget_idle(beside: Path) -> None:
    """Removes the caches next to this one that nobody has used for a while."""
    with suppress(OSError):
        os.utime(beside)
        for other in beside.parent.iterdir():
            if time.time() - other.stat().st_mtime > KEPT_DAYS * 86400:
                shutil.rmtree(other, ignore_errors=True)


def recall(tree: Tree, name: str) -> Any:
    """One of the person's choices for this checkout, or None."""
    return _read(_choices_of(tree)).get(name)


def remember(tree: Tree, name: str, value: Any) -> None:
    write_whole(_choices_of(tree), json.dumps(_read(_choices_of(tree)) | {name: value}).encode())


def _choices_of(tree: Tree) -> Path:
    return user_state_path("loopwright", appauthor=False) / "checkouts" / f"{tree.key[:16]}.json"


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}


def write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(path)
