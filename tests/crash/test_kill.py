"""kill -9 at chosen moments of one run."""

import time
from contextlib import suppress
from threading import Event

import httpx
import pytest

from tests.support.client import eventually
from tests.support.flows import looping, messages, play, start
from tests.support.model_server import Answer
from tests.support.toy import start_toy


def by_history(request):
    return f"Turn {request.text.count('Turn ') + 1}"


def transcript(api, session):
    return [(m["step_order"], m["loop_iteration"], m["result_type"], m["content"]) for m in messages(api, session)]


@pytest.mark.slow
def test_a_kill_at_each_step_of_a_loop_leaves_the_same_transcript(deploy, model):
    server = deploy()
    api = server.api()
    model.script(by_history)
    expected = transcript(api, play(api, looping(3)))

    model.reset()
    # Each step's first call hangs half-written until the server is killed.
    model.script(lambda r: Answer(by_history(r), hold=Event() if r.number % 2 else None, hold_after=1))
    session = start(api, looping(3), autoplay=True)
    for played in range(6):
        model.wait_for(2 * played + 1)
        assert api.run(session)["status"] == "running"
        server.restart()
        # By itself: no request touches the run.
        model.wait_for(2 * played + 2)
    run = api.settle(session, "completed")
    assert transcript(api, session) == expected
    assert (run["usage"]["calls"], len(model.requests)) == (6, 12)
    assert [event["seq"] for event in api.events(session)] == list(range(1, run["last_seq"] + 1))


@pytest.mark.slow
def test_a_call_that_lasts_three_leases_is_made_once(deploy, model):
    server, hold = deploy(LOOPWRIGHT_LEASE_SECONDS=3), Event()
    if server.scaled:
        server.spawn("worker")
    model.reply(Answer("slow", hold=hold))
    run = start_toy(server.api(), {"a": {}})
    model.wait_for(1)
    time.sleep(9)
    hold.set()
    server.api().settle(run, "completed")
    assert len(model.requests) == 1


@pytest.mark.slow
def test_a_run_that_keeps_killing_its_process_fails(deploy):
    server = deploy(LOOPWRIGHT_LEASE_SECONDS=1)
    api = server.api()
    # The embedded server may die before it answers.
    with suppress(httpx.TransportError):
        start_toy(api, {"a": {"fault": "exit"}})
    driver = ["worker"] if server.scaled else ["serve", "--port", server.port]
    for _ in range(6):
        assert server.processes[-1].wait(60) == 1
        server.spawn(*driver)
    eventually(lambda: server.answers() and api.all("/api/runs?status=failed"), timeout=60)
    assert "stopped 6 times" in api.all("/api/runs")[0]["error"]
