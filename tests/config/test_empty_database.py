"""An empty SQLite database gets its tables from the models. They must be those that the migrations make."""

import re
import sqlite3
from contextlib import closing

import pytest

from config.environment import SQLITE_FILE
from tests.support.deployment import Deployment

pytestmark = [pytest.mark.once, pytest.mark.slow]

# What is compared of the rows that a new database has. Every other table is empty.
ROWS = {
    "django_migrations": "SELECT app, name FROM django_migrations",
    "django_content_type": "SELECT app_label, model FROM django_content_type",
    "auth_permission": "SELECT codename, name FROM auth_permission",
}


def parts_of(sql):
    """A table's columns and constraints, in any order."""
    parts, depth = [""], 0
    for character in sql[sql.index("(") + 1 : sql.rindex(")")]:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return sorted(part.strip() for part in parts)


def contents_of(home):
    found = {}
    with closing(sqlite3.connect(home / SQLITE_FILE)) as database:
        for kind, name, sql in database.execute("SELECT type, name, sql FROM sqlite_master").fetchall():
            if name.startswith("sqlite_"):
                continue
            if kind == "table":
                rows = database.execute(ROWS.get(name, f"SELECT * FROM {name}")).fetchall()
                found[name] = parts_of(sql), sorted(rows)
            else:
                found[name] = re.sub(r"\s+", " ", sql)
    return found


def test_the_models_make_the_tables_and_rows_that_the_migrations_do(tmp_path):
    migrated, made = (Deployment(tmp_path / name, "", "http://127.0.0.1:9") for name in ("migrated", "made"))
    assert migrated.run("migrate").returncode == 0
    assert (
        made.run("shell", "--command", "from config.empty_database import make_tables; make_tables()").returncode == 0
    )
    assert contents_of(made.home) == contents_of(migrated.home)
