"""A dump is one release's database, schema included, with what that release's API showed of it.

At a release, `python -m tests.upgrade.dumps` adds one for SQLite and one for PostgreSQL, and keeps the API's schema.
Never remake a released one.
"""

import gzip
import json
import sqlite3
import subprocess
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path
from threading import Event

import psycopg

from tests.support import flows, stories
from tests.support.deployment import ROOT, Deployment
from tests.support.model_server import Answer, ModelServer, Refusal
from tests.support.services import Postgres, Redis, program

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


def show(api, path):
    """What a path gives: every row of a list, a JSON object, or a file's text."""
    if "/files/" in path:
        return api.http.get(path).raise_for_status().text
    body = api.get(path)
    return api.all(path) if "results" in body else body


def show_everything(api):
    shown = {}

    def visit(path):
        shown[path] = show(api, path)
        return shown[path]

    for run in visit("/api/runs"):
        path = f"/api/runs/{run['id']}"
        for part in ("", "/events", "/artifacts", *(f"/steps/{step['id']}" for step in visit(f"{path}/steps"))):
            visit(path + part)
        if run["kind"] == "flow":
            visit(f"/api/flows/{shown[path]['flow_id']}")
            visit(f"/api/sessions/{run['id']}/messages")
        elif run["kind"] == "generation":
            for file in visit(f"/api/generations/{run['id']}/files"):
                visit(f"/api/generations/{run['id']}/files/{file['path']}")
    for project in visit("/api/projects"):
        visit(f"/api/projects/{project['id']}/versions")
    for batch in visit("/api/batches"):
        for source in visit(f"/api/batches/{batch['id']}/sources"):
            visit(f"/api/sources/{source['id']}")
    visit("/api/notes")
    return shown


def fill(api, model):
    """Each kind of run, ended and at a gate; and a paused run, a failed one, and one whose call is in flight."""
    model.script(stories.answer)
    ended = {story: story(api) for story in stories.STORIES}
    api.post("/api/notes", {"title": "Rent", "content": "Under 2,000 € a month."})
    api.post("/api/projects", {"name": "Imported", "files": {"ünï.txt": "one\r\ntwo\r\n"}})
    api.decide(api.settle(stories.start_plan(api), "waiting"), "approve")
    change = stories.start_change(api, ended[stories.project][-1])
    for run in [stories.start_flow(api), stories.start_plan(api), stories.start_research(api), change]:
        api.settle(run, "waiting")
    flows.step(api, flows.start(api, flows.looping(2)))
    model.reply("Before the failure.", Refusal(400, "Not today."))
    api.settle(flows.play(api, flows.looping(2)), "failed")
    calls = len(model.requests)
    model.reply("Before the crash.", Answer("Never finished.", hold=Event()))
    flows.start(api, flows.looping(2), autoplay=True)
    model.wait_for(calls + 2)


def _sql(deployment):
    if not deployment.database_url:
        with closing(sqlite3.connect(deployment.home / SQLITE_FILE)) as connection:
            return "\n".join(connection.iterdump())
    command = [program("pg_dump"), "--inserts", "--no-owner", "--no-privileges", deployment.database_url]
    lines = subprocess.check_output(command).decode().splitlines(keepends=True)
    # Only psql knows these two commands.
    return "".join(line for line in lines if not line.startswith(("\\restrict ", "\\unrestrict ")))


def make(path, database_url="", redis_url=""):
    model = ModelServer().start()
    with tempfile.TemporaryDirectory() as home:
        variables = {"REDIS_URL": redis_url, "DJANGO_SETTINGS_MODULE": "config.settings"}
        deployment = Deployment(home, database_url, model.url, **variables)
        try:
            deployment.token = deployment.new_token("tester")
            api = deployment.start().api()
            fill(api, model)
            shown = show_everything(api)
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
    make(FOLDER / f"{version}-sqlite.json.gz")
    with Postgres() as postgres, Redis() as redis:
        make(FOLDER / f"{version}-postgresql.json.gz", postgres.url, redis.url)


if __name__ == "__main__":
    main()
