"""A scripted planning team, and short ways to steer a plan through the API.

`model.script(planning.team)` answers every agent. Each reply carries its request's number, so a test can tell which
reply reached which prompt.
"""

import re

from tests.support.model_server import Answer

GOAL = "Open a bakery in Lisbon"


def agent_of(request):
    """proposer, planner, executor, generator, verifier or answerer."""
    return re.match(r"You are the (\w+)", request.messages[0]["content"])[1]


def verdict(number=0, **fields):
    return {
        "issues": [{"severity": "medium", "problem": f"Gap {number}.", "fix": f"Close gap {number}."}],
        "summary": f"Summary {number}.",
        "marks": {"fit": 8, "completeness": 7, "feasibility": 6, "clarity": 9, "risks": 7},
        "frameworks": ["SWOT"],
        "data_points": ["40,000 euros"],
    } | fields


def plan_text(number):
    return f"# The plan\n\nA SWOT analysis sets the budget at 40,000 euros.\n\n## Tasks\n\n1. Task {number}."


def team(request):
    number = request.number
    replies = {
        "proposer": f"Approach {number}.",
        "planner": f"Strategy {number}.",
        "executor": f"Deliverables {number}.",
        "generator": plan_text(number),
        "verifier": verdict(number),
        "answerer": f"Answer {number}.",
    }
    return Answer(replies[agent_of(request)])


def team_with(**agents):
    """The team, with some agents replaced by functions of the request."""
    return lambda request: agents.get(agent_of(request), team)(request)


def asked(model, agent):
    """The prompts that one agent has been sent."""
    return [request.text for request in model.requests if agent_of(request) == agent]


def start(api, iterations=1, interval=2, *, goal=GOAL, wait=60, expect=201, **fields):
    body = {"goal": goal, "max_iterations": iterations, "checkpoint_interval": interval, **fields}
    return api.post("/api/plan", body, wait=wait, expect=expect)


def approve(api, plan, decision="approve", *, wait=60, expect=None, **fields):
    """Decide the proposal."""
    body = {"session_id": plan["id"], "decision": decision, **fields}
    return api.post("/api/approve", body, wait=wait, expect=expect)


def decide(api, plan, checkpoint, decision="approve", *, wait=60, expect=None, **fields):
    body = {"session_id": plan["id"], "checkpoint": checkpoint, "decision": decision, **fields}
    return api.post("/api/checkpoint-approval", body, wait=wait, expect=expect)


def at_checkpoint(api, iterations=2, interval=1, **fields):
    """A plan that waits at its first checkpoint."""
    plan = approve(api, start(api, iterations, interval, **fields))
    assert plan["gate"]["kind"] == "checkpoint", plan
    return plan


def refine(api, plan, feedback, *, wait=60, expect=None, **fields):
    return api.post(f"/api/plan/{plan['id']}/refine", {"feedback": feedback, **fields}, wait=wait, expect=expect)


def ask(api, plan, question, *, wait=60, expect=None):
    return api.post(f"/api/plan/{plan['id']}/ask", {"question": question}, wait=wait, expect=expect)


def export(api, plan):
    return api.http.get(f"/api/plan/{plan['id']}/export.md").raise_for_status().text
