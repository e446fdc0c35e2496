"""Whose database it is. Both backends ask before a process's first connection, so no command can skip the question."""

from collections.abc import Collection
from typing import Any

from django.core.management import CommandError
from django.db.backends.base.base import NO_DB_ALIAS

# Made before the first migration, so that a first start that was killed is not taken for another Django project.
OURS = "loopwright_database"
# In a SQLite file whose runs are now played from PostgreSQL.
MOVED = "loopwright_moved"
# A release that made no such mark is known by these.
_RELEASED_TABLES = {"engine_run", "engine_gate", "engine_stepexecutionlog"}

_accepted: set[tuple[Any, ...]] = set()


class NotOurs(CommandError):
    """Django shows it as one line, whichever command meets it."""


class OwnDatabaseOnly:
    """For a backend, which says how to list the tables without writing anything."""

    alias: str
    settings_dict: dict[str, Any]

    def existing_tables(self, conn_params: dict[str, Any]) -> Collection[str]:
        raise NotImplementedError

    def require_ours(self, conn_params: dict[str, Any]) -> None:
        address = tuple(self.settings_dict[part] for part in ("HOST", "PORT", "NAME"))
        if address not in _accepted and self.alias != NO_DB_ALIAS:
            _refuse_unless_ours(set(self.existing_tables(conn_params)), self.settings_dict)
            _accepted.add(address)

    def prepare_database(self) -> None:
        """Django calls this before it migrates."""
        with self.cursor() as cursor:  # type: ignore[attr-defined]
            cursor.execute(f"CREATE TABLE IF NOT EXISTS {OURS} (unused integer)")


def _refuse_unless_ours(tables: set[str], database: dict[str, Any]) -> None:
    name, file = database["NAME"], database.get("NAMED_IN")
    if MOVED in tables:
        raise NotOurs(
            f"{name} was moved to PostgreSQL, and serving it would play its runs twice. Set DATABASE_URL as for the "
            "move, or give the terminal that server's LOOPWRIGHT_URL and LOOPWRIGHT_TOKEN."
        )
    if OURS in tables or tables >= _RELEASED_TABLES:
        return
    if tables:
        if file:
            remedy = f"DATABASE_URL comes from {file}: run this in another folder, or change it."
        elif database["ENGINE"] == "engine.sqlite":
            remedy = "Set LOOPWRIGHT_HOME to another folder."
        else:
            remedy = "Unset DATABASE_URL, or give it a new, empty database."
        some = ", ".join(sorted(tables)[:3])
        raise NotOurs(f'The database "{name}" is not Loopwright\'s: it holds {some}. Nothing was changed. {remedy}')
    if database.get("MAY_BE_ANOTHERS"):
        raise NotOurs(
            f'The empty database "{name}" may be another project\'s: {file} names it, and sets up no Loopwright '
            "server. Run this in another folder, or add LOOPWRIGHT_HOME to that file if it is meant for Loopwright."
        )
