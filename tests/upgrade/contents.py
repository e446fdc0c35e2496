"""Fills a server with one of everything, and reads all of it back through the API."""

from threading import Event

from tests.projects import client as projects
from tests.support import flows, planning, research, stories, tools
from tests.support.client import eventually
from tests.support.model_server import Answer, Refusal


def offers(folder):
    """The settings that `fill` needs, and that its runs need to end."""
    return {"LOOPWRIGHT_MCP": tools.mcp_file(folder), "LOOPWRIGHT_FETCH_ALLOW": "127.0.0.1"}


def show(api, path):
    """What a path gives: every row of a list, a JSON object, or a file's text."""
    if "/files/" in path or path.endswith("/original"):
        return api.http.get(path).raise_for_status().text
    body = api.get(path)
    return api.all(path) if "results" in body else body


def show_everything(api):
    shown = {}

    def visit(path):
        shown[path] = show(api, path)
        return shown[path]

    def visit_run(run):
        path = f"/api/runs/{run['id']}"
        steps = [f"/steps/{step['id']}" for step in visit(f"{path}/steps")]
        for part in ("", "/events", "/artifacts", "/gates", *steps):
            visit(path + part)
        if run["kind"] == "flow":
            visit(f"/api/flows/{shown[path]['flow_id']}")
            visit(f"/api/sessions/{run['id']}/messages")
            visit(f"/api/sessions/{run['id']}/tool-calls")
        elif run["kind"] == "generation" and shown[path]["version"]:
            for file in visit(f"/api/generations/{run['id']}/files"):
                visit(f"/api/generations/{run['id']}/files/{file['path']}")
        elif run["kind"] == "plan":
            visit(f"/api/plan/{run['id']}/tasks")
        elif run["kind"] == "table":
            visit(f"/api/tables/{run['id']}/rows")
        for child in visit(f"/api/runs?parent={run['id']}"):
            visit_run(child)

    for run in visit("/api/runs"):
        visit_run(run)
    for project in visit("/api/projects"):
        visit(f"/api/projects/{project['id']}/versions")
    for batch in visit("/api/batches"):
        for source in visit(f"/api/batches/{batch['id']}/sources"):
            version = visit(f"/api/sources/{source['id']}")
            while version["replaces"]:
                version = visit(f"/api/sources/{version['replaces']}")
            if source["filename"]:
                visit(f"/api/sources/{source['id']}/original")
    for path in ("/api/notes", "/api/shares", "/api/webhooks", "/api/schedules"):
        visit(path)
    return shown


def fill(deployment, model):
    """Each kind of run, ended and at a gate; and a paused run, a failed one, and one whose call is in flight."""
    api = deployment.api()
    model.script(stories.answer)
    ended = {story: story(api) for story in stories.STORIES}
    _add_documents_and_questions(api, model, ended)
    _add_checks_and_tools(api, model)
    deployment.new_token("colleague")
    api.post("/api/shares", {"kind": "run", "id": ended[stories.plan][0]["id"], "user": "colleague", "role": "view"})
    # No run here is rejected, so it is never called.
    api.post("/api/webhooks", {"url": f"{model.url}/hook", "events": ["status.rejected"]})
    api.post("/api/notes", {"title": "Rent", "content": "Under 2,000 € a month."})
    api.post("/api/projects", {"name": "Imported", "files": {"ünï.txt": "one\r\ntwo\r\n"}})
    api.decide(api.settle(stories.start_plan(api), "waiting"), "approve")
    change = stories.start_change(api, ended[stories.project][-1])
    for run in [stories.start_flow(api), stories.start_plan(api), stories.start_research(api), change]:
        api.settle(run, "waiting")
    flows.step(api, flows.start(api, flows.looping(2)))
    model.reply("Before the failure.", Refusal(400, "Not today."))
    api.settle(flows.play(api, flows.looping(2)), "failed")
    calls = len(model.requests)
    model.reply("Before the crash.", Answer("Never finished.", hold=Event()))
    flows.start(api, flows.looping(2), autoplay=True)
    model.wait_for(calls + 2)


def _add_documents_and_questions(api, model, ended):
    batch = research.new_batch(api)
    api.post(f"/api/batches/{batch['id']}/sources", files={"file": ("barges.csv", b"River,Barges\r\nNile,40\r\n")})
    eventually(lambda: api.get(f"/api/batches/{batch['id']}")["indexed"])
    flows.play(api, flows.straight(2), topic="The Nile", batch_id=batch["id"])
    planning.start(api, 2, 1, goal="Run barges on the Nile", batch_id=batch["id"])
    for path, run in (("plan", ended[stories.plan][0]), ("research", ended[stories.report][0])):
        model.reply("It is long.")
        api.settle(api.post(f"/api/{path}/{run['id']}/ask", {"question": "How long is the Nile?"}), "completed")
    model.reply("In store.py.")
    projects.ask(api, ended[stories.project][-1], "Where are notes saved?")


def _add_checks_and_tools(api, model):
    version, checks = projects.create(api, {"app.py": "X = 1\n"}), {"command": "pytest", "runner": "client"}
    tagged = projects.iterate(api, version, "Add tags", "waiting", checks=checks)
    projects.report(api, projects.report(api, tagged, 0, "1 passed"), 0, "1 passed")
    projects.iterate(api, version, "Add dates", "waiting", checks=checks)
    model.reply("ASK Which kind of colour?")
    projects.iterate(api, version, "Add colours", "waiting")
    model.reply(tools.calling(tools.append("first")), tools.calling(tools.append("second")))
    assert api.decide(tools.clerk(api), "approve")["status"] == "waiting"
