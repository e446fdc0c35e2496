"""Pause, resume, cancel, retry and budgets."""

import time
from threading import Event

import pytest

from tests.support.client import eventually
from tests.support.flows import contents, play, start, straight
from tests.support.model_server import Answer, Refusal
from tests.support.toy import start_toy


def held(api, model):
    """A session of three steps, with the second in flight until the event is set."""
    hold = Event()
    model.reply("one", Answer("two", hold=hold))
    session = start(api, straight(3), autoplay=True)
    model.wait_for(2)
    return session, hold


def test_pause_lets_the_step_in_flight_commit_and_starts_no_other(api, model):
    session, hold = held(api, model)
    assert api.control(session, "pause")["status"] == "running"
    hold.set()
    assert api.settle(session, "paused")["pause_reason"] == "person"
    assert (contents(api, session), len(model.requests)) == (["one", "two"], 2)
    assert api.control(session, "resume", wait=60)["status"] == "completed"
    assert len(model.requests) == 3


def test_resume_takes_back_a_pause_that_has_not_landed(api, model):
    session, hold = held(api, model)
    api.control(session, "pause")
    api.control(session, "resume")
    hold.set()
    api.settle(session, "completed")


def test_the_end_wins_over_a_pause(api, model):
    hold = Event()
    model.reply(Answer("only", hold=hold))
    session = start(api, straight(1), autoplay=True)
    model.wait_for(1)
    api.control(session, "pause")
    hold.set()
    api.settle(session, "completed")


def test_a_pause_at_a_gate_takes_hold_after_the_decision(api, model):
    run = start_toy(api, {"a": {}}, approval=True, wait=60)
    assert api.control(run, "pause")["status"] == "waiting"
    assert api.decide(run, "adjust", feedback="again")["status"] == "paused"
    assert len(model.requests) == 1


def test_cancel_aborts_the_call_and_keeps_finished_work(api, model):
    session, _ = held(api, model)
    assert api.control(session, "cancel")["status"] == "cancelled"
    eventually(lambda: model.requests[1].aborted)
    assert contents(api, session) == ["one"]
    assert api.control(session, "retry", wait=60)["status"] == "completed"
    assert contents(api, session) == ["one", "Reply 3", "Reply 4"]


def test_delete_aborts_the_call(api, model):
    session, _ = held(api, model)
    api.delete(f"/api/runs/{session['id']}", expect=204)
    eventually(lambda: model.requests[1].aborted)
    api.get(f"/api/sessions/{session['id']}", expect=404)


def test_retry_after_step_four_of_five_fails_makes_two_calls(api, model):
    model.reply("1", "2", "3", Refusal(401), "4", "5")
    session = play(api, straight(5))
    assert session["status"] == "failed"
    assert api.control(session, "retry", wait=60, model="anthropic:scripted")["status"] == "completed"
    assert contents(api, session) == list("12345")
    assert [request.path for request in model.requests[4:]] == ["/v1/messages"] * 2


@pytest.mark.parametrize(
    ("status", "refused"),
    [
        ("paused", ["pause", "retry"]),
        ("completed", ["pause", "resume", "cancel", "retry"]),
        ("failed", ["pause", "resume", "cancel"]),
        ("cancelled", ["pause", "resume", "cancel"]),
    ],
)
def test_a_command_outside_the_table_is_a_conflict(api, model, status, refused):
    model.reply(Refusal(401) if status == "failed" else "fine")
    session = start(api, straight(1), autoplay=status in ("completed", "failed"), wait=60)
    if status == "cancelled":
        session = api.control(session, "cancel")
    for action in refused:
        assert (
            f"This run is {status}" in api.control(session, action, expect=409, budget={"calls": 9})["error"]["message"]
        )
    assert api.run(session) == session


def test_a_call_budget_pauses_before_the_next_call_until_it_is_raised(api, model):
    session = play(api, straight(4), budget={"calls": 2})
    assert (session["status"], session["pause_reason"], len(model.requests)) == ("paused", "budget", 2)
    assert api.control(session, "resume", wait=60)["pause_reason"] == "budget"
    assert api.control(session, "resume", wait=60, budget={"calls": 3})["usage"]["calls"] == 3
    assert api.control(session, "resume", wait=60, budget={"calls": None})["status"] == "completed"


def test_parallel_steps_reserve_budget_so_that_they_cannot_overspend_together(api, model):
    model.script(lambda request: Answer("text", delay=0.1))
    run = start_toy(api, {name: {} for name in "abcdef"}, wait=60, budget={"calls": 3})
    assert (run["pause_reason"], len(model.requests)) == ("budget", 3)


def test_a_reservation_that_goes_unspent_does_not_pause_the_run(api, model):
    run = start_toy(api, {name: {} for name in "abcdef"}, wait=60, budget={"tokens": 1000})
    assert run["status"] == "completed"


@pytest.mark.parametrize("budget", [{"tokens": 620}, {"cost": 0.85}])
def test_token_and_cost_budgets(api, model, budget):
    model.script(lambda request: Answer("text", usage=(200, 100)))
    session = play(api, straight(5), model="openai:priced", budget=budget)
    assert session["pause_reason"] == "budget"
    tokens = {"input_tokens": 400, "output_tokens": 200, "cached_tokens": 0}
    assert session["usage"] == {"calls": 2, **tokens, "cost": 0.8, "estimated": False}


def test_an_unknown_cost_is_null_and_cannot_be_a_budget(api):
    assert play(api, straight(1))["usage"]["cost"] is None
    assert "budget.cost" in start(api, straight(1), budget={"cost": 1}, expect=400)["error"]["fields"]
    assert "budget.call" in start(api, straight(1), budget={"call": 1}, expect=400)["error"]["fields"]
    session = start(api, straight(1), model="openai:priced", budget={"cost": 1})
    api.control(session, "resume", model="openai:scripted", expect=400)
    assert api.run(session) == session


@pytest.mark.slow
def test_one_users_backlog_does_not_hold_up_another(deploy, model):
    server = deploy(LOOPWRIGHT_CONCURRENCY=3)
    hog, other, hold = server.api(), server.api(server.new_token("other")), Event()
    model.script(lambda request: Answer("text", hold=hold if "hog" in request.text else None))
    backlog = [start_toy(hog, {"hog": {}}) for _ in range(20)]
    model.wait_for(3)
    assert start_toy(other, {"a": {}}, wait=30)["status"] == "completed"
    time.sleep(1.2)  # A sweep.
    assert len(model.requests) == 4
    hold.set()
    for run in backlog:
        hog.settle(run, "completed")


def test_the_fault_of_a_model_that_was_replaced_during_its_call_holds_nothing_up(api, model):
    model.reply(Refusal(429, headers={"retry-after": "600"}, delay=1))
    run = start_toy(api, {"a": {}})
    model.wait_for(1)
    api.control(run, "update", model="openai:small")
    api.settle(run, "completed", wait=20)
    assert [request.model for request in model.requests] == ["scripted", "small"]
