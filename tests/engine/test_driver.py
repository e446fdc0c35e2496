"""Parallel steps, superseding, reopening and gates, on the toy workflow."""

from threading import Event

from engine.actions import command
from engine.artifacts import add_artifact
from tests.support.client import at_once, eventually
from tests.support.model_server import Answer, Refusal
from tests.support.toy import by_goal, edit_toy, outcomes, results, start_toy


def test_independent_steps_run_at_once_and_dependents_wait(api, model):
    hold = Event()
    model.script(lambda request: Answer("text", hold=hold))
    run = start_toy(api, {"a": {}, "b": {}, "c": {"after": ["a", "b"]}})
    model.wait_for(2)
    assert api.get(f"/api/runs/{run['id']}", wait=0.3)["status"] == "running"
    assert len(model.requests) == 2
    hold.set()
    api.settle(run, "completed")
    assert [step["step_id"] for step in api.steps(run)][2] == "c"


def test_at_most_four_steps_of_a_run_are_in_flight(api, model):
    hold = Event()
    model.script(lambda request: Answer("text", hold=hold))
    run = start_toy(api, {name: {} for name in "abcdefg"})
    model.wait_for(4)
    api.settle(run, "running", wait=0.3)
    assert len(model.requests) == 4
    hold.set()
    assert api.settle(run, "completed")["usage"]["calls"] == 7


def test_siblings_finish_when_one_fails_and_retry_repeats_only_that_one(api, model):
    model.script(by_goal(a=Refusal(401), b=Answer("slow", delay=0.3)))
    run = start_toy(api, {"a": {}, "b": {}, "c": {"after": ["a"]}, "d": {"after": ["b"]}}, wait=60)
    assert run["status"] == "failed"
    assert run["error"].startswith("a: ") and "OPENAI_API_KEY" in run["error"]
    assert results(api, run) == {"b": "slow", "d": "d done"}
    model.reset()
    model.script(by_goal())
    run = api.control(run, "retry", wait=60)
    assert (run["status"], run["error"], len(model.requests)) == ("completed", None, 2)


def test_an_edit_supersedes_the_call_in_flight(api, model):
    model.script(by_goal(old=Answer("old result", hold=Event(), hold_after=1)))
    run = start_toy(api, {"a": {"goal": "old"}})
    model.wait_for(1)
    edit_toy(api, run, a={"goal": "new"})
    run = api.settle(run, "completed")
    assert results(api, run) == {"a": "new done"}
    steps = {step["outcome"]: step for step in api.steps(run)}
    assert steps.keys() == {"superseded", "succeeded"}
    assert steps["superseded"]["input_tokens"] > 0
    assert run["usage"]["calls"] == 2
    assert run["usage"]["input_tokens"] == sum(step["input_tokens"] for step in steps.values())
    eventually(lambda: model.requests[0].aborted)


def test_a_result_that_lands_just_after_an_edit_is_not_used(api, model):
    hold = Event()
    model.script(by_goal(old=Answer("old result", hold=hold)))
    run = start_toy(api, {"a": {"goal": "old"}})
    model.wait_for(1)
    # From this process, so that the driver is not told and finds out only under the lock.
    with command(run["id"]) as row:
        add_artifact(row, "spec", "", data={"parts": {"a": {"goal": "new"}}})
    hold.set()
    api.settle(run, "completed")
    assert results(api, run) == {"a": "new done"}
    assert sorted(outcomes(api, run)) == ["succeeded", "superseded"]


def test_five_quick_edits_end_on_the_last(api, model):
    model.script(lambda request: Answer(by_goal()(request), delay=0.05))
    run = start_toy(api, {"a": {"goal": "g0"}})
    for number in range(1, 6):
        edit_toy(api, run, a={"goal": f"g{number}"})
    api.settle(run, "completed")
    assert results(api, run) == {"a": "g5 done"}


def test_an_edit_reopens_an_ended_run_and_the_ending_is_saved_once_more(api, model):
    model.script(by_goal())
    run = start_toy(api, {"a": {}, "b": {}}, wait=60)
    assert edit_toy(api, run, a={"goal": "again"})["status"] == "queued"
    api.settle(run, "completed")
    assert len(model.requests) == 3
    assert [a["version"] for a in api.artifacts(run) if a["name"] == "ending"] == [1, 2]
    assert [event["status"] for event in api.events(run, "status")] == ["queued", "running", "completed"] * 2


def test_plain_work_makes_no_call(api, model):
    run = start_toy(api, {"a": {"goal": "shout", "work": True}}, wait=60, budget={"calls": 0})
    assert (run["status"], run["usage"]["calls"], model.requests) == ("completed", 0, [])
    assert results(api, run) == {"a": "SHOUT"}


def test_a_save_that_breaks_fails_the_step_and_keeps_the_reply(api, model):
    model.reply("dear reply")
    run = start_toy(api, {"a": {"fault": "save"}}, wait=60)
    assert run["status"] == "failed" and "the toy's save broke" in run["error"]
    assert [(step["outcome"], step["output"]) for step in api.steps(run)] == [("failed", "dear reply")]
    assert (run["usage"]["calls"], results(api, run)) == (1, {})


def test_adjust_three_times_then_approve_makes_four_drafts(api, model):
    run = start_toy(api, {"a": {}}, approval=True, wait=60)
    for number in range(3):
        run = api.decide(run, "adjust", feedback=f"note {number}")
        assert f"note {number}" in model.requests[-1].text
    assert api.decide(run, "approve")["status"] == "completed"
    assert len(model.requests) == 4


def test_approve_and_reject_at_once_have_one_winner(api):
    for _ in range(5):
        run = start_toy(api, {"a": {}}, approval=True, wait=60)
        path = f"/api/gates/{run['gate']['id']}"
        approve, reject = at_once(
            lambda path=path: api.http.post(path, json={"decision": "approve"}),
            lambda path=path: api.http.post(path, json={"decision": "reject"}),
        )
        assert sorted([approve.status_code, reject.status_code]) == [200, 409]
        api.settle(run, "completed" if approve.is_success else "rejected")
        assert len(api.events(run, "gate_decided")) == 1


def test_an_earlier_or_withdrawn_gate_takes_no_answer(api):
    first = start_toy(api, {"a": {}}, approval=True, wait=60)
    second = api.decide(first, "adjust", feedback="again")
    assert "already decided" in api.decide(first, "approve", expect=409)["error"]["message"]
    edit_toy(api, second, a={"goal": "new"})
    assert "withdrawn" in api.decide(second, "approve", expect=409)["error"]["message"]
    third = api.settle(second, "waiting")
    assert api.control(third, "cancel")["gate"] is None
    api.decide(third, "approve", expect=409)
    assert api.decide(api.control(third, "retry", wait=60), "approve")["status"] == "completed"


def test_a_bad_answer_names_its_field_and_leaves_the_gate_open(api):
    run = start_toy(api, {"a": {}}, approval=True, wait=60)
    for answer, field in [
        ({"decision": "finish"}, "decision"),
        ({"decision": "maybe"}, "decision"),
        ({"feedback": "so"}, "decision"),
        ({"decision": "adjust", "feedback": " "}, "feedback"),
        ({"decision": "approve", "text": "mine"}, "text"),
    ]:
        assert list(api.decide(run, expect=400, **answer)["error"]["fields"]) == [field]
    assert api.run(run) == run
