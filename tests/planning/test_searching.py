"""Agents that search a plan's documents themselves."""

import pytest

from engine.models import StepExecutionLog
from tests.planning.test_documents import FLOUR, LICENCE, filler, mark_of
from tests.support.planning import agent_of, approve, start, team, verdict
from tests.support.research import new_batch
from tests.support.tools import calling

MANUAL = "\n\n".join([*map(filler, range(20)), FLOUR, *map(filler, range(20, 70)), LICENCE])


def searching(request):
    if request.tools and not request.tool_results:
        assert FLOUR not in request.text or agent_of(request) != "proposer"
        return calling(("search", {"query": "mill flour"}))
    if agent_of(request) == "verifier":
        return verdict()
    return f"Pay {mark_of(request, LICENCE)}. Order {mark_of(request, FLOUR)}[cite:9999]."


def test_every_agent_may_search_and_cite_what_it_finds(api, outsider, model):
    model.script(searching)
    note, batch = api.post("/api/notes", {"content": "The bakery is small."}), new_batch(api, {"Manual": MANUAL})
    plan = start(api, 2, 1, batch_id=batch["id"])
    assert [row["id"] for row in plan["proposal"]["memory"]] == [note["id"]]
    plan = approve(api, plan)
    assert plan["plan_content"] == "Pay [1]. Order [2].", plan["error"]
    assert [row["quote"] for row in plan["citations"]] == [LICENCE, FLOUR]
    assert len(model.requests) == 10 and model.refused == []
    for first, second in zip(model.requests[::2], model.requests[1::2], strict=True):
        assert second.messages[:2] == first.messages and second.text.count(FLOUR) == 1

    asked, _, answered = StepExecutionLog.objects.filter(run_id=plan["id"], key__startswith="proposal").order_by(
        "number"
    )
    shown = [[MANUAL[a:b] for spans in log.data["read"].values() for a, b in spans] for log in (asked, answered)]
    assert [(LICENCE in " ".join(texts), FLOUR in " ".join(texts)) for texts in shown] == [(True, False), (False, True)]

    api.share(plan, outsider, "view")
    assert "harbour tugs" in str(api.steps(plan)) and FLOUR in str(api.steps(plan))
    assert "harbour tugs" not in str(outsider.steps(plan)) and FLOUR not in str(outsider.steps(plan))


def test_an_agent_that_keeps_searching_is_made_to_write(api, model):
    def script(request):
        if agent_of(request) == "planner" and len(request.tool_results) < 6:
            return calling(("search", {"query": "mill flour"}))
        return team(request)

    model.script(script)
    plan = start(api, batch_id=new_batch(api, {"Manual": MANUAL})["id"])
    assert plan["status"] == "completed" and model.requests[6].body["tool_choice"] == "none"


@pytest.mark.slow
def test_a_full_prompt_is_written_anew_with_what_was_found_and_the_whole_strategy(deploy, model):
    api = deploy(LOOPWRIGHT_MODELS="openai:scripted?context=9500&max_output=4000").api()
    strategy = "Bake bread early. " * 760

    def script(request):
        if agent_of(request) == "executor" and request.tools:
            return calling(
                *(
                    ("search", {"query": query})
                    for query in ("c30x1 c31x1 c32x1 c33x1 c34x1", "mill flour", "c35x1 c36x1 c37x1 c38x1")
                )
            )
        if agent_of(request) == "executor":
            return f"Order {mark_of(request, FLOUR)}."
        return strategy if agent_of(request) == "planner" else team(request)

    model.script(script)
    plan = start(api, batch_id=new_batch(api, {"Manual": MANUAL})["id"])
    first, *_, last = [request for request in model.requests if agent_of(request) == "executor"]
    assert strategy.strip() in first.text and strategy.strip() in last.text and not last.tools
    deliverables = next(row for row in api.artifacts(plan) if row["name"] == "deliverables")
    assert [row["quote"] for row in deliverables["data"]["citations"]] == [FLOUR]


@pytest.mark.slow
def test_no_search_is_offered_without_documents_or_to_a_model_that_cannot_call_tools(deploy, model):
    api = deploy(LOOPWRIGHT_MODELS="openai:scripted?context=32000,openai:mute?context=32000&tools=no").api()
    batch = new_batch(api, {"Manual": MANUAL})
    for fields in ({}, {"batch_id": batch["id"], "model": "openai:mute"}):
        assert start(api, **fields)["status"] == "completed"
    assert not any(request.tools or "look it up" in request.text for request in model.requests)
    assert LICENCE in model.requests[-1].text
