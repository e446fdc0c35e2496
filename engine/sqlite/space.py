"""The disk under SQLite: deleted data's space is given back, and some is set aside so that deleting always can."""

import logging
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from contextvars import ContextVar
from pathlib import Path

FULL_BYTES = 2**20
RESERVE_BYTES = 64 * 2**20
LONGEST_LOG_BYTES = 16 * 2**20
PAGES_AT_ONCE = 512
SPARE_PAGES = 256
INCREMENTAL = 2

# A deletion is a write, which a full disk would refuse. So is signing in to make one.
may_spend_reserve: ContextVar[bool] = ContextVar("may_spend_reserve", default=False)

logger = logging.getLogger(__name__)


class Space:
    """Whatever writes here is called in the writers' turn, so no other transaction takes the space that it frees."""

    def __init__(self, database: str) -> None:
        self._database = Path(database)
        self._log, self._reserve = Path(f"{database}-wal"), self._database.with_name("reserve")

    @property
    def _free(self) -> int:
        return shutil.disk_usage(self._database.parent).free

    @property
    def _reserve_bytes(self) -> int:
        return min(RESERVE_BYTES, shutil.disk_usage(self._database.parent).total // 8)

    def is_full(self) -> bool:
        return self._free < FULL_BYTES

    def _is_low(self) -> bool:
        return self._free < 2 * self._reserve_bytes

    def spend_reserve(self) -> bool:
        """If space is low. Says whether it was."""
        if low := self._is_low():
            self._reserve.unlink(missing_ok=True)
        return low

    def repay_reserve(self) -> None:
        while self._is_low() and self._shrink():
            pass
        self._fill_reserve()

    def needs_tending(self) -> bool:
        lacks_reserve = _size(self._reserve) < self._reserve_bytes and not self.is_full()
        if lacks_reserve or _size(self._log) > (0 if self.is_full() else LONGEST_LOG_BYTES):
            return True
        with suppress(sqlite3.Error), self._connect() as database:
            return _unused_pages(database) > SPARE_PAGES
        return False

    def tend(self) -> bool:
        """One short piece. Says whether more is waiting."""
        more = self._shrink()
        self._fill_reserve()
        return more

    def make_shrinkable(self) -> None:
        """SQLite has to write the whole file again for this, once."""
        try:
            with self._connect() as database:
                if _pragma(database, "auto_vacuum") == INCREMENTAL:
                    return
                if (size := _size(self._database)) * 2 > self._free:
                    raise sqlite3.OperationalError(f"It takes {size * 2 // 2**20 + 1} MB of free space")
                if size > LONGEST_LOG_BYTES:
                    logger.info("Rewriting the database once, so that its file can shrink.")
                database.executescript("PRAGMA auto_vacuum=INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error as error:
            logger.warning("The database's file cannot shrink until a later start has rewritten it: %s.", error)

    def _connect(self) -> closing[sqlite3.Connection]:
        # Not Django's connection, which would wait a minute for a backup to finish reading.
        return closing(sqlite3.connect(self._database, timeout=0.05, isolation_level=None))

    def _shrink(self) -> bool:
        with suppress(sqlite3.Error), self._connect() as database:
            if _unused_pages(database):
                database.executescript(f"PRAGMA secure_delete=FAST; PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
            more = _unused_pages(database) > 0
            # The file is cut when the log is written into it.
            if not more or self._is_low():
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            return more
        return False

    def _fill_reserve(self) -> None:
        with suppress(OSError), open(self._reserve, "ab") as file:
            if (missing := min(self._reserve_bytes - file.tell(), self._free)) <= 0:
                return
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), file.tell(), missing)
            else:
                file.write(bytes(missing))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return database.execute(f"PRAGMA {name}").fetchall()[0][0]


def _unused_pages(database: sqlite3.Connection) -> int:
    """Those that can be given back."""
    return _pragma(database, "freelist_count") if _pragma(database, "auto_vacuum") == INCREMENTAL else 0
