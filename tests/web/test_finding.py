"""Finding old work, and naming it."""

from tests.projects import client as projects
from tests.support import flows, planning
from tests.support.client import of_type
from tests.support.research import Research, researcher
from tests.support.routes import browser_of


def found(api, text):
    return {run["id"] for run in api.get("/api/runs", params={"text": text})["results"]}


def test_a_run_is_found_by_the_words_of_its_result_by_those_who_may_see_it(api, outsider, model, server):
    model.reply("Über 100% of the ΩMEGA oolong.")
    session = flows.play(api, flows.straight(1), topic="Tea")
    model.script(planning.team)
    plan = api.post("/api/plan", {"goal": "Open a bakery"}, wait=60)
    model.script(researcher)
    research = Research(api, model).settle()
    first = projects.create(api, {"a.py": "size = 1\n"})
    model.script(lambda request: "It holds the gauge.")
    asked = api.post("/api/generations/ask", {"parent_generation_id": first["id"], "question": "What?"}, wait=60)

    assert found(api, "OOLONG über ωmega 100%") == {session["id"]}
    assert found(api, "oolong gauge") == found(api, "1_0") == found(api, "Ü.er") == found(api, "Tea oolong") == set()
    assert found(api, "gauge") == {asked["id"]}
    api.get(f"/api/runs?text={'a' * 201}", expect=400)
    for run in (plan, research):
        assert run["id"] in found(api, api.get(f"/api/runs/{run['id']}/result")["data"]["content"][:60])
    assert session["id"] in browser_of(server.url, api.user).http.get("/?q=tea+oolong").text

    path = f"/api/research/{research['id']}"
    api.patch(f"{path}/report", {"revision": api.get(path)["revision"], "content": "Rewritten in vellum."})
    assert research["id"] in found(api, "vellum") - found(api, "Nile")
    assert found(outsider, "oolong") == set()
    api.share(session, outsider, "view")
    assert found(outsider, "oolong") == {session["id"]}


def test_a_run_is_renamed_and_a_branch_says_that_it_is_one(api, model):
    session = flows.play(api, flows.straight(1), topic="Tea")
    path = f"/api/runs/{session['id']}"
    assert api.patch(path, {"title": " Green\ntea "})["title"] == "Green tea"
    api.patch(path, {"title": " "}, expect=400)
    assert [event["title"] for event in of_type(api.all(f"{path}/events"), "renamed")] == ["Green tea"]
    for _ in range(2):
        message = flows.messages(api, session)[0]
        session = api.post(f"/api/sessions/{session['id']}/branch", {"message_id": message["id"]}, wait=60)
        assert session["title"] == "Branch: Green tea"
