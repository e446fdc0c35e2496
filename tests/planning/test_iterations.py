import threading

import pytest

from tests.support.client import of_type
from tests.support.model_server import Answer, Refusal
from tests.support.planning import (
    GOAL,
    agent_of,
    approve,
    asked,
    at_checkpoint,
    decide,
    export,
    plan_text,
    start,
    team,
    team_with,
    verdict,
)

TEAM = ["planner", "executor", "generator", "verifier"]


def test_one_iteration_needs_no_approval(api, model):
    plan = api.post("/api/plan", {"goal": GOAL}, wait=60, expect=201)

    assert (plan["status"], plan["kind"], plan["proposal"], plan["checkpoints"]) == ("completed", "plan", None, [])
    assert (plan["iteration"], plan["max_iterations"], plan["checkpoint_interval"]) == (1, 1, 2)
    assert [step["step_id"] for step in api.steps(plan)] == [agent_of(request) for request in model.requests] == TEAM
    assert [artifact["name"] for artifact in api.artifacts(plan)] == ["strategy", "deliverables", "plan", "verdict"]
    events = api.events(plan, "iteration_started", "iteration_completed", "final_plan", "proposal", "gate_opened")
    assert [event["type"] for event in events] == ["iteration_started", "iteration_completed", "final_plan"]
    assert events[-1]["plan"] == plan["plan_content"] == plan_text(3)
    assert events[-1]["plan_metadata"] == plan["plan_metadata"]
    assert [row["id"] for row in api.all("/api/plan")] == [plan["id"]]


@pytest.mark.slow
def test_four_iterations_survive_a_kill_at_each_wait(deploy, model):
    server = deploy()
    api, seen = server.api(), []

    def watch_until(status):
        with api.watch(plan, after=len(seen)) as socket:
            socket.until("status", status=status)
        seen.extend(event for event in socket.seen if "seq" in event)

    plan = start(api, 4, 2, wait=None)
    for checkpoint in (None, 1, 2):
        watch_until("waiting")
        before = api.run(plan)
        server.restart()
        assert api.run(plan) == before
        if checkpoint:
            decide(api, plan, checkpoint, wait=None)
        else:
            approve(api, plan, wait=None)
    watch_until("completed")

    milestones = of_type(seen, "proposal", "checkpoint", "checkpoint_approved", "final_plan")
    assert [(event["type"], event.get("checkpoint"), event.get("iteration")) for event in milestones] == [
        ("proposal", None, None),
        ("checkpoint", 1, 2),
        ("checkpoint_approved", 1, 2),
        ("checkpoint", 2, 4),
        ("checkpoint_approved", 2, 4),
        ("final_plan", None, None),
    ]
    assert seen == api.events(plan)
    assert [agent_of(request) for request in model.requests] == ["proposer", *TEAM * 4]
    assert milestones[-1]["plan"] == plan_text(16)


def test_a_kill_inside_an_iteration_repeats_only_the_call_in_flight(deploy, model):
    server = deploy()
    model.reply("Strategy.", Answer("Lost.", hold=threading.Event()))
    plan = start(server.api(), wait=None)
    model.wait_for(2)
    api = server.restart().api()

    api.settle(plan, "completed")
    assert [agent_of(request) for request in model.requests] == ["planner", "executor", *TEAM[1:]]
    assert len(api.events(plan, "iteration_started")) == 1


@pytest.mark.parametrize(
    ("iterations", "interval", "expected"),
    [(5, 2, [2, 4]), (3, 1, [1, 2, 3]), (2, 3, []), (1, 1, [])],
)
def test_checkpoints_follow_multiples_of_the_interval(api, iterations, interval, expected):
    plan = start(api, iterations, interval)
    if iterations > 1:
        assert plan["proposal"]["checkpoints_after"] == expected
    while plan["gate"]:
        plan = api.decide(plan, "approve")

    assert [(row["number"], row["iteration"]) for row in plan["checkpoints"]] == list(enumerate(expected, start=1))
    assert (plan["status"], plan["iteration"]) == ("completed", iterations)
    assert plan["usage"]["calls"] == 4 * iterations + (iterations > 1)
    assert [event["iteration"] for event in api.events(plan, "iteration_completed")] == [*range(1, iterations + 1)]


def test_each_agent_builds_on_the_ones_before(api, model):
    approve(api, start(api, 2, 3))
    _, planner, executor, generator, verifier, next_planner, *_ = (request.text for request in model.requests)

    assert all(GOAL in request.text for request in model.requests)
    assert "Approach 1." in planner
    assert "Strategy 2." in executor
    assert "Strategy 2." in generator and "Deliverables 3." in generator
    assert plan_text(4) in verifier
    assert plan_text(4) in next_planner and "Gap 5. Fix: Close gap 5." in next_planner


def test_metadata_holds_only_what_was_counted_or_stated(api, model):
    issues = [{"severity": level, "problem": f"A {level} one.", "fix": ""} for level in ("low", "high")]
    claims = {"frameworks": ["SWOT", "swot", "Kanban"], "data_points": ["40,000 euros", "000 euros", "12 ovens", ""]}
    model.script(team_with(verifier=lambda request: verdict(issues=issues, **claims)))
    plan = start(api)

    assert plan["plan_metadata"] == {
        "iterations": 1,
        "extra_iterations": 0,
        "checkpoints": 0,
        "frameworks_used": ["SWOT"],
        "data_points": ["40,000 euros"],
        "scores": [{"iteration": 1, "reason": "scheduled", "score": 7.4}],
        "marks": verdict()["marks"],
        "summary": "Summary 0.",
        "open_issues": issues[::-1],
        "verified": True,
        "edited": False,
        "cut": False,
    }
    assert export(api, plan).startswith(f"{plan_text(3)}\n\n## Open issues\n\n- (high) A high one.\n- (low) A low one.")


def test_a_bad_verdict_is_repaired_without_redoing_the_plan(api, model):
    model.reply("Strategy.", "Deliverables.", "```markdown\n# Plan\n```", verdict(marks={"fit": 11}))
    plan = start(api)

    assert (plan["status"], plan["plan_content"]) == ("completed", "# Plan")
    assert [agent_of(request) for request in model.requests] == [*TEAM, "verifier"]


def test_a_plan_that_is_cut_off_is_kept_and_marked(api, model):
    model.script(team_with(generator=lambda request: Answer("# Half a", finish="length")))
    plan = start(api)

    assert (plan["plan_content"], plan["plan_metadata"]["cut"]) == ("# Half a", True)
    assert "generator was cut off" in api.events(plan, "warning")[0]["message"]
    assert "Cut off" in export(api, plan)


def test_retry_goes_on_from_the_agent_that_failed(api, model):
    model.script(team_with(generator=lambda request: Refusal(401, "Bad key")))
    plan = start(api)
    assert (plan["status"], plan["plan_content"]) == ("failed", None)
    assert "No plan has been written." in export(api, plan)

    model.script(team)
    assert api.control(plan, "retry", wait=60)["status"] == "completed"
    assert [agent_of(request) for request in model.requests] == [*TEAM[:3], *TEAM[2:]]


@pytest.mark.parametrize("calls", [0, 2, 3])
def test_a_budget_pauses_inside_an_iteration(api, model, calls):
    plan = start(api, budget={"calls": calls})
    assert (plan["status"], plan["pause_reason"], plan["usage"]["calls"]) == ("paused", "budget", calls)
    assert not plan["plan_metadata"]["verified"]

    assert api.control(plan, "resume", budget={"calls": 4}, wait=60)["status"] == "completed"
    assert [agent_of(request) for request in model.requests] == TEAM
    assert len(api.events(plan, "iteration_started")) == 1


def test_pause_keeps_the_step_in_flight(api, model):
    release = threading.Event()
    model.reply("Strategy.", Answer("Held deliverables.", hold=release))
    plan = start(api, wait=None)
    model.wait_for(2)
    api.control(plan, "pause")
    release.set()
    assert api.settle(plan, "paused")["usage"]["calls"] == 2

    assert api.control(plan, "resume", wait=60)["usage"]["calls"] == 4
    assert "Held deliverables." in asked(model, "generator")[0]


@pytest.mark.slow
def test_prompts_fit_a_small_context_for_fifty_iterations(api, model):
    def long(request):
        return f"Text {request.number}. " + "More words of planning. " * 80

    issues = [{"severity": "low", "problem": "A long problem. " * 40, "fix": "A long fix. " * 40}] * 3
    writers = dict.fromkeys(("proposer", "planner", "executor", "generator"), long)
    model.script(team_with(**writers, verifier=lambda request: verdict(issues=issues)))
    for number in range(5):
        api.post("/api/notes", {"content": f"Bakery fact {number}. " * 500})
    plan = at_checkpoint(api, 50, 2, model="openai:small", goal=f"{GOAL}. " * 200)
    while plan["gate"]:
        number = plan["gate"]["content"]["number"]
        plan = decide(api, plan, number, feedback=f"Wish {number}. " + "Please. " * 60)
        assert f"Wish {number}. " in model.requests[-1].text

    assert (plan["status"], plan["iteration"], len(model.requests)) == ("completed", 50, 1 + 200 + 2)
    # 512 tokens are kept for the reply, and English runs to more than 3.5 characters a token.
    assert max(len(request.text) for request in model.requests) / 3.5 <= 2048 - 512
    assert any("pieces of feedback" in lost for lost in api.steps(plan)[-1]["omitted"])


def test_prompts_do_not_grow_when_there_is_room(api, model):
    approve(api, start(api, 12, 100))
    sizes = [len(prompt) for prompt in asked(model, "planner")[1:]]
    assert len(sizes) == 11 and max(sizes) - min(sizes) < 10


def test_a_repair_still_fits_a_small_context(api, model):
    model.reply(*["Many words. " * 150] * 3, "No JSON. " * 200, verdict(summary=1, issues=[{}] * 12))
    plan = start(api, model="openai:small", goal="开一家面包店。" * 300)
    assert (plan["status"], plan["usage"]["calls"]) == ("completed", 6)


def test_text_stays_text(api, model):
    goal = '在上海开面包店 {{ USER }} {% debug %} <b>"&\x00'
    plan = start(api, goal=goal)

    assert plan["status"] == "completed"
    assert goal[:-1] in model.requests[0].messages[1]["content"]
    disposition = api.http.get(f"/api/plan/{plan['id']}/export.md").headers["Content-Disposition"]
    assert disposition.startswith("attachment; filename*=utf-8''%E5%9C%A8")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("goal", ""),
        ("goal", " \n"),
        ("goal", None),
        ("max_iterations", 0),
        ("max_iterations", 101),
        ("max_iterations", 2.5),
        ("checkpoint_interval", 0),
        ("selected_notes", "all"),
        ("model", "openai:absent"),
    ],
)
def test_bad_input_names_its_field(api, field, value):
    error = api.post("/api/plan", {"goal": GOAL, field: value}, expect=400)["error"]
    assert list(error["fields"]) == [field]
    assert api.all("/api/runs") == []


def test_a_repeated_request_starts_one_plan(api):
    first, second = (api.post("/api/plan", {"goal": GOAL}, headers={"Idempotency-Key": "k"}, wait=60) for _ in "12")
    assert first["id"] == second["id"]
    assert len(api.all("/api/plan")) == 1
