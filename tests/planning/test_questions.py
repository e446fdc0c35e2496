"""A question about a plan is answered, and changes nothing in it."""

import threading

import pytest

from tests.support.model_server import Answer, Refusal
from tests.support.planning import approve, ask, asked, at_checkpoint, decide, refine, start, team, team_with


def test_a_question_at_each_wait_leaves_the_plan_where_it_was(api, model):
    proposed = start(api, 2, 1)
    plan = ask(api, proposed, "Why this way?")
    (answer,) = plan["answers"]
    assert (answer["question"], answer["content"], answer["citations"]) == ("Why this way?", "Answer 2.", [])
    assert (answer["status"], answer["author_name"]) == ("completed", api.user.username)
    assert plan["gate"] == proposed["gate"] and "Approach 1." in model.requests[-1].text

    before = approve(api, plan, gate_id=proposed["gate"]["id"])
    plan = ask(api, before, "And the ovens?")
    assert (plan["gate"], plan["checkpoints"]) == (before["gate"], before["checkpoints"])
    assert plan["plan_content"] in model.requests[-1].text and "this way?”:\nAnswer 2." in model.requests[-1].text

    plan = decide(api, plan, 1)
    assert plan["gate"]["content"]["number"] == 2 and "ovens" not in asked(model, "planner")[-1]
    ended = decide(api, plan, 2)
    plan = ask(api, ended, "Is it done?")
    same = ("status", "plan_content", "plan_metadata", "checkpoints")
    assert [plan[name] for name in same] == [ended[name] for name in same]
    assert len(api.events(plan, "final_plan")) == len(api.all("/api/notes")) == 1
    assert [event["answer"] for event in api.events(plan, "question_answered")] == [
        a["content"] for a in plan["answers"]
    ]
    assert len(api.events(refine(api, plan, "Shorter"), "final_plan")) == 2


def test_an_answer_knows_what_people_said_to_the_work(api, model):
    plan = start(api, 2, 1)
    for text in ("Rye only.", "No ovens on credit."):
        api.say(plan, text)
    ask(api, plan, "Why no wheat?")
    name = api.user.username
    assert f"newest first:\n- {name}: No ovens on credit.\n- {name}: Rye only.\n" in model.requests[-1].text


def test_a_question_beside_an_agent_at_work_costs_it_nothing(api, model):
    hold = threading.Event()
    model.script(team_with(planner=lambda request: Answer("Held.", hold=hold)))
    plan = start(api, wait=None)
    model.wait_for(1)
    with api.watch(plan) as socket:
        ask(api, plan, "How long?", wait=None)
        socket.until("question_answered")
    hold.set()
    assert api.settle(plan, "completed")["usage"]["calls"] == 5
    assert len(api.events(plan, "final_plan")) == 1


@pytest.mark.parametrize("begin", [start, at_checkpoint])
def test_a_refused_question_fails_alone_and_is_retried(api, model, begin):
    model.script(team_with(answerer=lambda request: Refusal(401, "Bad key")))
    before = begin(api)
    plan = ask(api, before, "Why?")
    (answer,) = plan["answers"]
    assert (answer["status"], answer["content"]) == ("failed", None) and "Bad key" in answer["error"]
    assert list(ask(api, plan, " ", expect=400)["error"]["fields"]) == ["question"]

    model.script(team)
    assert [row["status"] for row in ask(api, plan, "Again?")["answers"]] == ["failed", "completed"]
    api.control(answer, "retry")
    assert [row["status"] for row in api.get(f"/api/plan/{plan['id']}?wait=60")["answers"]] == ["completed"] * 2
    assert_untouched(api, before)


def test_a_slow_question_is_cancelled_alone(api, model):
    model.script(team_with(answerer=lambda request: Answer("Held.", hold=threading.Event())))
    before = at_checkpoint(api)
    plan = ask(api, before, "Why?", wait=None)
    assert (plan["status"], plan["answering"]) == ("waiting", True)
    model.wait_for(before["usage"]["calls"] + 1)
    api.control(plan["answers"][0], "cancel")
    plan = assert_untouched(api, before)
    assert (plan["answering"], plan["answers"][0]["error"]) == (False, "It was cancelled.")


def test_a_question_that_the_budget_stops_goes_on_when_it_is_raised(api):
    before = start(api, budget={"calls": 4})
    (answer,) = ask(api, before, "Why?")["answers"]
    assert (answer["status"], answer["pause_reason"]) == ("queued", "budget")
    plan = api.control(before, "update", budget={"calls": 5}, wait=60)
    assert (plan["answers"][0]["content"], plan["usage"]["calls"]) == ("Answer 5.", 5)
    assert_untouched(api, before)


def assert_untouched(api, before):
    plan, since = api.get(f"/api/plan/{before['id']}"), api.events(before)[before["last_seq"] :]
    assert (plan["status"], plan["gate"], plan["error"]) == (before["status"], before["gate"], None)
    assert since and not [event for event in since if event["type"].startswith(("status", "gate_"))]
    return plan
