"""The folder that holds a server's database and keys. Whoever has its files can act as the administrator."""

import os
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_data_path

# Any one of these sets marks another server's folder, or a backup.
_MARKS = (("loopwright.sqlite3",), ("terminal_token",), ("setup.lock", "secret_key"), ("setup.lock", "serve.lock"))


def data_folder() -> Path:
    given = os.environ.get("LOOPWRIGHT_HOME", "").strip()
    return Path(given or user_data_path("loopwright", appauthor=False)).expanduser().resolve()


def is_data_folder(folder: Path) -> bool:
    """`folder` is a resolved path."""
    return folder == data_folder() or marks_server_files(lambda name: os.path.lexists(folder / name))


def marks_server_files(has: Callable[[str], bool]) -> bool:
    """`has` says whether a folder has a file of that name."""
    return any(all(map(has, names)) for names in _MARKS)
