"""A dump is one release's database, schema included, with what that release's API showed of it.

At a release, `python -m tests.upgrade.dumps` adds four each for SQLite and PostgreSQL, and keeps the API's schema.
They have a little of everything, runs that were stopped in mid-work, drafts, and extras. Never remake a released one.
"""

import gzip
import json
import sqlite3
import subprocess
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

import psycopg

from tests.support.deployment import ROOT, Deployment
from tests.support.model_server import ModelServer
from tests.support.servers.services import Postgres, Redis, program
from tests.upgrade import drafts, extras
from tests.upgrade.contents import fill, offers, show_everything
from tests.upgrade.stops import Stops, needs

FOLDER = Path(__file__).parent / "releases"
SQLITE_FILE = "loopwright.sqlite3"


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def load(dump, deployment):
    """Into the deployment's empty database."""
    if deployment.database_url:
        with psycopg.connect(deployment.database_url) as connection:
            connection.execute(dump["sql"])
    else:
        with closing(sqlite3.connect(deployment.home / SQLITE_FILE)) as connection:
            connection.executescript(f"PRAGMA synchronous=OFF; {dump['sql']}")
    deployment.token = dump["token"]


def _sql(deployment):
    if not deployment.database_url:
        with closing(sqlite3.connect(deployment.home / SQLITE_FILE)) as connection:
            return "\n".join(connection.iterdump())
    command = [program("pg_dump"), "--inserts", "--no-owner", "--no-privileges", deployment.database_url]
    lines = subprocess.check_output(command).decode().splitlines(keepends=True)
    # Only psql knows these two commands.
    return "".join(line for line in lines if not line.startswith(("\\restrict ", "\\unrestrict ")))


def everything(deployment, model):
    fill(deployment, model)
    return show_everything(deployment.api())


def stopped(deployment, model):
    return Stops(deployment, model, deployment.home).make()


KINDS = [
    ("", everything, offers),
    ("-stopped", stopped, needs),
    ("-drafts", drafts.drafts, drafts.needs),
    ("-extras", extras.extras, extras.needs),
]


def make(path, contents, settings, database_url="", redis_url=""):
    model = ModelServer().start()
    with tempfile.TemporaryDirectory() as home:
        variables = {"REDIS_URL": redis_url, "DJANGO_SETTINGS_MODULE": "config.settings"}
        deployment = Deployment(home, database_url, model.url, **variables, **settings(Path(home)))
        try:
            deployment.token = deployment.new_token("tester")
            shown = contents(deployment.start(), model)
        finally:
            deployment.kill()
            model.stop()
        text = json.dumps({"token": deployment.token, "shown": shown, "sql": _sql(deployment)}, indent=1)
    assert home not in text and str(ROOT) not in text, "The dump holds a path of this machine."
    path.write_bytes(gzip.compress(text.encode(), mtime=0))
    print(path.relative_to(ROOT))


def main():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    FOLDER.mkdir(exist_ok=True)
    if any(FOLDER.glob(f"{version}-*")):
        raise SystemExit(f"Version {version} has its dumps. If it is not released yet, delete them first.")
    schema = (ROOT / "docs" / "openapi.yaml").read_bytes()
    (FOLDER / f"{version}-openapi.yaml.gz").write_bytes(gzip.compress(schema, mtime=0))
    for suffix, *how in KINDS:
        make(FOLDER / f"{version}-sqlite{suffix}.json.gz", *how)
        with Postgres() as postgres, Redis() as redis:
            make(FOLDER / f"{version}-postgresql{suffix}.json.gz", *how, postgres.url, redis.url)


if __name__ == "__main__":
    main()
