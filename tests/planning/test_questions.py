"""A question about a plan is answered, and changes nothing in it."""

import threading

from tests.support.model_server import Answer, Refusal
from tests.support.planning import approve, ask, asked, decide, refine, start, team, team_with


def test_a_question_at_each_wait_leaves_the_plan_where_it_was(api, model):
    proposed = start(api, 2, 1)
    plan = ask(api, proposed, "Why this way?")
    assert plan["answers"] == [
        {"question": "Why this way?", "content": "Answer 2.", "citations": [], "author_name": api.user.username}
    ]
    assert plan["gate"]["content"] == proposed["gate"]["content"] and "Approach 1." in model.requests[-1].text

    before = approve(api, plan, gate_id=proposed["gate"]["id"])
    plan = ask(api, before, "And the ovens?")
    assert (plan["gate"]["content"]["number"], plan["checkpoints"]) == (1, before["checkpoints"])
    assert plan["plan_content"] in model.requests[-1].text and "Q: Why this way?" in model.requests[-1].text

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


def test_a_failed_answer_is_retried_and_a_rejected_plan_stays_rejected(api, model):
    model.script(team_with(answerer=lambda request: Refusal(401, "Bad key")))
    plan = ask(api, approve(api, start(api, 2), "reject"), "Why?")
    assert (plan["status"], plan["answers"][0]["content"]) == ("failed", None)
    assert "Retry" in ask(api, plan, "Again?", expect=409)["error"]["message"]
    assert list(ask(api, plan, " ", expect=400)["error"]["fields"]) == ["question"]

    model.script(team)
    plan = api.control(plan, "retry", wait=60)
    assert (plan["status"], len(plan["answers"]), len(api.all("/api/notes"))) == ("rejected", 1, 1)
