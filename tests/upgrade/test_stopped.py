"""Runs that a release left in mid-work go on from where they were. `stops.py` says how each was stopped."""

import json

import pytest

from tests.projects import client as projects
from tests.support import stories, tools
from tests.support.servers.databases import POSTGRES
from tests.support.servers.mcp_server import lines
from tests.support.toy import children
from tests.upgrade import dumps
from tests.upgrade.checks import answer_to, as_before
from tests.upgrade.stops import needs

DUMPS = sorted(dumps.FOLDER.glob(f"*-{'postgresql' if POSTGRES else 'sqlite'}-stopped.json.gz"))

# How many model calls each run has left, and what the first of them must be shown of the work before it.
LEFT = {
    "ended plan in a question": (1, "How long is the Nile?"),
    "waiting plan in a question": (1, "How long is the Nile?"),
    "research in a question": (1, "How long is the Nile?"),
    "research in a question's look-up": (1, "carries barges to Rotterdam"),
    "research before a look-up": (2, "carries barges to Rotterdam"),
    "research after a look-up": (2, "carries barges to Rotterdam"),
    "research in a check": (3, "Claim 1: The Nile never floods."),
    "research in a mend": (3, "The quote says otherwise."),
    "change after a READ": (1, "an okapi"),
    "answer after a GREP": (1, "an okapi"),
    "change after an ASK": (1, "Vermilion."),
    "change after a refused reply": (1, "NOWHERE = 0"),
    "change in a repair of syntax": (1, "open_bracket"),
    "change in a repair of tests": (1, "expected a walrus"),
    "change after a read call": (1, "an okapi"),
    "change with tools in a repair of tests": (1, "expected a walrus"),
    "change after a RUN": (1, "sum-42"),
    "change in a RUN": (1, "first-2", "second-4"),
    "flow after a tool call": (1, "Added done"),
    "flow at an unapproved tool call": (1, "hohoho", "Added unapproved"),
    "flow in an approved tool call": (1, "the call had no effect"),
    "flow before an approved tool call": (1, "Added paused"),
}


def finish(api, name, run):
    """Gives the kinds of the gates that it met. A plan's gate is left as it is."""
    if run["status"] == "paused":
        api.control(run, "resume")
    for child in children(api, run):
        api.settle(child, "completed")
    gates = []
    while (run := api.settle(run))["status"] == "waiting" and run["kind"] != "plan":
        gates.append(run["gate"]["kind"])
        assert len(gates) < 9, (name, gates)
        # That call would sleep for ten minutes.
        api.decide(run, **{"decision": "reject"} if name == "flow in an approved tool call" else answer_to(run["gate"]))
    assert run["status"] == ("waiting" if name.startswith("waiting") else "completed"), (name, run["error"])
    return gates


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: path.name)
@pytest.mark.slow
def test_each_goes_on_and_no_finished_call_is_made_again(path, deploy, model, tmp_path):
    dump, deployment = dumps.read(path), deploy(start=False, empty=True, **needs(tmp_path))
    dumps.load(dump, deployment)
    model.script(stories.answer)
    api = deployment.start().api()
    runs = {name: stop["run"] for name, stop in dump["shown"].items()}
    gates = {name: finish(api, name, run) for name, run in runs.items()}
    # Release 1.1.0 kept no record of what was read, so nothing is claimed of it.
    research = runs["research in a question"]
    assert api.get(f"/api/research/{research['id']}")["coverage"] == research.get("coverage", [])

    found, wanted = {}, {}
    for name, stop in dump["shown"].items():
        before = {step["id"]: step for step in stop["steps"]}
        steps = [(run, step) for run in (runs[name], *children(api, runs[name])) for step in api.steps(run)]
        kept = {step["id"]: step for _, step in steps if step["id"] in before}
        for step in before.values():
            (step.get("data") or {}).pop("targets", None)  # A migration binds the calls to today's tools.
        assert as_before(kept, before) == before, name
        calls = [(run, step) for run, step in steps if step["model"] and step["id"] not in before]
        first = json.dumps(api.prompt(*calls[0])) if calls else ""
        wanted[name] = LEFT[name]
        found[name] = (len(calls), *(words for words in LEFT[name][1:] if words in first))
    assert found == wanted
    assert len(model.requests) == sum(count for count, *_ in wanted.values())

    assert "drafted.py" in projects.files(api, runs["change in a repair of tests"])
    assert [step["step_id"] for step in api.steps(runs["change in a RUN"])].count("run") == 2
    # An approval that was given before a restore may have been acted on since.
    assert gates["flow in an approved tool call"] == gates["flow before an approved tool call"] == ["tool_unknown"]
    assert gates["flow at an unapproved tool call"] == ["tool"] and gates["flow after a tool call"] == []
    assert lines(tmp_path / "ledger.txt") == ["unapproved", "paused"]
    assert tools.statuses(api, runs["flow after a tool call"]) == ["done"]
