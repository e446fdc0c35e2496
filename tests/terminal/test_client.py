import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest

from loopwright import ApiError, Client, LoopwrightError, Plan, runs
from loopwright.connection import Connection
from tests.support import planning, stories
from tests.support.deployment import ROOT
from tests.support.model_server import Answer
from tests.support.research import SOURCES, researcher
from tests.terminal.checkouts import ROUNDED, ROUNDS, SHOP, write


def test_a_plan_and_its_gates(client, model):
    model.script(planning.team)
    run = client.plan("Open a bakery", max_iterations=2).wait()
    assert [waiting.id for waiting in client.inbox()] == [run.id] and isinstance(client.run(run.id), Plan)
    proposal = run.gate
    run = proposal.approve(feedback="Close on Mondays.").wait().gate.finish().wait()
    assert run.status == "completed" and run.content in run.export().decode()
    run = run.ask("Why Mondays?").wait()
    assert [(said["question"], said["content"]) for said in run["answers"]] == [
        ("Why Mondays?", f"Answer {len(model.requests)}.")
    ]
    assert run.refine("Shorter.").cancel().status == "cancelled"
    with pytest.raises(ApiError, match="already decided") as refusal:
        proposal.reject()
    assert (refusal.value.status, refusal.value.code) == (409, "conflict")


def test_waiting_and_events_see_a_slow_answer_through(client, model):
    model.script(planning.team_with(answerer=lambda request: Answer("One two three.", chunks=3, interval=0.1)))
    plan = client.plan("Open a bakery").wait()
    asked = plan.ask("Why?")
    assert asked.status == "completed" and asked.is_busy
    assert asked.wait()["answers"][-1]["content"] == "One two three."
    asked = plan.ask("And then?")
    answered = [event for event in asked.events(asked.last_seq) if event["type"] == "question_answered"]
    assert [event["question"] for event in answered] == ["And then?"]


@pytest.mark.parametrize(("longest_unread", "streams"), [(600, 1), (-1, 2)])
def test_a_stream_is_kept_across_a_gate_unless_it_was_long_unread(client, model, monkeypatch, longest_unread, streams):
    model.script(planning.team)
    run, opened, stream = client.plan("Open a bakery", max_iterations=2), [], Connection.stream
    monkeypatch.setattr(runs, "LONGEST_UNREAD", longest_unread)
    monkeypatch.setattr(Connection, "stream", lambda *given, **how: opened.append(how) or stream(*given, **how))
    with closing(runs.Feed(0)) as feed:
        states = list(feed.states(run))
        states += feed.states(states[-1][0].gate.reject())
    numbers = [event["seq"] for _, event in states if event and "seq" in event]
    assert numbers == sorted(set(numbers)) and numbers[-1] == states[-1][0].last_seq
    assert len(opened) == streams


def test_a_run_is_shared_and_taken_back(client, model, outsider):
    model.script(planning.team)
    run, name = client.plan("Open a bakery").wait(), outsider.user.username
    for terms in ({}, {"prompts": True}):
        assert run.share(name, **terms)["role"] == "view"
        assert bool(outsider.prompt(run.data, run.steps()[0])) == bool(terms)
    run.unshare(name)
    assert outsider.all("/api/runs") == []
    with pytest.raises(LoopwrightError, match="no share with"):
        run.unshare(name)


def test_a_project(client, model):
    first = client.import_project("shop", SHOP | {"a b#?%.md": "odd"})
    model.reply(ROUNDS, "It rounds.")
    rounded = first.change("Round", review=True).wait().gate.approve().wait()
    assert rounded.read("shop/cart.py") == ROUNDED.encode() and b"+    return round" in rounded.diff()
    assert rounded.ask("What now?").wait().answer == "It rounds."
    merged = first.edit({"README.md": None}).merge()
    assert "README.md" not in merged.files() and merged.read("a b#?%.md") == b"odd"


def test_a_new_project(client, model):
    model.script(stories.answer)
    first = client.generate("A notes app", name="Notes", budget={"calls": 20}).wait()
    assert (first.status, first.version, first["budget"]["calls"]) == ("completed", 1, 20)
    assert first.files().keys() == {"README.md", "app.py", "store.py", "words.py"}
    assert ZipFile(BytesIO(first.download())).read("app.py") == first.read("app.py")
    assert "A notes app" in model.requests[0].text


def test_research(client, model, here):
    model.script(researcher)
    run = client.research("Rivers?", [write(here, {f"{k}.txt": v for k, v in SOURCES.items()})], auto_approve=True)
    run = run.wait().edit_step(1, goal="Nile floods").wait()
    assert "On Nile floods" in run.report
    assert [answer["question"] for answer in run.ask("When?").wait()["answers"]] == ["When?"]


def test_events_resume_by_number_and_waiting_can_time_out(client, model):
    hold = threading.Event()
    model.reply(Answer("First.", hold=hold))
    run = client.play("Debate", "Trains")
    assert run.wait(0.05).is_busy
    hold.set()
    stored = [event for event in run.events() if "seq" in event]
    assert [event["seq"] for event in stored] == list(range(1, run.refresh().last_seq + 1))
    assert list(run.events(3)) == stored[3:] and list(run.events(len(stored))) == []
    assert run.messages()[0]["content"] == "First."


def test_a_request_whose_answer_is_lost_has_one_effect(api, model):
    def relay(listener):
        for lose in (True, False):
            with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", urlsplit(api.url).port)) as far:
                request = b""
                while not request.endswith(b"}"):
                    request += near.recv(2**16)
                far.sendall(request.replace(b"keep-alive", b"close"))
                answer = b"".join(iter(lambda far=far: far.recv(2**16), b""))
                near.sendall(b"" if lose else answer)

    model.script(planning.team)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        relayed = pool.submit(relay, listener)
        run = Client(f"http://127.0.0.1:{listener.getsockname()[1]}", api.token, patience=20).plan("Open a bakery")
        relayed.result()
    assert [row["id"] for row in api.all("/api/runs")] == [run.id]
    # Or a call of its could reach the model during the next test.
    api.settle({"id": run.id})


def test_the_manuals_example(command, model, capsys):
    model.script(planning.team)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/terminal.md").read_text("utf-8"), re.DOTALL)[1])
    assert "# The plan" in capsys.readouterr().out and "Close on Mondays." in planning.asked(model, "planner")[0]


def test_one_path_is_one_document(client, here):
    (here / "a.txt").write_text("The mill ground barley.")
    (source,) = client.request("GET", f"/api/batches/{client.add_documents(here / 'a.txt')}/sources")["results"]
    assert "a.txt" in source.values()
