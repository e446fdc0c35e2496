"""Events over websockets and SSE."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import pytest
from django.test import Client
from knox.models import AuthToken
from websockets.exceptions import ConnectionClosed, InvalidStatus

from engine.actions import command, new_run
from engine.events import Warned, emit
from engine.models import Run
from tests.support.client import Socket, eventually, of_type
from tests.support.flows import contents, looping, play, start, straight
from tests.support.model_server import Answer


def stored(events):
    return [event for event in events if "seq" in event]


def read_sse(api, run, count, query="", **headers):
    events, headers = [], {"Accept": "text/event-stream", **headers}
    with api.http.stream("GET", f"/api/runs/{run['id']}/events{query}", headers=headers) as response:
        assert response.headers["Content-Type"] == "text/event-stream"
        for line in response.iter_lines():
            if line.startswith("id: "):
                number = int(line[4:])
            elif line.startswith("data: ") and "seq" in (event := json.loads(line[6:])):
                assert event["seq"] == number
                events.append(event)
                if len(events) == count:
                    break
    return events


def test_a_socket_streams_tokens_between_the_stored_events(api, model):
    model.script(lambda request: Answer("one two three four", chunks=4, interval=0.08))
    session = start(api, looping(2))
    with api.watch(session) as socket:
        socket.until("status", status="paused")
        api.control(session, "resume")
        socket.until("status", status="completed")
    assert stored(socket.seen) == api.events(session)
    assert [event["output"] for event in of_type(socket.seen, "step_completed")] == contents(api, session)
    last = of_type(socket.seen, "step_started")[-1]
    assert (last["title"], last["labels"]) == ("b", {"loop_iteration": 2, "max_loops": 2})
    started, *tokens, completed = [event for event in socket.seen if event.get("key") == last["key"]]
    assert (started["type"], completed["type"]) == ("step_started", "step_completed")
    assert "".join(token["text"] for token in tokens) == "one two three four" and not stored(tokens)


def test_a_follower_that_joins_mid_step_gets_the_text_so_far_and_one_who_was_there_gets_nothing_twice(api, model):
    model.reply(Answer(chunks=["one ", "two 緑😀 ", "three"], hold=(hold := Event()), hold_after=2))
    session = start(api, straight(1), autoplay=True)
    model.wait_for(1)

    def text(socket):
        return "".join(token["text"] for token in of_type(socket.seen, "token"))

    with ExitStack() as stack:
        sockets = []
        for _ in range(2):
            sockets.append(socket := stack.enter_context(api.watch(session)))
            while text(socket) != "one two 緑😀 ":
                socket.next()
        hold.set()
        for socket in sockets:
            socket.until("step_completed")
            assert (text(socket), len(of_type(socket.seen, "step_started"))) == ("one two 緑😀 three", 1)


def test_streams_and_held_waits_take_no_threads(api, model, server):
    model.reply(Answer("held", hold=(hold := Event())))
    session, count = start(api, straight(1), autoplay=True), 20
    threads = Path(f"/proc/{server.processes[0].pid}/task")
    model.wait_for(1)
    before = len(list(threads.iterdir()))
    with ExitStack() as stack, ThreadPoolExecutor(count) as pool:
        waits = [pool.submit(api.settle, session, "completed") for _ in range(count)]
        try:
            for _ in range(count):
                path, headers = f"/api/runs/{session['id']}/events", {"Accept": "text/event-stream"}
                stack.enter_context(api.http.stream("GET", path, headers=headers))
            eventually(lambda: len(list(threads.iterdir())) < before + count / 2)
        finally:
            hold.set()
    assert all(wait.result() for wait in waits)


@pytest.mark.slow
def test_a_burst_of_a_thousand_events_with_random_reconnects_has_no_gap_or_repeat(api):
    rng, seen = random.Random(0), []
    session = start(api, looping(340), autoplay=True)
    while not seen or seen[-1].get("status") != "completed":
        with api.watch(session, after=seen[-1]["seq"] if seen else 0) as socket:
            for _ in range(rng.randint(1, 120)):
                if socket.next().get("status") == "completed":
                    break
        seen += stored(socket.seen)
    assert [event["seq"] for event in seen] == list(range(1, 1024))


def test_sse_resumes_from_a_number_or_the_last_event_id(api):
    session = play(api, looping(2))
    events = api.events(session)
    assert read_sse(api, session, len(events)) == events
    assert read_sse(api, session, 2, "?after=3") == events[3:5]
    assert read_sse(api, session, 2, "?after=1", **{"Last-Event-ID": "5"}) == events[5:7]
    assert api.get(api.get(f"/api/runs/{session['id']}/events?limit=2")["next"])["results"] == events[2:4]


def test_sse_sends_events_while_the_run_is_still_going(api, model):
    model.reply("first", Answer("held", hold=Event()))
    assert read_sse(api, start(api, straight(2), autoplay=True), 3)[-1]["output"] == "first"


def test_an_event_whose_ring_is_lost_still_arrives_after_the_run_has_ended(api):
    session = play(api, straight(1))
    with api.watch(session) as runs, api.watch() as statuses:
        runs.until("status", status="completed")
        # This process rings nobody.
        with command(session["id"]) as run:
            emit(run, Warned("quietly"))
        assert runs.next()["message"] == "quietly"
        with new_run(user=api.user, kind="flow", title="Quiet", status="paused"):
            pass
        assert statuses.until("status", title="Quiet")["status"] == "paused"


def test_the_status_socket_has_only_the_users_runs(api, outsider):
    with api.watch() as socket:
        play(outsider, straight(1))
        session = play(api, straight(1))
        socket.until("status", status="completed")
    assert {event["run_id"] for event in socket.seen} == {session["id"]}
    assert [event["status"] for event in socket.seen] == ["queued", "running", "completed"]


def test_ways_to_open_a_socket(api, outsider, server):
    session = start(api, straight(1))
    url = f"ws://127.0.0.1:{server.port}/ws/runs/{session['id']}"
    browser = Client()
    browser.force_login(api.user, "django.contrib.auth.backends.ModelBackend")
    cookie = {"Cookie": f"sessionid={browser.cookies['sessionid'].value}"}
    for options in [{"subprotocols": ["bearer", api.token]}, {"additional_headers": cookie, "origin": server.url}]:
        with Socket(url, **options) as socket:
            assert socket.next()["seq"] == 1
    for address, options in [
        (url, {}),
        (url, {"subprotocols": ["bearer", "wrong"]}),
        (url, {"additional_headers": outsider.headers}),
        (url, {"additional_headers": cookie, "origin": "http://127.0.0.1:1"}),
        (url, {"additional_headers": cookie}),
        (f"{url}?after=x", {"additional_headers": api.headers}),
        (f"{url}/other", {"additional_headers": api.headers}),
    ]:
        with pytest.raises(InvalidStatus, match="403"), Socket(address, **options):
            pass


@pytest.mark.parametrize("what", ["token", "run", "access"])
def test_a_socket_and_a_held_wait_end_when_their_token_run_or_access_goes(api, outsider, model, what):
    model.reply(Answer("held", hold=Event()))
    session = start(api, straight(1))
    with api.watch(session) as socket, ThreadPoolExecutor(1) as pool:
        held = pool.submit(api.control, session, "resume", wait=60, expect=401 if what == "token" else 404)
        socket.until("step_started")
        if what == "token":
            AuthToken.objects.filter(user=api.user).delete()
        elif what == "access":
            Run.objects.filter(id=session["id"]).update(owner=outsider.user)
        else:
            api.delete(f"/api/runs/{session['id']}")
        with pytest.raises(ConnectionClosed, match="4403"):
            socket.until("nothing")
        held.result(30)
