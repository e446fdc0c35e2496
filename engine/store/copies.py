"""Tells this database from a restored copy of it, whose original may have done things that the copy has no row for.

No row can tell them apart, as a copy has the same rows. So each copy is known by a mark that copying does not keep:

- PostgreSQL: when its server started, and which file holds one of our tables. A dump is restored into another file,
  and a copy of the files needs another start.
- SQLite: the identity and change time of an empty file beside the database, which no program can set. The file is made
  anew as each effect starts, so a backup put back beside it has an older mark.

Restarting Loopwright changes neither, and all its processes see the same mark.
"""

import os
import time
from pathlib import Path

from django.db import OperationalError, connection

from engine.models import DatabaseCopy

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def this_copy() -> DatabaseCopy:
    """In a transaction, which on SQLite keeps others from changing the mark."""
    return DatabaseCopy.objects.get_or_create(mark=current_mark())[0]


def outdate_backups() -> None:
    """In the transaction that starts an effect. If that fails, the database is taken for a copy, which is safe."""
    if connection.vendor == "sqlite":
        DatabaseCopy.objects.filter(mark=current_mark()).update(mark=renew_file_mark(connection.settings_dict["NAME"]))


def current_mark() -> str:
    if connection.vendor == "sqlite":
        return file_mark(connection.settings_dict["NAME"])
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT extract(epoch FROM pg_postmaster_start_time()) || ' ' || pg_relation_filepath(%s)",
            [DatabaseCopy._meta.db_table],
        )
        return cursor.fetchone()[0]


def file_mark(database: str | Path) -> str:
    try:
        file = os.stat(f"{database}-mark")
    except FileNotFoundError:
        return renew_file_mark(database)
    # An image of the whole disk does keep change times, but it is started with another boot or as another device.
    boot = _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""
    return f"{file.st_dev} {file.st_ino} {file.st_mtime_ns} {file.st_ctime_ns} {boot}".strip()


def renew_file_mark(database: str | Path) -> str:
    draft, now = Path(f"{database}-mark.new"), time.time_ns()
    try:
        draft.touch(mode=0o600)
        # The file system's own clock may not have moved since the last one.
        os.utime(draft, ns=(now, now))
        draft.replace(f"{database}-mark")
    except OSError as error:
        raise OperationalError(f"Cannot write beside the database: {error.strerror}") from error
    return file_mark(database)
