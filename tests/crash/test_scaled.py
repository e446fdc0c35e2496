"""One chosen fault at a time, in the scaled deployment."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import psycopg
import pytest
from websockets.exceptions import ConnectionClosed

from tests.crash.people import Person
from tests.support.client import Api, at_once, eventually, of_type
from tests.support.flows import contents, start, straight
from tests.support.model_server import Answer
from tests.support.stories import STORIES, answer

pytestmark = [pytest.mark.once, pytest.mark.slow]


def client(cluster):
    return Api(cluster.urls[0], cluster.token)


def database(cluster):
    return psycopg.connect(cluster.env["DATABASE_URL"], autocommit=True)


def wait_until_blocked(cluster, count=1):
    """Until so many transactions wait for a lock."""
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    with database(cluster) as connection:
        eventually(lambda: connection.execute(waiting).fetchone()[0] >= count)


def test_a_dead_workers_runs_move_on_within_30_seconds_at_the_default_lease(calm_endings, scaled, model):
    cluster = scaled()
    model.script(lambda request: Answer(answer(request), hold=Event() if request.number <= 4 else None, hold_after=1))
    with ThreadPoolExecutor(len(STORIES)) as pool:
        endings = pool.map(Person.play, [Person(cluster) for _ in STORIES], STORIES)
        held = {request.text for request in model.wait_for(4, timeout=60)}
        cluster.add_worker().ready()
        cluster.workers[0].kill()
        killed = time.monotonic()
        assert list(endings) == [calm_endings[story] for story in STORIES]
    seconds = max(next(r.at for r in model.requests[4:] if r.text == text) for text in held) - killed
    print(f"The last of the four runs moved on after {seconds:.1f} s.")
    assert 0 < seconds < 30


@pytest.mark.parametrize("frozen_in", ["call", "commit"])
def test_a_frozen_worker_that_wakes_cannot_commit(scaled, model, frozen_in):
    cluster, stale, fresh = scaled(LOOPWRIGHT_LEASE_SECONDS=4), Event(), Event()
    api, sleeper = client(cluster), cluster.workers[0]
    model.reply(Answer("Stale", hold=stale), Answer("Fresh", hold=fresh), "Next")
    # A long topic is stored as a blob, so the step is committed under the lock.
    session = start(api, straight(2), topic="Tea " * 100, autoplay=True)
    model.wait_for(1, timeout=60)
    with database(cluster) as connection, connection.transaction():
        if frozen_in == "commit":
            # The worker stops at its step log, with the run's lock in its hands.
            connection.execute("LOCK engine_stepexecutionlog IN SHARE MODE")
            stale.set()
            wait_until_blocked(cluster)
        sleeper.signal(signal.SIGSTOP)
    stale.set()
    cluster.add_worker()
    model.wait_for(2, timeout=60)

    # It wakes with a whole reply for a step that is still open.
    sleeper.signal(signal.SIGCONT)
    eventually(lambda: "Let go of a run" in sleeper.log.read_text())
    fresh.set()
    run = api.settle(session, "completed")
    assert (contents(api, session), run["usage"]["calls"], len(model.requests)) == (["Fresh", "Next"], 2, 3)

    cluster.workers[1].kill()
    start(api, straight(1), autoplay=True)
    model.wait_for(4)


def test_a_shared_commit_that_a_frozen_worker_had_sent_stands_once(scaled, model):
    cluster, first, second = scaled(LOOPWRIGHT_LEASE_SECONDS=4), Event(), Event()
    api, sleeper = client(cluster), cluster.workers[0]
    model.reply(Answer("First", hold=first), Answer("Second", hold=second), "Stale")
    session = start(api, straight(2), autoplay=True)
    model.wait_for(1, timeout=60)
    with database(cluster) as connection, connection.transaction():
        connection.execute("LOCK engine_stepexecutionlog IN SHARE MODE")
        first.set()
        wait_until_blocked(cluster)
        sleeper.signal(signal.SIGSTOP)
    cluster.add_worker()
    model.wait_for(2, timeout=60)

    sleeper.signal(signal.SIGCONT)
    eventually(lambda: "Let go of a run" in sleeper.log.read_text())
    second.set()
    assert api.settle(session, "completed")["usage"]["calls"] == 2
    assert contents(api, session) == ["First", "Second"]


def test_a_database_crash_in_the_middle_of_a_takeover_ends_each_run_once(scaled, postgres, model):
    cluster = scaled(LOOPWRIGHT_LEASE_SECONDS=4)
    api = client(cluster)
    model.script(lambda request: Answer("Said", hold=Event() if request.number <= 5 else None))
    sessions = [start(api, straight(2), autoplay=True) for _ in range(5)]
    model.wait_for(5, timeout=60)
    cluster.workers[0].kill()

    connection = database(cluster)
    # A takeover can lock its run's row, and then stops at the write.
    connection.execute("BEGIN; LOCK engine_run IN SHARE MODE")
    cluster.add_worker(), cluster.add_worker()
    cluster.workers.pop(0)
    cluster.ready()
    # One worker may claim all five in a batch.
    wait_until_blocked(cluster)
    postgres.stop()
    connection.close()
    postgres.start()

    person = Person(cluster)
    for session in sessions:
        run = person.settle(session, "completed")
        endings = [event for event in person.events(run, "status") if event["status"] == "completed"]
        assert (contents(person, run), run["usage"]["calls"], len(endings)) == (["Said", "Said"], 2, 1)


def test_a_finished_call_outlives_a_database_restart_and_the_api_is_back_at_once(scaled, postgres, model):
    cluster, hold = scaled(), Event()
    api = client(cluster)
    model.reply(Answer("Kept", hold=hold))
    session = start(api, straight(1), autoplay=True)
    model.wait_for(1, timeout=60)
    # Fill the web process's pool, so that the restart leaves it full of dead connections.
    with database(cluster) as connection:
        connection.execute("BEGIN; LOCK flows_flow")
        at_once(*[lambda: api.get("/api/flows")] * 12, lambda: (wait_until_blocked(cluster, 12), connection.close()))

    postgres.stop(postgres.SHUTDOWN)
    hold.set()
    eventually(lambda: "Cannot poll for runs" in cluster.output)
    postgres.start()
    api.settle(session, "completed")
    assert (contents(api, session), len(model.requests)) == (["Kept"], 1)


def test_events_flow_without_redis_and_tokens_return_with_it(scaled, redis, model):
    cluster = scaled()
    api = client(cluster)

    def watched_play():
        session = start(api, straight(2))
        with api.watch(session) as socket:
            api.control(session, "resume")
            socket.until("status", status="completed")
        assert [event for event in socket.seen if "seq" in event] == api.events(session)
        return of_type(socket.seen, "token")

    eventually(watched_play)
    redis.stop()
    assert not watched_play()
    # This one has never reached Redis.
    cluster.add_web().ready()
    redis.start()
    for url in cluster.urls:
        api = Api(url, cluster.token)
        eventually(watched_play)


def test_a_drained_worker_finishes_its_call_and_hands_the_run_over_without_waiting_out_its_lease(scaled, model):
    cluster, hold = scaled(LOOPWRIGHT_LEASE_SECONDS=600), Event()
    api, leaving = client(cluster), cluster.workers[0]
    model.reply(Answer("First", hold=hold), "Second")
    session = start(api, straight(2), autoplay=True)
    model.wait_for(1, timeout=60)
    leaving.signal(signal.SIGTERM)
    eventually(lambda: "Draining" in leaving.log.read_text())
    hold.set()
    leaving.process.join(60)
    assert (leaving.process.exitcode, api.run(session)["status"], len(model.requests)) == (0, "queued", 1)
    cluster.add_worker()
    api.settle(session, "completed")
    assert contents(api, session) == ["First", "Second"]


def test_a_web_process_that_froze_in_a_command_lets_go_of_the_run_and_asks_for_the_request_again(scaled):
    cluster = scaled(webs=2, workers=0, LOOPWRIGHT_LEASE_SECONDS=3)
    frozen, awake = (Api(url, cluster.token) for url in cluster.urls)
    session = start(awake, straight(1))
    with ThreadPoolExecutor() as pool, database(cluster) as connection:
        with connection.transaction():
            connection.execute("LOCK engine_event IN SHARE MODE")
            cancelling = pool.submit(frozen.control, session, "cancel", expect=503)
            wait_until_blocked(cluster)
            cluster.webs[0].signal(signal.SIGSTOP)
        awake.control(session, "resume")
        cluster.webs[0].signal(signal.SIGCONT)
        cancelling.result()
    assert frozen.run(session)["status"] == "queued"


def test_a_socket_that_loses_the_database_as_it_opens_is_told_to_reconnect(scaled, postgres):
    cluster = scaled(workers=0)

    def first_frame():
        with client(cluster).watch() as socket:
            socket.next()

    with ThreadPoolExecutor() as pool, closing(database(cluster)) as connection:
        connection.execute("BEGIN; LOCK knox_authtoken")
        opening = pool.submit(first_frame)
        wait_until_blocked(cluster)
        postgres.stop()
        with pytest.raises(ConnectionClosed, match="4503"):
            opening.result()


def test_a_fresh_wake_up_goes_before_a_backlog_and_a_failed_job_is_logged(scaled, model):
    cluster = scaled(workers=0)
    api = client(cluster)
    session = start(api, straight(2), autoplay=True)
    with database(cluster) as connection:

        def ids(rows):
            return [job_id for (job_id,) in connection.execute(f"SELECT id FROM {rows}")]

        copy = "INSERT INTO procrastinate_jobs (queue_name, task_name, args, priority) SELECT queue_name"
        connection.execute(f"{copy}, task_name, args, priority - 60 FROM procrastinate_jobs, generate_series(1, 300)")
        connection.execute(f"{copy}, 'unknown', args, 0 FROM procrastinate_jobs LIMIT 1")
        start(api, straight(1), autoplay=True)
        fresh = max(ids("procrastinate_jobs"))
        connection.execute("CREATE TABLE worked (id bigint, place serial)")
        connection.execute(
            "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN INSERT INTO worked VALUES (NEW.id); RETURN NEW; END'"
        )
        connection.execute(
            "CREATE TRIGGER note AFTER UPDATE ON procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION note()"
        )
        cluster.add_worker().ready()
        eventually(lambda: not ids("procrastinate_jobs"), timeout=120)
        assert fresh in ids("worked ORDER BY place LIMIT 2")
    eventually(lambda: len(contents(api, session)) == 2)
    eventually(lambda: "Task was not found" in cluster.output)


def test_leases_are_renewed_while_the_job_queue_is_stuck(scaled, model):
    cluster, hold = scaled(LOOPWRIGHT_LEASE_SECONDS=4), Event()
    api = client(cluster)
    model.reply(Answer("Kept", hold=hold))
    session = start(api, straight(1), autoplay=True)
    model.wait_for(1, timeout=60)
    with database(cluster) as connection, database(cluster) as blocker, blocker.transaction():
        blocker.execute("LOCK procrastinate_jobs")
        fetching = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%fetch_job%'"
        eventually(lambda: connection.execute(fetching).fetchone())
        (lease,) = connection.execute("SELECT lease_until FROM engine_run").fetchone()
        eventually(lambda: connection.execute("SELECT 1 FROM engine_run WHERE lease_until > %s", [lease]).fetchone())
    hold.set()
    api.settle(session, "completed")
    assert (contents(api, session), len(model.requests)) == (["Kept"], 1)
