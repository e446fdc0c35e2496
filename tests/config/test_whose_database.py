"""No command writes to a database that is someone else's."""

import sqlite3
import subprocess
from contextlib import closing

import psycopg
import pytest

from tests.support.deployment import Deployment
from tests.support.servers.databases import create_database, new_database_url
from tests.support.servers.services import Postgres

pytestmark = [pytest.mark.once, pytest.mark.slow]

# Its apps have the names of ours.
DJANGO_PROJECT = """
    CREATE TABLE django_migrations (id serial PRIMARY KEY, app text, name text, applied timestamptz);
    INSERT INTO django_migrations (app, name) VALUES ('engine', '0001_initial'), ('web', '0001_initial');
    CREATE TABLE django_session (session_key text, session_data text, expire_date timestamptz);
    INSERT INTO django_session VALUES ('a', '', '2001-01-01');
    CREATE TABLE engine_run (id int); CREATE TABLE web_user (id int)
"""
COMMANDS = ["token", "serve --port 0", "migrate", "flush --noinput", "clearsessions", "move_to_postgresql"]


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


class Project:
    """A folder whose .env names a database of its own."""

    def __init__(self, postgres, folder, sql="", *, dotenv=""):
        self.url, self.folder = new_database_url(postgres.url), folder
        create_database(self.url)
        self.execute(sql)
        (folder / ".env").write_text(f"DATABASE_URL={self.url}\nSECRET_KEY=x\n{dotenv}")
        self.server = Deployment(folder / "home", "", "http://127.0.0.1:9")
        del self.server.env["DATABASE_URL"]

    def execute(self, sql):
        with psycopg.connect(self.url) as database:
            cursor = database.execute(sql)
            return cursor.description and cursor.fetchall()

    def tables(self):
        return self.execute("SELECT relid::regclass::text FROM pg_stat_user_tables ORDER BY 1")

    def run(self, command):
        arguments = [*self.server.program, *command.split()]
        return subprocess.run(arguments, env=self.server.env, cwd=self.folder, capture_output=True, text=True)


def test_no_command_touches_another_django_projects_database(postgres, tmp_path):
    project = Project(postgres, tmp_path, DJANGO_PROJECT, dotenv="LOOPWRIGHT_MODELS=openai:gpt")
    (project.server.home / "loopwright.sqlite3").touch()
    before = project.tables()
    for command in COMMANDS:
        [line] = project.run(command).stderr.splitlines()
        assert "is not Loopwright's" in line and str(tmp_path / ".env") in line, command
    assert project.tables() == before and project.execute("SELECT count(*) FROM django_session") == [(1,)]


def test_tables_in_another_schema_count_unless_the_address_names_ours(postgres, tmp_path):
    project = Project(postgres, tmp_path, "CREATE SCHEMA shop; CREATE TABLE shop.orders (); CREATE SCHEMA work")
    project.server.env["DATABASE_URL"] = f"{project.url}?sslmode=disable"
    assert "it holds shop.orders" in project.run("token").stderr
    project.server.env["DATABASE_URL"] = f"{project.url}?options=-csearch_path%3Dwork"
    assert project.run("migrate contenttypes").returncode == 0


def test_an_empty_database_is_taken_only_from_a_file_that_is_for_loopwright(postgres, tmp_path):
    project = Project(postgres, tmp_path, dotenv="LOOPWRIGHT_TOKEN=abc\n")
    assert "may be another project's" in project.run("token").stderr and project.tables() == []
    (tmp_path / ".env").write_text(f"DATABASE_URL={project.url}\nLOOPWRIGHT_HOME={project.server.home}")
    assert project.run("migrate auth").returncode == 0
    # As after a kill in the first start, it has only Django's own tables. It is ours now, whichever file names it.
    (tmp_path / ".env").write_text(f"DATABASE_URL={project.url}")
    assert project.run("token").returncode == 0


def test_another_programs_sqlite_file_keeps_every_byte(tmp_path):
    file = tmp_path / "loopwright.sqlite3"
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE orders (id)")
    before = file.read_bytes()
    assert "it holds orders" in Deployment(tmp_path, "", "http://127.0.0.1:9").run("token").stderr
    assert file.read_bytes() == before
