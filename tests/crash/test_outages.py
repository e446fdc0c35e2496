"""Connections that go silent, a pooler in the way, and a full disk."""

import random
import signal
from threading import Event

import pytest

from tests.crash.test_scaled import client, database
from tests.projects import client as projects
from tests.support.client import eventually, of_type
from tests.support.flows import contents, play, start, straight
from tests.support.model_server import Answer
from tests.support.servers.proxy import Proxy
from tests.support.servers.services import PgBouncer

pytestmark = [pytest.mark.once, pytest.mark.slow]


def test_work_requests_and_tokens_go_on_after_every_connection_has_gone_silent(scaled, postgres, redis, model):
    with Proxy(postgres.url) as to_database, Proxy(redis.url) as to_redis:
        cluster, hold = scaled(through=to_database.url, REDIS_URL=to_redis.url), Event()
        api = client(cluster)
        model.reply(Answer("Kept", hold=hold), Answer(chunks=["Seen ", "live"], hold=Event(), hold_after=1))
        session = start(api, straight(2), autoplay=True)
        model.wait_for(1, timeout=60)
        with api.watch(session) as socket:
            socket.until("step_started")
            to_database.silence(), to_redis.silence()
            hold.set()
            assert contents(api, session) in ([], ["Kept"])
            socket.until("token", text="Seen ")
        assert [event["output"] for event in of_type(socket.seen, "step_completed")] == ["Kept"]
        assert len(model.requests) == 2 and "gone silent" in cluster.workers[0].log.read_text()

        model.reset()
        api.settle(session, "completed")
        to_database.silence()
        cluster.workers[0].signal(signal.SIGTERM)
        cluster.workers[0].process.join(60)
        assert cluster.workers[0].process.exitcode == 0 and "Traceback" not in cluster.output


def test_runs_play_behind_pgbouncer_and_a_slow_query_is_not_taken_for_silence(scaled, postgres):
    with PgBouncer(postgres) as pooler:
        cluster = scaled(through=pooler.url)
        api = client(cluster)
        assert contents(api, play(api, straight(2))) == ["Reply 1", "Reply 2"]
        with database(cluster) as connection:
            connection.execute(
                "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql "
                "AS 'BEGIN PERFORM pg_sleep(4); RETURN NEW; END';"
                "CREATE TRIGGER dawdle BEFORE INSERT ON flows_role FOR EACH ROW EXECUTE FUNCTION dawdle()"
            )
            api.post("/api/roles", {"name": "Slow", "prompt": "Take your time."}, expect=201)

            connection.execute(
                "CREATE OR REPLACE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'"
            )
            refused = api.post("/api/roles", {"name": "Late", "prompt": "No room."}, expect=507)
        assert refused["error"]["code"] == api.get("/healthz", expect=503)["error"]["code"] == "disk_full"
        assert "job queue is away" not in cluster.output
        cluster.close()


def test_a_full_disk_is_named_and_deleting_frees_it(embedded, model):
    api, disk, hold = client(embedded), embedded.disk, Event()
    noise = random.Random(0).randbytes(24 * 2**20)
    large = projects.upload(api, projects.zipped({"noise.bin": noise}))
    model.reply(Answer("Kept " * 200_000, hold=hold))
    session = start(api, straight(1), autoplay=True)
    model.wait_for(1, timeout=60)
    eventually(lambda: (disk.path / "reserve").exists() and (disk.path / "loopwright.sqlite3").stat().st_size > 2**24)

    disk.fill()
    hold.set()
    assert api.get("/healthz", expect=503)["error"]["code"] == "disk_full"
    # A body that needs a temporary file, and one that does not.
    assert projects.upload(api, projects.zipped({"a.bin": noise[: 2**22]}), expect=507)["error"]["code"] == "disk_full"
    for number in range(5000):
        disk.fill()
        answer = api.http.post("/api/notes", json={"title": str(number), "content": "word " * 15_000})
        if answer.status_code != 201:
            break
    assert (answer.status_code, answer.json()["error"]["code"]) == (507, "disk_full")
    assert len(api.all("/api/notes")) == number

    api.delete(f"/api/projects/{large['id']}")
    eventually(lambda: api.http.get("/healthz").is_success)
    api.settle(session, "completed")
    assert len(model.requests) == 1 and "Traceback" not in embedded.output
    eventually(lambda: (disk.path / "loopwright.sqlite3").stat().st_size < len(noise))
