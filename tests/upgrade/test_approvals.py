"""A backup that is taken between an approval and its call, and restored after the call."""

import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.deployment import Deployment
from tests.support.servers.databases import create_database, new_database_url
from tests.support.servers.mcp_server import lines
from tests.support.servers.services import Postgres, Redis, program
from tests.support.tools import append, calling, clerk, mcp_file
from tests.upgrade.dumps import SQLITE_FILE

pytestmark = [pytest.mark.once, pytest.mark.slow, pytest.mark.timeout(600)]


class Story:
    def __init__(self, model, folder, stack):
        self.model, self.folder, self.stack = model, folder, stack
        self.home, self.token = folder / "home", None

    def server(self, database_url="", **variables):
        made = Deployment(self.home, database_url, self.model.url, LOOPWRIGHT_MCP=mcp_file(self.folder), **variables)
        self.token = made.token = self.token or made.new_token("tester")
        made.forks = True
        self.stack.callback(made.kill)
        return made

    def approve_while_paused(self, server):
        self.model.reply(calling(append("one")))
        self.session = clerk(api := server.start().api())
        api.control(self.session, "pause")
        assert api.decide(self.session, "approve")["status"] == "paused"

    def resume(self, server):
        """Gives the kind of the question that follows, if any."""
        self.session = server.start().api().control(self.session, "resume", wait=60)
        assert lines(self.folder / "ledger.txt") == ["one"]
        return self.session["gate"] and self.session["gate"]["kind"]


@pytest.fixture
def story(model, tmp_path):
    with ExitStack() as stack:
        yield Story(model, tmp_path, stack)


def test_on_sqlite_a_restart_asks_nothing_and_every_way_to_restore_asks(story, tmp_path):
    server, backup, file = story.server(), tmp_path / "backup", story.home / SQLITE_FILE
    story.approve_while_paused(server)
    server.kill()
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copytree(story.home, backup, ignore=shutil.ignore_patterns("reserve"))
    assert story.resume(server) is None

    def into_the_same_file():
        with closing(sqlite3.connect(backup / SQLITE_FILE)) as old, closing(sqlite3.connect(file)) as new:
            old.backup(new)

    def over_every_file_with_its_times():
        for left in story.home.glob("*-wal"):
            left.unlink()
        shutil.copytree(backup, story.home, dirs_exist_ok=True)

    def into_a_new_folder():
        shutil.rmtree(story.home)
        story.home.mkdir()
        shutil.copy(backup / SQLITE_FILE, file)

    for restore in (into_the_same_file, over_every_file_with_its_times, into_a_new_folder):
        server.kill()
        restore()
        assert story.resume(server) == "tool_unknown", restore.__name__
    assert "restored" in story.session["gate"]["content"]["cause"]
    assert server.api().decide(story.session, "approve")["status"] == "completed"
    assert lines(tmp_path / "ledger.txt") == ["one", "one"]


def test_on_postgresql_a_move_and_a_worker_ask_nothing_and_every_way_to_restore_asks(story, tmp_path):
    postgres, redis = (story.stack.enter_context(service()) for service in (Postgres, Redis))
    story.approve_while_paused(embedded := story.server())
    embedded.kill()
    live, cloned, dump = new_database_url(postgres.url), new_database_url(postgres.url), tmp_path / "dump"
    create_database(live)
    server = story.server(live, REDIS_URL=redis.url)
    assert server.run("move_to_postgresql").returncode == 0
    subprocess.run([program("pg_dump"), "--format=custom", f"--file={dump}", live], check=True)
    create_database(cloned, template=live)
    assert story.resume(server) is None
    server.kill()

    restore = Path(program("pg_dump")).with_name("pg_restore")
    subprocess.run([restore, "--clean", "--single-transaction", f"--dbname={live}", dump], check=True)
    assert story.resume(server) == "tool_unknown"
    server.kill()
    assert story.resume(story.server(cloned)) == "tool_unknown"


def test_a_copy_of_postgresqls_own_files_asks(story, tmp_path):
    """To Loopwright, that is the same as this restart."""
    postgres = story.stack.enter_context(Postgres())
    create_database(url := new_database_url(postgres.url))
    story.approve_while_paused(server := story.server(url))
    server.kill()
    postgres.stop()
    postgres.start()
    session = server.start().api().control(story.session, "resume", wait=60)
    assert session["gate"]["kind"] == "tool_unknown" and not lines(tmp_path / "ledger.txt")
