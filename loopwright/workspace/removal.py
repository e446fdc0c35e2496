"""Removes what a command has left."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path


def is_folder(place: str) -> bool:
    """If a command has closed it, it is opened again."""
    try:
        mode = os.lstat(place).st_mode
    except FileNotFoundError:
        return False
    if stat.S_ISDIR(mode) and mode & 0o700 != 0o700:
        os.chmod(place, 0o755)
    return stat.S_ISDIR(mode)


def remove(folder: Path) -> None:
    """Whatever modes a command left in it, and never through a link."""
    shutil.rmtree(folder, ignore_errors=True)
    if is_folder(str(folder)):
        for above, inner, _ in os.walk(folder):
            for name in inner:
                with suppress(OSError):
                    is_folder(os.path.join(above, name))
        shutil.rmtree(folder, ignore_errors=True)
