"""What a storm plays beside the four plain stories: checks, tools, searches, and changes to work that is under way."""

import random
import re
import time
from uuid import uuid4

from tests.projects import client as projects
from tests.projects.editing import whole
from tests.support import flows, research, stories, tools
from tests.support.client import eventually
from tests.support.servers.mcp_server import lines

CHECKS = {"command": "sleep 0.2; grep mended state.txt", "runner": "sandbox"}
CLERK = [{"name": "a", "prompt": "You keep the books.", "tools": ["books", "search"]}]


def answer(request):
    asked_before = sum(message["role"] == "assistant" for message in request.messages)
    if "Request: Change the state" in request.text:
        return whole("state.txt", "mended\n" if asked_before else "broken\n")
    if "You keep the books." in request.text:
        line = re.search(r"entry-\w+", request.text)[0]
        calls = [("search", {"query": "Nile"}), tools.append(line, sleep=0.3)]
        return tools.calling(calls[asked_before]) if asked_before < 2 else "Booked."
    return stories.answer(request)


def checked_change(person):
    """Its draft fails in the sandbox, and is repaired."""
    parent = person.follow(projects.create(person, {"state.txt": "new\n"}))
    run = projects.iterate(person, parent, "Change the state", status=None, checks=CHECKS)
    run = person.settle(run, "completed")
    assert (run["checks"]["status"], run["checks"]["rounds"]) == ("passed", 1)
    return [parent, run]


def booking(person):
    """A search, and then a tool that writes. One that may have been sent is never sent again."""
    line, batch, doubted = f"entry-{uuid4().hex}", research.new_batch(person), False
    run = flows.start(person, [{"speaker": "a"}], roles=CLERK, topic=line, batch_id=batch["id"], autoplay=True)
    person.decide(person.settle(run, "waiting"), "approve", wait=None)
    if (run := person.settle(run))["gate"]:
        assert run["gate"]["kind"] == "tool_unknown"
        doubted = person.decide(run, "finish", wait=None)
    person.settle(run, "completed")
    assert lines(person.folder / "ledger.txt").count(line) in ((0, 1) if doubted else (1,))
    assert flows.contents(person, run) == ["Booked."]
    return [run]


def edits_under_way(person):
    body = {"batch_id": research.new_batch(person)["id"], "question": "Which is longer?", "plan": research.PLAN}
    run = person.post("/api/research", body)
    edits = {1: {"goal": "Nile floods"}, 2: {"findings": "I counted the barges."}}
    for step_id, edit in edits.items():

        def is_saved(step_id=step_id, edit=edit):
            now = person.run(run)
            if edit.items() <= now["steps"][step_id - 1].items():
                return True
            sent = person.http.patch(
                f"/api/research/{run['id']}/steps/{step_id}", json=edit | {"revision": now["revision"]}
            )
            assert sent.status_code in (200, 204, 409), sent.text
            return sent.status_code == 200

        time.sleep(random.uniform(0, 0.4))
        eventually(is_saved, timeout=240)
    run = person.settle(run, "completed")
    first, second, _ = run["steps"]
    assert "On Nile floods" in first["findings"] and second["findings"] == "I counted the barges."
    assert "On Nile floods" in run["report"]["content"] and "Nile length" not in run["report"]["content"]
    return [run]


def deletions_under_way(person):
    for start in (stories.start_flow, stories.start_plan, stories.start_project, stories.start_research):
        run = start(person)
        time.sleep(random.uniform(0, 0.5))
        person.delete(f"/api/projects/{run['project_id']}" if "project_id" in run else f"/api/runs/{run['id']}")
        person.get(f"/api/runs/{run['id']}", expect=404)
        person.watchers.pop(run["id"]).done = True
        person.deleted += 1
    return []


# These end the same way whatever the faults. The rest depend on timing, and check themselves.
STEADY = [*stories.STORIES, checked_change]
ALL = [*STEADY, booking, edits_under_way, deletions_under_way]
