import threading

import pytest

from tests.projects.blog import BLOG, BUG, FIX, RESOURCES, schema
from tests.projects.client import PLAIN, active_id, create, encoded, fetch, files, iterate, read, versions
from tests.projects.editing import SHOP, change, whole
from tests.support.model_server import Answer

STORE = change("README.md", "Shop", "Store")


def test_adding_the_missing_schemas_keeps_all_fifteen_files(api, model, server):
    schemas = {f"app/schemas/{name}.py": schema(name) for name in RESOURCES}
    model.reply("\n".join(whole(path, text) for path, text in schemas.items()))
    parent = create(api, BLOG)
    assert parent["file_count"] == 15
    assert [finding["kind"] for finding in parent["review_feedback"]] == ["import"] * 4
    assert parent["quality_score"] == pytest.approx(10 / 13)

    run = iterate(api, parent, "Add the missing schema files", model=PLAIN)

    assert files(api, run) == encoded(BLOG | schemas)
    assert (run["file_count"], run["version"], run["intent"], run["usage"]["calls"]) == (19, 2, "add", 1)
    assert run["changes"] == {"added": sorted(schemas), "modified": [], "removed": [], "renamed": []}
    assert (run["review_feedback"], run["quality_score"]) == ([], 1)
    assert active_id(api, run) == run["id"]

    (request,) = model.requests
    assert request.body["temperature"] <= 0.2
    assert "This is an edit, not a new project" in request.text
    assert "\n".join(sorted(BLOG)) in request.text
    assert all(f"{path}\n```\n{text}```" in request.text for path, text in BLOG.items())
    assert api.prompt(run, api.steps(run)[0]) == request.messages

    intent, context, version = api.events(run, "intent_detected", "context_selected", "version_created")
    assert (intent["intent"], intent["parent_file_count"], context["whole"]) == ("add", 15, sorted(BLOG))
    assert version["merge"] == "15 existing + 4 new = 19"
    assert "has 15 files. Intent: add." in server.output
    assert "15 existing + 4 new = 19" in server.output


def test_fixing_a_bug_changes_that_file_alone(api, model):
    path = "app/routers/users.py"
    model.reply(change(path, BUG, FIX))
    run = iterate(api, create(api, BLOG), "Fix the authentication bug in users.py")
    assert files(api, run) == encoded(BLOG | {path: BLOG[path].replace(BUG, FIX)})
    assert (run["intent"], run["changes"]["modified"]) == ("modify", [path])


def test_a_models_commentary_is_no_part_of_its_edit(deploy, model):
    api = deploy(LOOPWRIGHT_MODELS="openai:gpt-6.2-sol?api=responses").api()
    model.reply(Answer(change("app.py", "1.25", "1"), commentary="I'll round the totals."))
    run = iterate(api, create(api, {"app.py": "total = 1.25\n"}), "Round the totals")
    assert (files(api, run), run["usage"]["calls"]) == (encoded({"app.py": "total = 1\n"}), 1)


def test_removing_the_tests_leaves_twelve(api, model):
    model.reply("".join(f"DELETE {path}\n" for path in BLOG if path.startswith("tests/")))
    run = iterate(api, create(api, BLOG), "Remove all test files")
    assert files(api, run) == encoded({path: text for path, text in BLOG.items() if not path.startswith("tests/")})
    assert (run["intent"], run["file_count"]) == ("remove", 12)


def test_a_refusal_goes_back_with_the_real_text(api, model):
    model.reply(change("shop/cart.py", "TAX = 20", "TAX = 25"), change("shop/cart.py", "TAX = 0.2", "TAX = 0.25"))
    run = iterate(api, create(api, SHOP), "Raise the tax")
    assert "TAX = 0.2\n" in model.requests[1].messages[-1]["content"]
    assert b"TAX = 0.25\n" in read(api, run, "shop/cart.py")
    assert ["is not in shop/cart.py" in event["reasons"][0] for event in api.events(run, "edits_rejected")] == [True]


def test_after_three_repairs_the_run_fails_with_the_reason_and_can_be_retried(api, model):
    model.reply(*[change("README.md", "Nothing", "x")] * 4, STORE)
    run = iterate(api, create(api, SHOP), "Rename the shop", "failed")
    assert "is not in README.md" in run["error"]
    assert (run["version"], run["changes"]) == (None, None)
    api.get(f"/api/generations/{run['id']}/files", expect=409)
    api.post("/api/generations/iterate", {"parent_generation_id": run["id"], "modification_prompt": "x"}, expect=409)
    assert api.control(run, "retry", wait=60)["version"] == 2


def test_a_removal_waits_and_shows_what_would_go(api, model):
    model.reply("DELETE shop/cart.py")
    parent = create(api, SHOP)
    run = iterate(api, parent, "Tidy up", "waiting")
    content = run["gate"]["content"]
    assert run["gate"]["kind"] == "removal"
    assert [(loss["path"], loss["kind"]) for loss in content["losses"]] == [("shop/cart.py", "file")]
    assert "-TAX = 0.2\n" in content["diff"]
    assert content["diff"].encode() == fetch(api, run, "diff")
    assert (run["version"], active_id(api, run)) == (None, parent["id"])

    run = api.decide(run, "approve")
    assert (run["status"], run["version"], len(model.requests)) == ("completed", 2, 1)
    assert set(files(api, run)) == {"README.md", "shop/util.py"}


def test_rejecting_makes_no_version(api, model):
    model.reply(STORE)
    parent = create(api, SHOP)
    run = iterate(api, parent, "Rename the shop", "waiting", review=True)
    assert run["gate"]["kind"] == "review"
    assert api.decide(run, "reject")["status"] == "rejected"
    assert len(versions(api, parent)) == 1
    api.patch(f"/api/projects/{run['project_id']}", {"active_generation_id": run["id"]}, expect=400)
    api.delete(f"/api/runs/{run['id']}", expect=204)
    assert files(api, parent) == encoded(SHOP)


def test_adjusting_goes_on_from_the_draft(api, model):
    model.reply(STORE + "DELETE shop/cart.py", whole("shop/cart.py", SHOP["shop/cart.py"]) + "DELETE shop/util.py")
    run = iterate(api, create(api, SHOP), "Rename the shop", "waiting", model=PLAIN)
    run = api.decide(run, "adjust", feedback="Keep cart.py. Delete util.py.")
    told = model.requests[1].messages[-1]["content"]
    assert "Keep cart.py." in told and f"shop/cart.py was:\n```\n{SHOP['shop/cart.py']}" in told
    assert files(api, run) == encoded({"README.md": "Store\n", "shop/cart.py": SHOP["shop/cart.py"]})
    assert (run["version"], run["status"]) == (None, "waiting"), "Once a run has asked, it asks again."
    assert api.decide(run, "approve")["version"] == 2


def test_two_iterations_at_once_both_survive_as_branches(api, model):
    both = threading.Event()
    model.reply(Answer(whole("a.txt", "a\n"), hold=both), Answer(whole("b.txt", "b\n"), hold=both))
    parent = create(api, SHOP)
    runs = [iterate(api, parent, "Add a note", None) for _ in range(2)]
    model.wait_for(2)
    both.set()
    first, second = sorted((api.settle(run, "completed") for run in runs), key=lambda run: run["version"])
    assert (first["version"], second["version"]) == (2, 3)
    assert set(files(api, first)) ^ set(files(api, second)) == {"a.txt", "b.txt"}
    assert active_id(api, parent) == first["id"]


def test_the_brief_carries_over_until_it_is_replaced(api, model):
    model.script(lambda request: whole(f"{request.number}.txt", "x\n"))
    brief = {"tech_stack": "FastAPI", "domain": "retail", "constraints": ["no ORM", "typed"]}
    second = iterate(api, create(api, SHOP), "Add a note", **brief)
    by_hand = api.post(f"/api/generations/{second['id']}/files", {"files": {"a.txt": ""}})
    third = iterate(api, by_hand, "Add a note", domain="wholesale")
    assert {name: third[name] for name in brief} == brief | {"domain": "wholesale"}
    assert "Tech stack: FastAPI\nDomain: wholesale\nConstraints: no ORM; typed\n" in model.requests[1].text


def test_the_route_without_the_api_prefix(api, model):
    model.reply(STORE)
    body = {"parent_generation_id": create(api, SHOP)["id"], "modification_prompt": "Rename the shop"}
    assert api.post("/generations/iterate/", body, wait=60)["version"] == 2


def test_a_rewrite_is_not_trusted_when_the_server_read_only_part_of_the_prompt(api, model):
    model.reply(Answer(whole("README.md", "Store\n"), usage=(300, 10)), STORE)
    run = iterate(api, create(api, SHOP | {"long.txt": "some words here\n" * 3000}), "Rename the shop")
    assert "have not seen all of it" in api.events(run, "edits_rejected")[0]["reasons"][0]


@pytest.mark.slow
def test_a_waiting_draft_and_a_call_in_flight_survive_kill_9(deploy, model):
    server = deploy()
    api = server.api()
    model.reply("DELETE shop/cart.py", Answer(STORE, hold=threading.Event()), STORE)
    parent = create(api, SHOP)
    waiting = iterate(api, parent, "Tidy up", "waiting")
    flying = iterate(api, parent, "Rename the shop", None)
    model.wait_for(2)
    server.restart()
    assert read(api, api.settle(flying, "completed"), "README.md") == b"Store\n"
    assert api.decide(waiting, "approve")["version"] == 3
    assert len(model.requests) == 3
