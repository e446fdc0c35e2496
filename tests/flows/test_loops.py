import json
import random
from pathlib import Path

import pytest
from django.db import connection

from engine.errors import BadInput
from engine.models import StepExecutionLog
from flows.definition.validation import parse_flow
from flows.loops import Route
from flows.models import Session
from tests.support.flows import flow_of, looping, messages, play, start, step

CASES = json.loads((Path(__file__).parent / "loops.json").read_text())
PLAYED = [pytest.param(case, id=case["name"]) for case in CASES if case["plays"] != "refused"]
REFUSED = [pytest.param(case, id=case["name"]) for case in CASES if case["plays"] == "refused"]


def orders(api, session):
    return [message["step_order"] for message in messages(api, session)]


@pytest.mark.parametrize("case", PLAYED)
def test_autoplay(api, model, case):
    model.reply(*case.get("replies", []))
    session = play(api, case["steps"])
    assert session["status"] == "completed"
    assert orders(api, session) == case["plays"]
    assert len(model.requests) == session["usage"]["calls"] == len(case["plays"])


@pytest.mark.parametrize("case", PLAYED)
def test_stepped(api, model, case):
    model.reply(*case.get("replies", []))
    session, plays = start(api, case["steps"]), case["plays"]
    assert session["status"] == "paused"
    for count, (order, following) in enumerate(zip(plays, [*plays[1:], None], strict=True), 1):
        played = step(api, session, expect=200)
        info = played["execution_info"]
        assert played["message"]["step_order"] == info["step_executed"] == order
        assert (info["next_step_order"], info["executed_steps_count"]) == (following, count)
        assert info["is_finished"] is (following is None)
        assert len(model.requests) == count
    assert api.run(session)["status"] == "completed"
    step(api, session, expect=409)


@pytest.mark.parametrize("case", REFUSED)
def test_refused_flow_names_step_and_field_and_is_not_stored(api, case):
    before = api.all("/api/flows")
    error = api.post("/api/flows", flow_of(case["steps"]), expect=400)["error"]
    assert error["message"].startswith("Step 2, logic_config.")
    assert [field.rsplit(".", 1)[0] for field in error["fields"]] == ["steps.1.logic_config"]
    assert api.all("/api/flows") == before


def test_loop_decisions_in_answers_events_and_logs(api):
    session = start(api, [*looping(2), {"order": 3, "speaker": "a"}])
    infos = [step(api, session)["execution_info"]["flow_logic_applied"] for _ in range(5)]
    common = {"next_step_order": 1, "max_loops": 2, "loop_mode": "iteration", "exit_condition_met": False}
    again = common | {"executed_loops": 1, "max_loops_reached": False}
    done = common | {"executed_loops": 2, "max_loops_reached": True}
    assert infos == [{}, again, {}, done, {}]
    events = api.events(session, "loop_continue", "loop_break")
    assert [{k: v for k, v in event.items() if k not in ("seq", "at")} for event in events] == [
        {"type": "loop_continue", **again},
        {"type": "loop_break", **done},
    ]
    assert [(m["loop_iteration"], m["max_loops"], m["result_type"]) for m in messages(api, session)] == [
        (1, 2, None),
        (1, 2, "loop_continue"),
        (2, 2, None),
        (2, 2, "loop_break"),
        (None, None, None),
    ]
    completed = api.events(session, "step_completed")
    assert [event["result_type"] for event in completed] == [None, "loop_continue", None, "loop_break", None]
    logs = StepExecutionLog.objects.filter(run_id=session["id"]).order_by("number")
    assert [log.is_loop_iteration() for log in logs] == [True, True, True, True, False]


def test_nested_loops_show_the_innermost_pass_and_keep_a_lifetime_count(api):
    session = play(api, next(case for case in CASES if case["name"] == "nested")["steps"])
    badges = [f"{m['loop_iteration']}/{m['max_loops']}" for m in messages(api, session)]
    assert badges == ["1/2", "1/3", "2/3", "3/3", "1/2", "2/2", "1/3", "2/3", "3/3", "2/2"]
    assert StepExecutionLog.get_step_iteration_count(session["id"], 2) == 6


@pytest.mark.parametrize(
    ("reply", "exits"),
    [
        ('Fine. {"accept": true}', True),
        ('{"accept": true, "why": {"a": 1}}', True),
        ('I would say {"accept": true} if it were good.\n{"accept": false}', False),
        ("I accept: true", False),
        ('{"accept": "no"}', False),
    ],
)
def test_accept_flag(api, model, reply, exits):
    steps = looping(2)
    steps[1]["logic_config"]["exit_condition"] = {"type": "llm_accept_flag"}
    model.reply("draft", reply)
    assert orders(api, play(api, steps)) == ([1, 2] if exits else [1, 2, 1, 2])
    assert ['"accept"' in request.text for request in model.requests[:2]] == [False, True]


def test_a_bad_target_that_reaches_the_driver_falls_through(api, server):
    session = start(api, [*looping(3), {"order": 3, "speaker": "a"}])
    row = Session.objects.get(pk=session["id"])
    row.definition["steps"][1]["logic_config"]["next_step_order"] = 0
    row.save()
    assert api.control(session, "resume", wait=60)["status"] == "completed"
    assert orders(api, session) == [1, 2, 3]
    [warning] = api.events(session, "warning")
    assert "Step 2 goes to step 0" in warning["message"]
    assert any(warning["message"] in line and session["id"] in line for line in server.output.splitlines())


def test_the_loop_count_uses_the_run_and_step_index(api):
    session = play(api, looping(150))
    statements = []

    def capture(execute, sql, params, many, context):
        statements.append((sql, params))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(capture):
        assert StepExecutionLog.get_step_iteration_count(session["id"], 2) == 150
    [(sql, params)] = statements
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE engine_stepexecutionlog")
        cursor.execute(f"{connection.ops.explain_query_prefix()} {sql}", params)
        assert "log_by_run_and_step" in str(cursor.fetchall())


def random_steps(rng):
    count = rng.randint(1, 6)
    steps = []
    for order in range(1, count + 1):
        step = {"order": order, "speaker": rng.choice("ab"), "task_type": rng.choice([None, "ask", "summarize"])}
        if rng.random() < 0.5:
            logic = {"next_step_order": rng.randint(1, count), "max_loops": rng.choice([None, 0, 1, 2, 2, 3, 3])}
            logic["loop_mode"] = rng.choice(["iteration", "iteration", "round"])
            if rng.random() < 0.3:
                logic["exit_condition"] = {"type": "contains", "text": "STOP"}
            step["logic_config"] = logic
        steps.append(step)
    return steps


def reply_for(turn):
    return "STOP" if turn % 5 == 0 else "stop"


def reference(steps):
    """(order, executed_loops, current_round) for each step played."""
    played, counts, rounds, order = [], {}, 0, 1
    while order <= len(steps):
        assert len(played) < 5000, "An accepted flow does not end."
        step = steps[order - 1]
        logic = step.get("logic_config", {"next_step_order": order + 1})
        rounds += step["task_type"] == "summarize"
        target, count = logic["next_step_order"], None
        if target <= order:
            count = counts[order] = counts.get(order, 0) + 1
            stopped = "exit_condition" in logic and reply_for(len(played) + 1) == "STOP"
            if stopped or (rounds if logic["loop_mode"] == "round" else count) >= max(1, logic["max_loops"]):
                counts[order], target = 0, order + 1
        played.append((order, count, rounds))
        order = target
    return played


def test_any_accepted_flow_ends_and_counts_like_the_reference():
    rng, accepted = random.Random(1), 0
    for _ in range(3000):
        steps = random_steps(rng)
        try:
            route = Route(parse_flow(flow_of(steps)).steps)
        except BadInput:
            continue
        accepted += 1
        position = route.start()
        for expected in reference(steps):
            move = route.move(position, reply_for(position.played + 1))
            assert (move.order, move.loop and move.loop.executed_loops, move.current_round) == expected, steps
            position.apply(move)
        assert position.order is None
    assert 1000 < accepted < 3000


@pytest.mark.slow
def test_random_flows_play_like_the_reference_through_the_api(api, model):
    rng, played = random.Random(2), 0
    while played < 25:
        steps = random_steps(rng)
        flow = api.http.post("/api/flows", json=flow_of(steps))
        if flow.status_code == 400:
            continue
        played += 1
        model.reset()
        model.script(lambda request: reply_for(request.number))
        session = api.post("/api/sessions", {"flow_id": flow.json()["id"], "topic": "Tea", "autoplay": True}, wait=60)
        expected = reference(steps)
        assert orders(api, session) == [order for order, _, _ in expected], steps
        counts = [event["executed_loops"] for event in api.events(session, "loop_continue", "loop_break")]
        assert counts == [count for _, count, _ in expected if count], steps
        assert (session["status"], session["current_round"]) == ("completed", expected[-1][2])


def test_badges_count_rounds_against_rounds_and_show_every_loop(api):
    steps = [
        {"speaker": "a", "task_type": "summarize"},
        {"speaker": "a", "logic_config": {"next_step_order": 2, "max_loops": 2}},
        {
            "speaker": "b",
            "task_type": "summarize",
            "logic_config": {"next_step_order": 1, "max_loops": 4, "loop_mode": "round"},
        },
    ]
    exported = api.http.get(f"/api/sessions/{play(api, steps)['id']}/export.md").text
    assert [line.partition(" · ")[2] for line in exported.splitlines() if line.startswith("## ")] == [
        *("Round 1/4", "Round 2/4 › Loop 1/2", "Round 2/4 › Loop 2/2", "Round 2/4"),
        *("Round 3/4", "Round 4/4 › Loop 1/2", "Round 4/4 › Loop 2/2", "Round 4/4"),
    ]
