"""From SQLite to PostgreSQL, with the command in docs/backup.md."""

import sqlite3
from contextlib import closing

import psycopg
import pytest
from filelock import FileLock

from tests.projects import client as projects
from tests.support.deployment import Deployment
from tests.support.servers.databases import create_database, new_database_url
from tests.support.servers.services import Postgres, Redis
from tests.upgrade import dumps
from tests.upgrade.checks import assert_whole_and_finish
from tests.upgrade.contents import offers

pytestmark = [pytest.mark.once, pytest.mark.slow]


@pytest.mark.parametrize("path", sorted(dumps.FOLDER.glob("*-sqlite.json.gz")), ids=lambda path: path.name)
def test_a_releases_data_moves_whole_or_not_at_all_and_its_runs_go_on(path, model, tmp_path):
    dump = dumps.read(path)
    dumps.load(dump, Deployment(tmp_path, "", model.url))

    def rename(expression):
        with closing(sqlite3.connect(tmp_path / dumps.SQLITE_FILE, isolation_level=None)) as source:
            source.execute(f"UPDATE web_user SET first_name = {expression}")

    with Postgres() as postgres, Redis() as redis:
        variables = {"REDIS_URL": redis.url, "LOOPWRIGHT_SLOW_QUERY_SECONDS": 600} | offers(tmp_path)
        scaled = Deployment(tmp_path, postgres.url, model.url, **variables)
        scaled.token = dump["token"]
        with FileLock(tmp_path / "serve.lock"):
            assert "Another server is using" in scaled.run("move_to_postgresql").stderr
        rename("hex(zeroblob(100))")
        refused = scaled.run("move_to_postgresql").stderr
        assert "Nothing was moved" in refused and "first_name" in refused, refused
        rename("''")
        moved = scaled.run("move_to_postgresql")
        assert (moved.returncode, moved.stderr) == (0, "")
        assert "already has users" in scaled.run("move_to_postgresql").stderr
        left_behind = Deployment(tmp_path, "", model.url)
        for command in (["serve", "--port", 0], ["inbox"]):
            assert "was moved to PostgreSQL" in left_behind.run(*command).stderr
        elsewhere = Deployment(tmp_path, new_database_url(postgres.url), model.url)
        create_database(elsewhere.database_url)
        assert "was already moved" in elsewhere.run("move_to_postgresql").stderr
        # An earlier release's move left no mark. The first start on PostgreSQL makes it.
        with closing(sqlite3.connect(tmp_path / dumps.SQLITE_FILE)) as source:
            source.execute("DROP TABLE loopwright_moved")
        try:
            assert_whole_and_finish(scaled, model, dump["shown"])
            # New rows take ids after the old ones.
            assert projects.files(scaled.api(), projects.create(scaled.api(), {"a.txt": "New"})) == {"a.txt": b"New"}
            assert "was moved to PostgreSQL" in left_behind.run("token").stderr
        finally:
            scaled.kill()
            print(scaled.output)


def test_a_database_that_is_not_ours_or_not_utf8_is_refused_with_what_to_do(model, tmp_path):
    (tmp_path / dumps.SQLITE_FILE).touch()
    with Postgres() as postgres, psycopg.connect(postgres.url, autocommit=True) as admin:
        admin.execute("CREATE ROLE guest LOGIN")
        admin.execute("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
        for name, cause in (("postgres", "must own the database"), ("latin", "encoding is LATIN1")):
            url = f"postgresql://guest@127.0.0.1:{admin.info.port}/{name}"
            refused = Deployment(tmp_path, url, model.url).run("move_to_postgresql")
            assert refused.returncode and cause in refused.stderr, refused.stderr
