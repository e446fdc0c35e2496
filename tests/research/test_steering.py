"""A person's messages to research at work."""

import threading

import pytest

from tests.support.client import eventually
from tests.support.model_server import Answer
from tests.support.research import asked, researcher

WORD = "Give lengths in miles."
CHAIN = [{"step_id": n, "goal": f"Nile {n}", "depends_on": list(range(1, n))} for n in (1, 2, 3)]


def holding(model, what, script=researcher):
    """Calls for this goal, or of this kind, wait until the event is set."""
    hold = threading.Event()
    model.script(lambda request: Answer(script(request), hold=hold if asked(request) == what else None))
    return hold


def say_during(research, what, text=WORD, **fields):
    eventually(lambda: what in map(asked, research.model.requests))
    research.api.post(f"/api/runs/{research.started['id']}/messages", {"text": text, **fields})


def told(model):
    return [(asked(request), WORD in request.text) for request in model.requests]


def test_finished_steps_stay_and_one_in_flight_goes_on_and_each_says_what_it_missed(api, start, model):
    hold = holding(model, "Nile 2")
    research = start(plan=CHAIN, wait=0)
    say_during(research, "Nile 2")
    hold.set()
    run = research.settle()
    assert told(model) == [("Nile 1", False), ("Nile 2", False), ("Nile 3", True), ("report", True)]
    cells = [*run["steps"], run["report"]]
    assert [(cell["missed_messages"], cell["stale"]) for cell in cells] == [(1, False)] * 2 + [(0, False)] * 2

    research.post("steps/2/rerun")
    assert told(model)[4] == ("Nile 2", True) and research.step(2)["missed_messages"] == 0
    research.edit(1, findings="Mine.")
    assert research.step(1)["missed_messages"] == 0


def test_an_interrupted_step_is_made_again_with_the_message(start, model):
    hold = holding(model, "Nile 1")
    research = start(plan=CHAIN[:1], wait=0)
    say_during(research, "Nile 1", interrupt=True)
    model.wait_for(2)
    hold.set()
    assert research.settle()["steps"][0]["missed_messages"] == 0
    assert told(model) == [("Nile 1", False), ("Nile 1", True), ("report", True)]


def test_a_step_that_looks_further_hears_it_in_its_next_round(start, model):
    hold = holding(model, "Nile 1")
    model.reply(Answer(tool_calls=[("search", {"query": "barges"})], hold=hold))
    research = start(plan=CHAIN[:1], wait=0)
    say_during(research, "Nile 1")
    hold.set()
    assert research.settle()["steps"][0]["missed_messages"] == 0
    assert [request.text.count(WORD) for request in model.requests] == [0, 1, 1]


@pytest.mark.parametrize("during", ["report", "check"])
def test_a_report_that_missed_a_message_is_written_again(api, start, model, during):
    research = start(plan=CHAIN[:1], verify=True)
    model.requests.clear()
    hold = holding(model, during)
    research.post("report/rerun", wait=0)
    say_during(research, during)
    hold.set()
    report = research.settle()["report"]
    assert [word for what, word in told(model) if what == "report"] == [False, True]
    assert (report["version"], report["stale"], report["missed_messages"]) == (3, False, 0)
    assert "reply" not in [step["kind"] for step in api.steps(research.started)]


def test_a_pinned_report_goes_stale_and_a_message_that_only_a_check_saw_is_answered(api, start, model):
    research = start(plan=CHAIN[:1], verify=True)
    api.patch(f"{research.path}/report", {"revision": 0, "content": "Mine."})
    model.requests.clear()
    hold = holding(model, "Nile 1")
    research.post("steps/1/rerun", wait=0)
    say_during(research, "Nile 1")
    hold.set()
    report = research.settle()["report"]
    assert (report["content"], report["stale"], report["missed_messages"]) == ("Mine.", True, 1)
    assert ("check", True) in told(model) and api.steps(research.started)[-1]["kind"] == "reply"


def test_a_link_that_a_message_gave_is_not_invented(start, model):
    link = "[the atlas](https://atlas.example/nile)"
    hold = holding(model, "Nile 1", lambda r: f"See {link}. [cite:1]" if asked(r) == "report" else researcher(r))
    research = start(plan=CHAIN[:1], wait=0)
    say_during(research, "Nile 1", "Point to https://atlas.example/nile")
    hold.set()
    assert link in research.settle()["report"]["content"]
