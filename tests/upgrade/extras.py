"""Conversations, messages, children, queries, versions, tables, tasks, schedules, scoped tokens and invitations."""

import time
from datetime import UTC, datetime, timedelta
from threading import Event
from urllib.parse import urlsplit

from tests.projects import client as projects
from tests.projects import workspace
from tests.projects.workspace import calls, shell
from tests.support import flows, planning, research, stories, tables
from tests.support.client import eventually
from tests.support.model_server import Answer
from tests.upgrade.contents import show_everything
from tests.upgrade.stops import SANDBOX

DIARY = {"diary.txt": "zero\n"}
TOTAL = ("sql", {"query": "SELECT sum(barges) AS total FROM barges"})
TASKS = """## Tasks

| # | Task | Done when | Owner | When | After |
|--|--|--|--|--|--|
| 1 | Sign the lease | Keys in hand | Manager | Week 1 | - |
| 2 | Buy an oven | It bakes | Baker | Week 3 | 1 |
"""
# A dump is opened for years, and the command's invitation lasts a week.
PROLONG = "Invitation.objects.update(expires_at='2099-01-01T00:00Z')"


def needs(folder):
    """The key signs an invitation's link."""
    return {"LOOPWRIGHT_SANDBOX": "bubblewrap", "LOOPWRIGHT_SECRET_KEY": "only-for-these-dumps-" * 3}


def answer(request):
    return tables.filler(request) if request.text.startswith(tables.OPENING) else stories.answer(request)


def extras(deployment, model):
    api = deployment.api()
    model.script(answer)
    runs = {name: run["id"] for part in (_changes, _documents, _tasks, _families) for name, run in part(api, model)}
    _fire_once(api)
    accounts = _accounts(deployment)
    runs["table in its sessions"] = _table(api, model)["id"]
    return {"runs": runs, "paths": show_everything(api), **accounts, "due": _due_soon(deployment)}


def _changes(api, model):
    first, second = shell("echo one >> diary.txt; echo sum-$((6 * 7))"), shell("echo two >> diary.txt")
    model.reply(calls(first, second))
    run = projects.iterate(api, projects.create(api, DIARY), "Keep a diary", "waiting", workspace={}, conversation="a")
    run = workspace.answer(api, run)
    api.say(run, "Write in ink.")
    yield "change at its second command", run
    model.reply(calls(first), calls(second), "Kept.")
    parent = projects.create(api, DIARY)
    yield "change at a review", projects.iterate(api, parent, "Keep a diary", "waiting", checks=SANDBOX, review=True)


def _documents(api, model):
    batch, sheet = research.new_batch(api, {}), b"River,Barges\r\nNile,40\r\nRhine,2\r\n"
    api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("barges.csv", sheet)})
    model.script(lambda request: _total(request) if request.tool_results else calls(TOTAL))
    asked = api.post(f"/api/batches/{batch['id']}/ask", {"question": "How many barges?"}, wait=60)
    assert asked["citations"][0]["query"], asked
    yield "answer with a query", asked

    model.script(answer)
    batch = research.new_batch(api, {})
    source = research.add_text(api, batch, "Nile", "The Nile is 6,650 km long.")
    run = research.Research(api, model, batch=batch, plan=research.PLAN[:1]).settle()
    for length in ("6,700", "6,853"):
        source = api.put(f"/api/sources/{source['id']}", {"text": f"The Nile is {length} km long."})
    yield "research on a replaced source", run


def _total(request):
    return f"There are 42. [cite:{research.number_of(request, 'total')}]"


def _tasks(api, model):
    model.script(planning.team_with(executor=lambda request: TASKS, generator=lambda request: "# Plan\n\n[tasks]\n"))
    plan, version = planning.start(api), projects.create(api, DIARY)
    api.patch(f"/api/plan/{plan['id']}/tasks/1", {"status": "done"})
    model.reply(calls(("ask", {"question": "Gas or wood?"})))
    task = api.post(f"/api/plan/{plan['id']}/tasks/2/start", {"project_id": version["project_id"]}, wait=60)
    model.script(answer)
    yield "plan with tasks", plan
    yield "task's change", api.settle({"id": task["run_id"]}, "waiting")


def _families(api, model):
    roles = [flows.ROLES[0], {"name": "b", "human": True}]
    api.post("/api/flows", flows.flow_of([{"speaker": "b"}, {"speaker": "a"}], roles) | {"name": "Critic"})
    model.reply(calls(("flow:Critic", {"topic": "Milk?"})))
    run = flows.play(api, [{"speaker": "a"}], roles=[flows.ROLES[0] | {"tools": ["flow:Critic"]}])
    api.say(api.settle(run, "waiting"), "Leave out the sugar.")
    yield "parent at its child's gate", api.settle(run, "waiting")


def _table(api, model):
    """With a correction. Its three sessions never get their answers."""
    table = tables.Table(api, tables.LAW, tables.FEE)
    table.pin(1, cells={"Fee": 99})
    flow, before = api.post("/api/flows", flows.flow_of([{"speaker": "a"}])), len(model.requests)
    model.reply(*[Answer("Never finished.", hold=Event())] * 3)
    table.edit(tables.LAW, tables.FEE, {"name": "View", "flow_id": flow["id"], "topic": "{Fee}"}, wait=None)
    model.wait_for(before + 3, timeout=90)

    def is_still():
        last = api.run(table.data)["last_seq"]
        time.sleep(2)
        return api.run(table.data)["last_seq"] == last

    eventually(is_still)
    return table


def _schedule(api, cron):
    flow = api.post("/api/flows", flows.flow_of([{"speaker": "a"}]))
    return api.post("/api/schedules", {"cron": cron, "flow_id": flow["id"], "topic": "News"})


def _fire_once(api):
    """And turn it off, so that it shows the same whenever the dump is opened."""
    path = f"/api/schedules/{_schedule(api, '* * * * *')['id']}"
    eventually(lambda: any(firing["outcome"] == "completed" for firing in api.get(path)["runs"]), timeout=120)
    api.patch(path, {"enabled": False})


def _due_soon(deployment):
    """Its time passes while the server is down. It is a colleague's, so that its session changes no list of ours."""
    api = deployment.api(deployment.new_token("colleague"))
    schedule = _schedule(api, f"{datetime.now(UTC) + timedelta(seconds=80):%M %H} * * *")
    return {"token": api.token, "schedule": schedule}


def _accounts(deployment):
    def run(*command):
        done = deployment.run(*command)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    tokens = {scope: run("token", "tester", "--scope", scope) for scope in ("read", "work")}
    run("shell", "-c", "Group.objects.create(name='sales')")
    link = run("invite", "--group", "sales")
    run("shell", "-c", PROLONG)
    return {"tokens": tokens, "invitation": urlsplit(link).path}
