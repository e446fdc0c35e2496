"""The folder that holds a server's database and keys. Whoever has its files can act as the administrator."""

import os
from collections.abc import Collection
from pathlib import Path

from platformdirs import user_data_path

# Any one of these sets marks another server's folder, or a backup.
_MARKS = (("loopwright.sqlite3",), ("terminal_token",), ("setup.lock", "secret_key"), ("setup.lock", "serve.lock"))
_MARK_NAMES = frozenset(name for mark in _MARKS for name in mark)


def data_folder() -> Path:
    given = os.environ.get("LOOPWRIGHT_HOME", "").strip()
    return Path(given or user_data_path("loopwright", appauthor=False)).expanduser().resolve()


def is_data_folder(folder: Path) -> bool:
    """`folder` is a resolved path."""
    names = [name for name in _MARK_NAMES if os.path.lexists(folder / name)]
    return folder == data_folder() or marks_server_files(names)


def marks_server_files(names: Collection[str]) -> bool:
    """Of the files in one folder."""
    return not _MARK_NAMES.isdisjoint(names) and any(all(name in names for name in mark) for mark in _MARKS)
