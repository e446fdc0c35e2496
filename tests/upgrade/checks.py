"""What must hold for a database that was upgraded or restored."""

from threading import Event

from tests.support.model_server import Answer
from tests.support.stories import answer
from tests.upgrade.contents import show


def as_before(now, before):
    """`now`, less the fields that have been added since. A share's `reveals` is today's wording, and is not stored."""
    if isinstance(now, dict) and isinstance(before, dict):
        now = now | {name: before[name] for name in before.keys() & {"reveals"}}
        return {name: as_before(now[name], before[name]) for name in before if name in now}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(as_before, now, before))
    return now


def answer_to(gate):
    if gate["kind"] == "check":
        return {"result": {"exit_code": 0, "output": "1 passed"}}
    return {"decision": "approve"} if "approve" in gate["decisions"] else {"text": "Still here."}


def assert_whole(deployment, model, shown, script=answer):
    """Start the server, and read all that was shown before, while the model holds its answers back."""
    hold = Event()
    model.script(lambda request: Answer(script(request), hold=hold))
    api = deployment.start().api()
    for path, before in shown.items():
        assert as_before(show(api, path), before) == before, path
    hold.set()


def assert_whole_and_finish(deployment, model, shown):
    """Then take every run to its end."""
    assert_whole(deployment, model, shown)
    api = deployment.api()

    unfinished = [run for run in shown["/api/runs"] if run["status"] != "completed"]
    assert {run["kind"] for run in unfinished if run["gate"]} == {"flow", "plan", "generation", "research"}
    assert {run["status"] for run in unfinished} == {"waiting", "paused", "failed", "running"}
    for run in unfinished:
        if action := {"paused": "resume", "failed": "retry"}.get(run["status"]):
            api.control(run, action)
        while (run := api.settle(run))["status"] == "waiting":
            api.decide(run, **answer_to(run["gate"]))
        assert run["status"] == "completed", run["error"]
        for part in ("steps", "events"):
            path = f"/api/runs/{run['id']}/{part}"
            assert as_before(api.all(path)[: len(shown[path])], shown[path]) == shown[path], path
        assert [event["seq"] for event in api.events(run)] == list(range(1, run["last_seq"] + 1))

    # What had finished was not asked for again.
    for run in unfinished:
        done = [s for s in shown[f"/api/runs/{run['id']}/steps"] if s["outcome"] == "succeeded" and s["model"]]
        again = api.steps(run)[len(shown[f"/api/runs/{run['id']}/steps"]) :]
        old_prompts = [shown[f"/api/runs/{run['id']}/steps/{step['id']}"]["prompt"] for step in done]
        assert not [step for step in again if api.prompt(run, step) in old_prompts]
