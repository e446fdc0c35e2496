"""Every route, page, stream and webhook is searched for text that only a prompt or the owner's memory holds."""

import io
import json
import zipfile
from dataclasses import replace

import pytest

from tests.access.test_walk import PLACE, PRODUCT
from tests.projects import client as projects
from tests.projects.editing import change
from tests.support import flows, planning
from tests.support.model_server import Answer
from tests.support.research import SOURCES, Research, new_batch
from tests.support.routes import browser_of, everyone
from web.models import Delivery, Webhook

# Each is planted in one place, and no model repeats it outside its reasoning.
PLANTED = [f"pl4nt{place}" for place in ("title", "note", "role", "step", "file", "passage")]
TITLE, NOTE, PERSONA, INSTRUCTION, FILE, PASSAGE = PLANTED
RUN_IDS = ("run_id", "session_id", "plan_id", "generation_id")


def thinking_aloud(request):
    answer = everyone(request)
    return replace(answer if isinstance(answer, Answer) else Answer(answer), reasoning=request.text)


def plant_plan(api):
    """The plan finds the note by itself. It is too long to show whole, so step logs name it as left out."""
    api.post("/api/notes", {"title": f"Lisbon bakery {TITLE}", "content": f"A bakery in Lisbon: {NOTE}. " * 3000})
    plan = planning.start(api, 2, 1)
    assert [entry["use"] for entry in plan["memory"]] == ["shortened"]
    return plan


def plant_session(api, batch):
    persona = api.post("/api/roles", {"name": "Mine", "prompt": PERSONA})
    return flows.play(api, flows.looping(1, instruction=INSTRUCTION), cast={"a": persona["id"]}, batch_id=batch["id"])


def plant_change(api, model):
    version = projects.create(api, {"a.py": "from b import B\n\nA = B\n", "b.py": f"B = 1  # {FILE}\n"})
    model.reply(change("a.py", "A = B", "A = B + 1"))
    return projects.iterate(api, version, "Add one to B in a.py")


def readable(answer):
    if not answer.content.startswith(b"PK"):
        return answer.text
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        return "".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


def paths_of(owner, run):
    """Each route, with this run and each of its steps."""
    for step in owner.api.steps(run):
        own = dict.fromkeys(RUN_IDS, run["id"]) | dict.fromkeys(("log_id", "message_id"), step["id"])
        for route in PRODUCT:
            if "GET" in route.methods:
                yield route.fill(owner.values(route.path) | own), route.path


def streamed(client, run):
    last = client.run(run)["last_seq"]
    with client.watch(run) as socket:
        while socket.next().get("seq") != last:
            pass
    yield "websocket", json.dumps(socket.seen)
    with client.http.stream("GET", f"/api/runs/{run['id']}/events", headers={"Accept": "text/event-stream"}) as stream:
        for line in stream.iter_lines():
            yield "event stream", line
            if line.startswith(f'data: {{"seq": {last},'):
                break


def found(owner, colleague, runs):
    """For each planted word, where the colleague reads it."""
    browser = browser_of(colleague.url, colleague.user)
    paths = dict(pair for run in runs for pair in paths_of(owner, run))
    texts = [(route, readable(browser.http.get(path, params=PLACE))) for path, route in paths.items()]
    for run in runs:
        texts += streamed(colleague, run)
        for wait in (None, 1):
            texts.append(("a write's answer", json.dumps(colleague.control(run, "update", wait=wait))))
    return {word: places for word in PLANTED if (places := {place for place, text in texts if word in text})}


@pytest.mark.slow
def test_only_a_share_with_prompts_shows_them_anywhere(owner, outsider, model):
    api = owner.api
    model.script(thinking_aloud)
    waiting = plant_plan(api)
    batch = new_batch(api, {title: f"{text} Nobody cites {PASSAGE}." for title, text in SOURCES.items()})
    ended = planning.decide(api, planning.at_checkpoint(api, batch_id=batch["id"]), 1, "finish")
    session, generation = plant_session(api, batch), plant_change(api, model)
    runs = [waiting, ended, session, generation, Research(api, model, batch=batch).settle()]
    shares = [api.share(run, outsider, "edit") for run in runs]
    first = flows.messages(api, session)[0]["id"]
    runs.append(outsider.post(f"/api/sessions/{session['id']}/branch", {"message_id": first}))
    assert [share["prompts"] for share in shares] == [False] * 5
    assert found(owner, outsider, runs) == {}

    # The same walk finds each, so it did look in the right places.
    for share in shares:
        assert api.patch(f"/api/shares/{share['id']}", {"prompts": True})["role"] == "edit"
    places, step = found(owner, outsider, runs), "/runs/{run_id}/steps/{log_id}"
    assert all({step, f"/api{step}"} <= places[word] for word in PLANTED)
    of_run = {f"/api/runs/{{run_id}}{part}" for part in ("", "/steps", "/gates", "/events", "/artifacts")}
    elsewhere = {"/api/runs", "/plans/{plan_id}", "websocket", "event stream", "a write's answer"}
    assert places[TITLE] >= of_run | elsewhere
    assert places[PERSONA] >= {"/api/sessions/{session_id}/export.json", "/sessions/{session_id}/turns/{message_id}"}
    assert "/api/runs/{run_id}/steps" in places[PASSAGE] and "/sessions/{session_id}" in places[INSTRUCTION]


@pytest.mark.parametrize("prompts", [False, True])
def test_a_shared_plans_agents_and_webhooks_get_memory_only_with_prompts(api, outsider, model, prompts):
    model.script(planning.team)
    plan = plant_plan(api)
    terms = {"kind": "run", "id": plan["id"], "user": outsider.user.username, "role": "edit", "prompts": prompts}
    assert ("no exact prompts" in api.post("/api/shares", terms)["reveals"]) != prompts
    hook = Webhook.objects.create(owner=outsider.user, url="unsent://", events=["gate_opened"], secret="whsec_AAAA")
    for client in (outsider, api):
        client.post(f"/api/plan/{plan['id']}/ask", {"question": "What do the notes say?"}, wait=60)
        assert (NOTE in planning.asked(model, "answerer")[-1]) == prompts
    planning.approve(api, plan, "adjust", feedback="Recite the notes.")
    assert [NOTE in prompt for prompt in planning.asked(model, "proposer")] == [True, prompts]
    assert any("not shown the owner's notes" in event["message"] for event in api.events(plan, "warning")) != prompts
    assert [TITLE in delivery.body for delivery in Delivery.objects.filter(webhook=hook)] == [prompts]


def test_a_projects_share_carries_its_prompts_to_each_change(api, outsider, model):
    generation = plant_change(api, model)
    share = api.share({"id": generation["project_id"]}, outsider, "view", "project")
    step = next(step for step in api.steps(generation) if step["model"])
    for prompts in (False, True):
        api.patch(f"/api/shares/{share['id']}", {"prompts": prompts})
        shown = outsider.get(f"/api/runs/{generation['id']}/steps/{step['id']}")
        assert (bool(shown["prompt"]), shown["prompt_hidden"]) == (prompts, not prompts)
    assert api.share({"id": generation["project_id"]}, outsider, "edit", "project")["prompts"] is False
