"""A person's message to a plan that is at work."""

from threading import Event

from tests.support.model_server import Answer
from tests.support.planning import agent_of, approve, at_checkpoint, decide, plan_text, start, team, verdict

MONDAYS = "Close on Mondays."


def obeying(request):
    if agent_of(request) == "generator" and MONDAYS in request.text:
        return f"{plan_text(request.number)}\n\nIt is closed on Mondays."
    return team(request)


def say_during(api, model, number, begin):
    """Sends the message while that request of the model's is in flight."""
    hold = Event()

    def script(request):
        if request.number != number:
            return obeying(request)
        return Answer(verdict() if agent_of(request) == "verifier" else "Early text.", hold=hold)

    model.script(script)
    plan = begin()
    model.wait_for(number)
    api.say(plan, MONDAYS)
    hold.set()
    return api.settle(plan)


def agents(model, first):
    return [agent_of(request) for request in model.requests[first - 1 :]]


def reasons(plan):
    return [row["reason"] for row in plan["plan_metadata"]["scores"]]


def test_a_message_that_the_generator_sees_costs_no_call(api, model):
    plan = say_during(api, model, 2, lambda: start(api, wait=None))
    assert (plan["status"], len(model.requests)) == ("completed", 4) and "closed on Mondays" in plan["plan_content"]


def test_a_message_that_only_the_verifier_would_see_is_worked_in_before_the_end(api, model):
    plan = say_during(api, model, 3, lambda: start(api, wait=None))
    assert agents(model, 4) == ["verifier", "generator", "verifier"] and "approved" not in model.requests[4].text
    assert (plan["status"], reasons(plan)) == ("completed", ["scheduled", "closing"])
    assert "closed on Mondays" in plan["plan_content"] and plan["plan_metadata"]["verified"]


def test_a_message_is_worked_in_before_a_checkpoint_which_is_then_asked_once(api, model):
    plan = say_during(api, model, 5, lambda: approve(api, start(api, 2, 1), wait=None))
    content = plan["gate"]["content"]
    assert (content["number"], plan["iteration"], reasons(plan)) == (1, 1, ["scheduled", "message"])
    assert "closed on Mondays" in content["plan"] and agents(model, 6) == ["generator", "verifier"]
    assert plan["plan_metadata"]["iterations"] == 1 and reasons(decide(api, plan, 1))[2:] == ["scheduled"]


def test_a_message_at_the_last_checkpoint_is_worked_in_unless_the_plan_is_taken_as_it_stands(api, model):
    model.script(obeying)
    for decision, is_changed in (("approve", True), ("finish", False)):
        plan = at_checkpoint(api, 2, 2, search_memory=False)
        api.say(plan, MONDAYS)
        assert api.settle(plan)["gate"]["id"] == plan["gate"]["id"]
        plan = decide(api, plan, 1, decision)
        assert (plan["status"], "closed on Mondays" in plan["plan_content"]) == ("completed", is_changed)
