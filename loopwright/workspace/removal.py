"""Removes what a command has left."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path


def folder_status(place: str) -> os.stat_result | None:
    """None if it is no folder. If a command has closed it, it is opened again."""
    try:
        status = os.lstat(place)
    except FileNotFoundError:
        return None
    if not stat.S_ISDIR(status.st_mode):
        return None
    if status.st_mode & 0o700 != 0o700:
        os.chmod(place, 0o755)
    return status


def remove(folder: Path) -> None:
    """Whatever modes a command left in it, and never through a link."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder_status(str(folder)):
        for above, inner, _ in os.walk(folder):
            for name in inner:
                with suppress(OSError):
                    folder_status(os.path.join(above, name))
        shutil.rmtree(folder, ignore_errors=True)
