"""An empty database gets its tables from the models. They must be those that the migrations make."""

import re
import sqlite3
from contextlib import closing

import psycopg
import pytest

from config.environment import SQLITE_FILE
from tests.support.deployment import Deployment
from tests.support.servers.databases import create_database, new_database_url
from tests.support.servers.services import Postgres

pytestmark = [pytest.mark.once, pytest.mark.slow]

# What is compared of the rows that a new database has. Every other table is empty.
ROWS = {
    "django_migrations": "SELECT app, name FROM django_migrations",
    "django_content_type": "SELECT app_label, model FROM django_content_type",
    "auth_permission": "SELECT codename, name FROM auth_permission",
}
SCHEMA = {
    "columns": "SELECT table_name, column_name, udt_name, character_maximum_length, is_nullable, is_identity, "
    "column_default, collation_name FROM information_schema.columns WHERE table_schema = 'public'",
    "constraints": "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint "
    "WHERE connamespace = 'public'::regnamespace",
    "indexes": "SELECT replace(indexdef, indexname, '') FROM pg_indexes WHERE schemaname = 'public'",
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


def contents_on_postgresql(url):
    """A constraint or an index is known by what it does. A migration finds it so, whatever it was called when made."""
    with psycopg.connect(url) as database:
        tables = [name for (name,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        queries = {name: ROWS.get(name, f"SELECT * FROM {name}") for name in tables} | SCHEMA
        return {(name, *row) for name, query in queries.items() for row in database.execute(query)}


def both(tmp_path, urls=("", "")):
    migrated, made = (Deployment(tmp_path / str(n), url, "http://127.0.0.1:9") for n, url in enumerate(urls))
    make = "from config.empty_database import make_tables; make_tables()"
    assert made.run("shell", "--command", make).returncode == 0
    # The job queue's tables come from its own migrations in both.
    assert migrated.run("migrate").returncode == made.run("migrate").returncode == 0
    return migrated, made


def test_the_models_make_the_tables_and_rows_that_the_migrations_do(tmp_path):
    migrated, made = both(tmp_path)
    assert contents_of(made.home) == contents_of(migrated.home)


def test_they_do_on_postgresql_too(tmp_path):
    with Postgres() as server:
        urls = [new_database_url(server.url) for _ in range(2)]
        for url in urls:
            create_database(url)
        both(tmp_path, urls)
        differing = contents_on_postgresql(urls[1]) ^ contents_on_postgresql(urls[0])
    assert differing == set()
