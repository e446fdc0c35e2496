"""The mark in a SQLite file whose data has moved to PostgreSQL. It goes with every copy, and no process opens one."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from django.core.management import CommandError
from django.db import connection

from engine.ownership import MOVED
from engine.store.copies import renew_file_mark
from web.models import User


def retire(file: Path) -> None:
    """In favour of this process's database."""
    try:
        with closing(sqlite3.connect(file, timeout=60)) as old, old:
            old.execute("BEGIN IMMEDIATE")
            old.execute(f"CREATE TABLE IF NOT EXISTS {MOVED} (destination text)")
            old.execute(f"INSERT INTO {MOVED} VALUES (?)", [connection.settings_dict["NAME"]])
    except sqlite3.Error as error:
        raise CommandError(f"Cannot mark {file} as moved: {error}. Let this command write to it.") from None
    # Should someone take the mark out again, the file is a backup like any other.
    renew_file_mark(file)


def moved_to(file: Path) -> str | None:
    return next(iter(_column(file, f"SELECT destination FROM {MOVED}")), None)


def retire_if_copied(file: Path) -> None:
    """Its data may have come here by another way, or by a release that left no mark. Users' ids are random."""
    if not file.exists() or moved_to(file):
        return
    if User.objects.filter(id__in=_column(file, f"SELECT id FROM {User._meta.db_table} LIMIT 100")).exists():
        retire(file)


def _column(file: Path, query: str) -> list[str]:
    """Empty if the file has no such table."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(file, timeout=60)) as old:
        return [value for (value,) in old.execute(query)]
    return []
