"""What `extras.py` left opens whole, and each part goes on."""

import httpx
import pytest

from tests.projects import client as projects
from tests.projects import workspace
from tests.support import flows, research
from tests.support.client import eventually
from tests.support.servers.databases import POSTGRES
from tests.support.toy import children
from tests.upgrade import dumps, extras
from tests.upgrade.checks import assert_whole

DUMPS = sorted(dumps.FOLDER.glob(f"*-{'postgresql' if POSTGRES else 'sqlite'}-extras.json.gz"))


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: path.name)
@pytest.mark.slow
@pytest.mark.timeout(600)
def test_each_opens_whole_and_goes_on(path, deploy, model, tmp_path):
    dump, deployment = dumps.read(path), deploy(start=False, empty=True, **extras.needs(tmp_path))
    dumps.load(dump, deployment)
    shown, api = dump["shown"], deployment.api()
    assert_whole(deployment, model, shown["paths"], extras.answer)
    runs = {name: api.run({"id": run_id}) for name, run_id in shown["runs"].items()}
    # These two call the model by themselves, so they end before any reply is queued.
    fill_the_table(api, runs["table in its sessions"])
    await_the_missed_time(deployment.api(shown["due"]["token"]), shown["due"]["schedule"])

    for name, said in (("change at its second command", "Write in ink."), ("change at a review", "Sign it.")):
        finish_the_change(api, model, runs[name], said)
    finish_the_family(api, model, runs["parent at its child's gate"])
    finish_the_task(api, model, runs["plan with tasks"], runs["task's change"])
    refresh(api, runs["research on a replaced source"])
    query_again(api, model, runs["answer with a query"])
    use_the_tokens(deployment, shown["tokens"])
    accept(deployment, shown["invitation"])


def fill_the_table(api, table):
    api.settle(table, "completed")
    rows = [row["cells"] for row in api.all(f"/api/tables/{table['id']}/rows")]
    assert [(row["Fee"]["value"], row["Fee"]["pinned"]) for row in rows] == [(99, True), (40, False), (None, False)]
    assert [row["View"]["status"] for row in rows] == ["found"] * 3
    assert sorted(row["View"]["session_id"] for row in rows) == sorted(child["id"] for child in children(api, table))


def await_the_missed_time(api, schedule):
    def first():
        return api.get(f"/api/schedules/{schedule['id']}")["runs"][-1:]

    # A dump that has only just been made still has to wait for it.
    eventually(lambda: [firing["outcome"] for firing in first()] == ["completed"], timeout=120)
    assert first()[0]["due_at"] == schedule["next_at"]
    assert len(flows.contents(api, {"id": first()[0]["run_id"]})) == 1


def finish_the_change(api, model, run, said):
    before = len(model.requests)
    model.reply(workspace.calls(("edit", {"path": "diary.txt", "new": "three\n"})), "Done.")
    if run["gate"]["kind"] == "review":
        run = api.decide(api.decide(run, "adjust", feedback=said), "approve")
    else:
        run = workspace.serve(api, run)
    assert run["status"] == "completed", run["error"]
    assert projects.files(api, run) == {"diary.txt": b"zero\none\ntwo\nthree\n"}
    first, _ = model.requests[before:]
    assert "sum-42" in first.tool_results[0] and first.text.count(said) == 1


def finish_the_family(api, model, parent):
    before = len(model.requests)
    model.reply("No milk.", "Black, then.")
    api.decide(parent, text="A drop.", wait=None)
    api.settle(parent, "completed")
    (child,) = children(api, parent)
    assert (flows.contents(api, child), flows.contents(api, parent)) == (["A drop.", "No milk."], ["Black, then."])
    assert [request.text.count("Leave out the sugar.") for request in model.requests[before:]] == [1, 1]
    assert model.requests[-1].tool_results == ["No milk."]


def finish_the_task(api, model, plan, change):
    model.reply(workspace.calls(("write", {"path": "oven.txt", "text": "wood\n"})), "Bought.")
    assert api.decide(change, text="Wood.")["status"] == "completed"
    first, second = api.all(f"/api/plan/{plan['id']}/tasks")
    assert (first["status"], second["run_id"], second["run_status"]) == ("done", change["id"], "completed")


def refresh(api, run):
    assert run["replaced_sources"] and "6,650" in run["steps"][0]["citations"][0]["quote"]
    research.assert_exact(api, run["steps"][0])
    api.post(f"/api/research/{run['id']}/refresh", {})
    run = api.settle(run, "completed")
    assert not run["replaced_sources"] and "6,853" in run["steps"][0]["citations"][0]["quote"]


def query_again(api, model, answer):
    model.reply(workspace.calls(extras.TOTAL), "As before.")
    api.post(f"/api/batches/{answer['batch_id']}/ask", {"question": "And now?"}, wait=60)
    assert answer["citations"][0]["quote"].split() == ["total", "42"] and "42" in model.requests[-1].tool_results[0]


def use_the_tokens(deployment, tokens):
    read, work = (deployment.api(tokens[scope]) for scope in ("read", "work"))
    read.post("/api/batches", {"name": "New"}, expect=403)
    path = f"/api/batches/{work.post('/api/batches', {'name': 'New'})['id']}"
    work.delete(path, expect=403)
    assert read.get(path)["name"] == "New"


def accept(deployment, invitation):
    fields = {"username": "newcomer", "password1": "a long enough phrase", "password2": "a long enough phrase"}
    with httpx.Client(base_url=deployment.url, verify=False, timeout=60) as http:
        http.get(invitation).raise_for_status()
        assert http.post(invitation, data=fields | {"csrfmiddlewaretoken": http.cookies["csrftoken"]}).is_redirect
    groups = deployment.run("shell", "-v0", "-c", "print(*User.objects.get(username='newcomer').groups.all())")
    assert groups.stdout.strip() == "sales", groups.stderr
