import threading
from functools import partial

import pytest

from tests.support.client import at_once
from tests.support.model_server import Answer
from tests.support.pages import page
from tests.support.planning import (
    agent_of,
    approve,
    asked,
    at_checkpoint,
    decide,
    export,
    plan_text,
    refine,
    start,
)

EDIT = "# My plan\r\n\r\nSell only rye bread.\r\n"


def status_of(api, path, body):
    return api.http.post(path, json=body).status_code


def refused(api, plan, request, status=409):
    """Make a request that must fail and change nothing, and give its error."""
    before = api.run(plan), api.artifacts(plan)
    error = request(expect=status, wait=None)["error"]
    assert (api.run(plan), api.artifacts(plan)) == before
    return error


def test_a_proposal_states_its_terms_and_approval_cannot_change_them(api, model):
    note = api.post("/api/notes", {"title": "Rent", "content": "Lisbon rents are high."})
    plan = start(api, 3, 2, model="openai:priced")
    proposal = plan["proposal"]

    assert (plan["status"], plan["gate"]["kind"], len(model.requests)) == ("waiting", "proposal", 1)
    assert proposal == plan["gate"]["content"] == api.events(plan, "proposal")[0]["content"]
    assert (proposal["approach"], proposal["calls"]) == ("Approach 1.", 12)
    assert proposal["memory"] == [
        {"type": "note", "id": note["id"], "title": "Rent", "selected": False, "use": "whole"}
    ]
    # The model costs $0.001 a token in and $0.002 out.
    assert 0.001 < proposal["estimated_cost"] / proposal["estimated_tokens"] < 0.002

    plan = api.decide(approve(api, plan, max_iterations=9, checkpoint_interval=1), "approve")
    assert (plan["status"], plan["max_iterations"], plan["checkpoint_interval"]) == ("completed", 3, 2)
    assert plan["usage"]["calls"] == 1 + proposal["calls"]


def test_a_model_with_no_price_has_no_estimate(api):
    assert start(api, 2)["proposal"]["estimated_cost"] is None


def test_adjusting_a_proposal_three_times_gives_four_drafts(api, model):
    plan = first = start(api, 2, 3)
    for wish in ("Wish A", "Wish B", "Wish C"):
        plan = approve(api, plan, "adjust", feedback=wish, gate_id=plan["gate"]["id"])
    assert (plan["proposal"]["version"], plan["proposal"]["approach"]) == (4, "Approach 4.")
    assert all(text in model.requests[-1].text for text in ("Approach 3.", "Wish A", "Wish C"))

    assert "gate_id" in refused(api, plan, partial(approve, api, plan))["message"]
    refused(api, plan, partial(approve, api, plan, gate_id=first["gate"]["id"]))
    refused(api, plan, partial(approve, api, plan, gate_id=start(api, 2)["gate"]["id"]))
    plan = approve(api, plan, gate_id=plan["gate"]["id"], feedback="Wish D")

    assert [step["step_id"] for step in api.steps(plan)].count("proposer") == 4
    assert all(text in asked(model, "planner")[0] for text in ("Approach 4.", "Wish A", "Wish D"))


def test_a_rejected_proposal_can_be_refined_without_its_approach(api, model):
    plan = approve(api, start(api, 4), "reject", feedback="No loans")
    assert (plan["status"], plan["plan_content"], len(model.requests)) == ("rejected", None, 1)
    assert "Approach 1." in export(api, plan)

    plan = refine(api, plan, "Use savings")
    assert (plan["status"], plan["plan_content"], plan["iteration"]) == ("completed", plan_text(4), 0)
    prompt = asked(model, "planner")[0]
    assert "No loans" in prompt and "Use savings" in prompt and "Approach 1." not in prompt


def test_what_a_checkpoint_shows(api):
    plan = at_checkpoint(api, 4, 2, model="openai:priced")
    assert plan["gate"]["content"]["diff"] == ""
    plan = decide(api, plan, 1, feedback="Fine")
    shown = plan["gate"]["content"]

    assert (shown["number"], shown["iteration"], shown["summary"]) == (2, 4, "Summary 17.")
    assert shown["plan"] == plan["plan_content"] == plan_text(16)
    assert shown["diff"].startswith("--- checkpoint 1\n+++ checkpoint 2\n")
    assert shown["diff"].endswith("-1. Task 8.\n+1. Task 16.\n")
    assert [(row["iteration"], row["score"]) for row in shown["scores"]] == [(1, 7.4), (2, 7.4), (3, 7.4), (4, 7.4)]
    assert [issue["problem"] for issue in shown["open_issues"]] == ["Gap 17."]
    assert shown["spend"] | {"estimated": False} == plan["usage"]
    assert [(row["summary"], row["decision"], row["feedback"]) for row in plan["checkpoints"]] == [
        ("Summary 9.", "approve", "Fine"),
        ("Summary 17.", None, ""),
    ]


def test_feedback_reaches_every_later_step(api, model):
    plan = decide(api, at_checkpoint(api, 5, 2), 1, feedback="Add a vegan range")
    plan = decide(api, plan, 2)

    assert ["Add a vegan range" in request.text for request in model.requests] == [False] * 9 + [True] * 12
    assert (plan["status"], plan["plan_content"]) == ("completed", plan_text(20))


def test_feedback_at_the_last_checkpoint_is_worked_into_the_final_plan(api, model):
    plan = decide(api, at_checkpoint(api, 2, 2), 1, feedback="Close on Mondays", text=EDIT)

    generator, verifier = model.requests[9:]
    assert (agent_of(generator), agent_of(verifier)) == ("generator", "verifier")
    assert "Close on Mondays" in generator.text and EDIT in generator.text
    assert [event["plan"] for event in api.events(plan, "final_plan")] == [plan_text(10)]
    metadata = plan["plan_metadata"]
    assert (metadata["iterations"], metadata["verified"], metadata["summary"]) == (2, True, "Summary 11.")


def test_adjusting_runs_extra_iterations_that_do_not_count(api, model):
    plan = at_checkpoint(api, 4, 2)
    for number in (1, 2, 3):
        plan = decide(api, plan, number, "adjust", feedback=f"Wish {number}")
        assert f"Wish {number}" in asked(model, "planner")[-1]
        assert (plan["iteration"], plan["gate"]["content"]["number"]) == (2, number + 1)
    plan = decide(api, decide(api, plan, 4), 5, "adjust", feedback="Last wish")
    plan = decide(api, plan, 6)

    assert [row["iteration"] for row in plan["checkpoints"]] == [2, 2, 2, 2, 4, 4]
    assert (plan["status"], plan["iteration"], len(model.requests)) == ("completed", 4, 1 + 8 * 4)
    assert (plan["plan_metadata"]["iterations"], plan["plan_metadata"]["extra_iterations"]) == (8, 4)
    assert [event["checkpoint"] for event in api.events(plan, "checkpoint_adjusted")] == [1, 2, 3, 5]
    assert [event["extra"] for event in api.events(plan, "iteration_started")].count(True) == 4


@pytest.mark.parametrize(("decision", "interval"), [("finish", 1), ("approve", 2)])
def test_an_edited_plan_ends_exactly_as_written(api, model, decision, interval):
    plan = at_checkpoint(api, 2, interval)
    calls = len(model.requests)
    plan = decide(api, plan, 1, decision, text=EDIT)

    assert (plan["status"], plan["plan_content"], len(model.requests)) == ("completed", EDIT, calls)
    assert [event["plan"] for event in api.events(plan, "final_plan")] == [EDIT]
    metadata = plan["plan_metadata"]
    assert (metadata["edited"], metadata["verified"], metadata["frameworks_used"]) == (True, False, [])
    assert api.artifacts(plan)[-1]["author"] == "person"
    assert "changed since the verifier" in export(api, plan)

    path = f"/api/plan/{plan['id']}/export.md?version="
    first = api.http.get(f"{path}1").text
    assert (
        first.startswith("# ") and EDIT not in first and "This is version 1." in first and "changed since" not in first
    )
    assert list(api.get(f"{path}9", expect=400)["error"]["fields"]) == ["version"]
    assert f'"{path}1"' in page(api.user, f"/plans/{plan['id']}?version=1")


def test_finish_needs_no_budget_and_says_what_became_of_its_feedback(api, model):
    plan = at_checkpoint(api, 6, 1, budget={"calls": 5})
    api.control(plan, "pause")
    plan = decide(api, plan, 1, "finish", feedback="Shorter next time")

    assert (plan["status"], plan["plan_content"], len(model.requests)) == ("completed", plan_text(4), 5)
    assert "Refine" in api.events(plan, "warning")[0]["message"]
    assert "Shorter next time" in api.all("/api/notes")[0]["content"]


@pytest.mark.parametrize("fields", [{"decision": "approve"}, {"decision": "adjust", "feedback": "More"}])
def test_later_iterations_build_on_an_edit_and_are_told_to_keep_it(api, model, fields):
    plan = decide(api, at_checkpoint(api, 3, 1), 1, text=EDIT, **fields)
    assert EDIT in asked(model, "planner")[-1]
    # The scripted generator drops the edit, and the person can see that.
    assert "\n-Sell only rye bread.\n" in plan["gate"]["content"]["diff"]

    decide(api, plan, 2)
    assert "+ Sell only rye bread." in asked(model, "generator")[-1]


def test_sending_the_plan_back_unchanged_is_no_edit(api):
    plan = at_checkpoint(api)
    plan = decide(api, plan, 1, "finish", text=plan["plan_content"].replace("\n", "\r\n") + "\r\n")
    assert (plan["plan_content"], plan["plan_metadata"]["verified"]) == (plan_text(4), True)


def test_an_edit_too_long_for_the_model_is_kept_and_warned_about(api):
    edit = "".join(f"Line {number}\n" for number in range(20_000))
    plan = decide(api, at_checkpoint(api), 1, text=edit)

    assert "Version 2 of the plan did not fit" in api.events(plan, "warning")[0]["message"]
    assert edit in [artifact["content"] for artifact in api.artifacts(plan)]


def test_a_rejected_plan_stays_readable(api, model):
    plan = decide(api, at_checkpoint(api), 1, "reject", feedback="Too costly")

    assert (plan["status"], plan["plan_content"], len(model.requests)) == ("rejected", plan_text(4), 5)
    assert [event["type"] for event in api.events(plan, "checkpoint_rejected", "final_plan")] == ["checkpoint_rejected"]
    assert export(api, plan).startswith(plan_text(4)) and "Status: rejected" in export(api, plan)


def test_repeated_wrong_and_late_decisions_change_nothing(api):
    plan = start(api, 4, 2)
    refused(api, plan, partial(decide, api, plan, 1))
    first = approve(api, plan)
    refused(api, plan, partial(approve, api, plan))
    for number in (0, 2, -1, 10**30):
        assert "waits at checkpoint 1" in refused(api, plan, partial(decide, api, plan, number))["message"]

    decide(api, plan, 1)
    refused(api, plan, partial(decide, api, plan, 1, "reject", text=EDIT))
    refused(api, plan, partial(api.decide, first, "finish"))
    assert decide(api, plan, 2)["status"] == "completed"
    refused(api, plan, partial(decide, api, plan, 2))
    refused(api, plan, partial(approve, api, plan, "reject"))


@pytest.mark.parametrize("decisions", [("approve", "reject"), ("adjust", "adjust")])
def test_of_two_decisions_at_once_one_wins(api, decisions):
    for plan, path in ((start(api, 2), "/api/approve"), (at_checkpoint(api), "/api/checkpoint-approval")):
        earlier = len(api.events(plan, "gate_decided"))
        bodies = [{"session_id": plan["id"], "checkpoint": 1, "decision": d, "feedback": "Why"} for d in decisions]
        statuses = at_once(*(partial(status_of, api, path, body) for body in bodies))

        assert sorted(statuses) == [200, 409]
        winner = decisions[statuses.index(200)]
        assert api.settle(plan)["status"] == ("rejected" if winner == "reject" else "waiting")
        assert [event["decision"] for event in api.events(plan, "gate_decided")[earlier:]] == [winner]


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"decision": "adjust", "text": EDIT}, "feedback"),
        ({"decision": "maybe"}, "decision"),
        ({"text": " \n"}, "text"),
    ],
)
def test_a_bad_decision_names_its_field(api, fields, field):
    plan = at_checkpoint(api)
    assert list(refused(api, plan, partial(decide, api, plan, 1, **fields), 400)["fields"]) == [field]


def test_a_proposal_cannot_be_finished(api):
    plan = start(api, 2)
    assert list(refused(api, plan, partial(approve, api, plan, "finish"), 400)["fields"]) == ["decision"]


def test_a_cancelled_checkpoint_is_asked_again_under_a_new_number(api, model):
    plan = at_checkpoint(api)
    api.control(plan, "cancel")
    refused(api, plan, partial(decide, api, plan, 1))
    assert "Retry" in refused(api, plan, partial(refine, api, plan, "More"))["message"]

    plan = api.control(plan, "retry", wait=60)
    assert [(row["number"], row["withdrawn"]) for row in plan["checkpoints"]] == [(1, True), (2, False)]
    plan = decide(api, plan, 2, "finish")
    assert (plan["plan_metadata"]["checkpoints"], len(model.requests)) == (1, 5)


@pytest.mark.parametrize(("decision", "endings"), [("finish", 2), ("reject", 1)])
def test_refine_runs_one_more_iteration_and_ends(api, model, decision, endings):
    plan = decide(api, at_checkpoint(api, 6, 1), 1, decision, text=EDIT)
    plan = refine(api, plan, "Add catering")

    assert (plan["status"], plan["plan_content"], len(model.requests)) == ("completed", plan_text(8), 9)
    assert "Add catering" in asked(model, "planner")[-1] and EDIT in asked(model, "planner")[-1]
    assert len(api.events(plan, "final_plan")) == endings


def test_of_two_refinements_at_once_one_runs(api, model):
    plan, release = start(api), threading.Event()
    model.reply(Answer("Strategy.", hold=release))
    request = partial(status_of, api, f"/api/plan/{plan['id']}/refine", {"feedback": "More"})
    assert sorted(at_once(request, request)) == [200, 409]
    release.set()
    assert api.settle(plan, "completed")["usage"]["calls"] == 8


def test_refine_can_raise_the_budget_and_change_the_model(api, model):
    plan = start(api, budget={"calls": 4})
    assert list(refused(api, plan, partial(refine, api, plan, " "), 400)["fields"]) == ["feedback"]
    plan = refine(api, plan, "More", budget={"calls": 8}, model="anthropic:scripted")
    assert (plan["status"], model.requests[-1].path) == ("completed", "/v1/messages")


def test_an_outsider_finds_nothing(api, outsider):
    plan = at_checkpoint(api)
    for request in (
        partial(approve, outsider, plan),
        partial(decide, outsider, plan, 1),
        partial(refine, outsider, plan, "More"),
        partial(outsider.get, f"/api/plan/{plan['id']}"),
        partial(outsider.get, f"/api/plan/{plan['id']}/export.md"),
    ):
        refused(api, plan, request, 404)
    assert outsider.all("/api/plan") == []


def test_text_for_a_proposal_is_refused_rather_than_lost(api, model):
    plan = start(api, 2)
    assert "text" in approve(api, plan, text="My own approach.", expect=400)["error"]["fields"]
    assert api.run(plan) == plan
