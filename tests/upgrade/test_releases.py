"""The database of every release opens, whole, in this one."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support.servers.databases import POSTGRES
from tests.upgrade import dumps
from tests.upgrade.checks import assert_whole_and_finish
from tests.upgrade.contents import offers

RELEASES = sorted({path.name.partition("-")[0] for path in dumps.FOLDER.iterdir()})

POSTGRESQL_SCHEMA = """
    SELECT table_name, column_name, concat(data_type, character_maximum_length, is_nullable)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT tablename, indexname, 'index' FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conrelid::regclass::text, conname, 'check' FROM pg_constraint WHERE contype = 'c'
"""
SQLITE_SCHEMA = """
    SELECT t.name, c.name, c.type || c."notnull" FROM sqlite_master t, pragma_table_info(t.name) c
    UNION SELECT tbl_name, name, type FROM sqlite_master
"""


def schema(deployment):
    url = deployment.database_url
    with closing(psycopg.connect(url) if url else sqlite3.connect(deployment.home / dumps.SQLITE_FILE)) as connection:
        rows = connection.execute(POSTGRESQL_SCHEMA if url else SQLITE_SCHEMA).fetchall()
    # Only a scaled deployment has the job queue's tables.
    return {row for row in rows if not row[0].startswith("procrastinate")}


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.slow
def test_a_released_database_migrates_reads_whole_and_finishes_its_runs(release, deploy, template, model, tmp_path):
    dump = dumps.read(dumps.FOLDER / f"{release}-{'postgresql' if POSTGRES else 'sqlite'}.json.gz")
    deployment = deploy(start=False, empty=True, **offers(tmp_path))
    dumps.load(dump, deployment)
    migrated = deployment.run("migrate")
    assert migrated.returncode == 0, migrated.stderr
    assert schema(deployment) == schema(template), "A released migration was edited. Add a new one instead."
    assert_whole_and_finish(deployment, model, dump["shown"])
    api = deployment.api()
    decided = [event for run in api.all("/api/runs") for event in api.events(run, "gate_decided")]
    assert {event["decided_by"] for event in decided} == {"tester"}
