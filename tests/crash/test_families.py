"""Parents and their children under kills and under people's commands. Scaled, there are two workers."""

import random
import time
from collections import Counter
from threading import Event

import pytest

from tests.support.client import at_once, eventually
from tests.support.model_server import Answer
from tests.support.tools import calling
from tests.support.toy import by_goal, children, errand, fan, results

pytestmark = pytest.mark.slow

ASKS = {"kind": "toy", "inputs": {"parts": {"a": {"goal": "a"}, "b": {"goal": "b"}}, "approval": True}}
FAMILIES = [
    {"count": 6, "window": 4},
    {"count": 3, **ASKS},
    {"count": 2, "kind": "fan", "inputs": {"count": 3}},
    {"count": 2, "kind": "fan", "inputs": {"count": 2, **ASKS}},
]


def started(server):
    workers = server.output.count("Worker ready")
    if server.scaled:
        server.spawn("worker")
    server.start()
    eventually(lambda: server.output.count("Worker ready") == workers + 2 * server.scaled, timeout=90)
    return server


def family(api, run):
    return [run, *(each for child in children(api, run) for each in family(api, child))]


def assert_usage_adds_up(api, run):
    steps = [step for each in family(api, run) for step in api.steps(each)]
    for name in ("input_tokens", "output_tokens"):
        assert run["usage"][name] == sum(step[name] for step in steps)
    assert run["usage"]["calls"] == sum(bool(step["model"]) for step in steps)


@pytest.mark.timeout(900)
def test_each_child_runs_once_through_kills(deploy, model, pytestconfig):
    count, kills, window = pytestconfig.getoption("--children"), 4, 8
    server, rng = started(deploy(start=False)), random.Random(pytestconfig.getoption("--storm-seed"))
    model.script(lambda request: Answer(by_goal()(request), delay=0.05))
    run = fan(api := server.api(), count, wait=None, window=window)
    for kill in range(1, kills + 1):
        model.wait_for(count * kill // (kills + 1), timeout=300)
        time.sleep(rng.uniform(0, 0.1))
        server.kill()
        started(server)
    run = api.settle(run, "completed", wait=270)

    assert sorted(step["output"] for step in api.steps(run)) == sorted(f"completed: item{n} done" for n in range(count))
    told = Counter(event["type"] for event in api.events(run))
    assert told["child_started"] == told["child_changed"] == len(children(api, run)) == run["usage"]["calls"] == count
    assert_usage_adds_up(api, run)
    # Only calls in flight are made again.
    assert count < len(model.requests) <= count + kills * window
    print(f"{count} children took {len(model.requests)} calls through {kills} kills.")


def test_a_message_survives_a_kill_in_the_parent_and_in_its_child(deploy, model):
    server = deploy()
    model.reply(calling(("delegate", {"text": "count"})), Answer("Lost.", hold=Event()), "Tres.", "Son tres.")
    run = errand(api := server.api(), wait=None)
    model.wait_for(2)
    api.post(f"/api/runs/{run['id']}/messages", {"text": "Answer in Spanish."})
    server.restart()
    assert results(api, api.settle(run, "completed"))["answer"] == "Son tres."
    assert [request.text.count("Answer in Spanish.") for request in model.requests] == [0, 0, 1, 1]


def test_children_pass_the_budget_by_no_more_than_a_reply_each(deploy, model):
    api, reply = started(deploy(start=False)).api(), "word " * 40
    model.script(lambda request: Answer(reply, delay=0.1))
    nested = {"kind": "fan", "inputs": {"count": 8, "inputs": {"goal": "word " * 800}}}

    run = fan(api, 4, budget={"calls": 13}, **nested)
    assert (run["pause_reason"], run["usage"]["calls"], len(model.requests)) == ("budget", 13, 13)

    model.requests.clear()
    run = fan(api, 4, budget={"tokens": 10_000}, **nested)
    # With no replies, what was sent fits.
    assert run["pause_reason"] == "budget" and 7_000 < run["usage"]["input_tokens"] <= 10_000
    assert run["usage"]["calls"] == len(model.requests)
    assert_usage_adds_up(api, run)


class Meddler:
    def __init__(self, api, seed):
        self.api, self.rng = api, random.Random(seed)

    def send(self, method, path, body=None):
        response = self.api.http.request(method, path, json=body)
        assert response.status_code in (200, 201, 202, 204, 404, 409), (method, path, body, response.text)
        return response

    def meddle(self, root, times):
        for _ in range(times):
            time.sleep(self.rng.uniform(0, 0.04))
            run = root if self.rng.random() < 0.7 else self.rng.choice(family(self.api, root))
            path = f"/api/runs/{run['id']}"
            action = self.rng.choice(["pause", "resume", "resume", "cancel", "retry", "retry", "say", "decide"])
            if action == "say":
                self.send("POST", f"{path}/messages", {"text": "Go on.", "interrupt": self.rng.random() < 0.5})
            elif action != "decide":
                self.send("POST", f"{path}/control", {"action": action})
            elif gate := self.api.run(run)["gate"]:
                self.send("POST", f"/api/gates/{gate['id']}", {"decision": "approve"})

    def finish(self, run):
        """Each of these must be taken, and must bring the end nearer."""
        for _ in range(20):
            run = self.api.settle(run)
            if run["status"] == "completed":
                return run
            if run["status"] != "waiting":
                self.api.control(run, {"paused": "resume", "cancelled": "retry"}[run["status"]])
            elif run["gate"]:
                self.send("POST", f"/api/gates/{run['gate']['id']}", {"decision": "approve"})
        raise AssertionError(f"It is stranded: {[each['status'] for each in family(self.api, run)]}")


def shouts_once(request):
    calls = request.tools and not request.tool_results
    return calling(("shout", {"text": "a"}), delay=0.05) if calls else Answer("Done.", delay=0.05)


def test_no_order_of_commands_strands_a_family_or_loses_its_usage(deploy, model, pytestconfig):
    server, seed = started(deploy(start=False)), pytestconfig.getoption("--storm-seed")
    model.script(shouts_once)
    one, other = (Meddler(api := server.api(), f"{seed} {name}") for name in "ab")
    for shape in FAMILIES:
        run = fan(api, wait=None, budget={"calls": 1000}, **shape)
        at_once(lambda run=run: one.meddle(run, 25), lambda run=run: other.meddle(run, 25))
        run = one.finish(run)
        assert {each["status"] for each in family(api, run)} <= {"completed", "cancelled"}
        assert [step["step_id"] for step in api.steps(run) if step["outcome"] == "succeeded"].count("item") == shape[
            "count"
        ]
        assert_usage_adds_up(api, run)
    assert "Traceback" not in server.output and "deadlock" not in server.output


def test_a_family_is_deleted_whole_while_it_works(deploy, model, pytestconfig):
    server, rng = started(deploy(start=False)), random.Random(pytestconfig.getoption("--storm-seed"))
    model.script(lambda request: calling(("shout", {"text": str(request.number)})))
    api = server.api()
    for _ in range(6):
        calls = len(model.requests)
        run = fan(api, 3, wait=None, kind="fan", inputs={"count": 3}, budget={"calls": 1000})
        model.wait_for(calls + rng.randint(1, 12), timeout=60)
        seen = children(api, run)
        api.delete(f"/api/runs/{run['id']}", expect=204)
        for child in seen:
            api.get(f"/api/runs/{child['id']}", expect=404)
    assert "Traceback" not in server.output and "deadlock" not in server.output
