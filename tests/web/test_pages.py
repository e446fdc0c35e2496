"""What pages say and offer, for states that need no browser."""

import re

from engine.models import Run
from knowledge.models import Batch
from tests.support.flows import start, straight
from tests.support.pages import page


def test_a_budget_is_not_blamed_once_it_has_changed(local_api, user):
    run = start(local_api, straight(1), budget={"calls": 0})
    Run.objects.filter(id=run["id"]).update(pause_reason="budget")
    path = f"/sessions/{run['id']}"
    assert "Raise budget" in page(user, path)
    local_api.control(run, "update", budget={"calls": None})
    for text in (page(user, "/"), page(user, path)):
        assert not re.search("Raise budget|Budget spent|over the budget", text)
    assert re.search('id="run-control".*?value="resume".*?id="run-menu"', text, re.DOTALL)


def test_the_newest_that_wait_come_first_and_the_rest_can_be_reached(local_api, user, monkeypatch):
    monkeypatch.setattr("web.console.run_pages.MOST_WAITING", 2)
    ids = [start(local_api, straight(1))["id"] for _ in range(3)]
    Run.objects.filter(id__in=ids).update(pause_reason="stuck")
    text = page(user, "/")
    assert re.findall('id="waiting-(.{36})"', text) == ids[:0:-1]
    [more] = re.findall(r'href="(\?waiting=\d+)"', text)
    assert re.findall('id="waiting-(.{36})"', page(user, f"/{more}")) == ids[::-1]


def test_only_an_editor_is_offered_a_retry(local_api, new_local_api):
    run, decider = start(local_api, straight(1)), new_local_api()
    Run.objects.filter(id=run["id"]).update(status="failed", pause_reason="", error="It broke.")
    local_api.share(run, decider, "decide")
    assert "Retry with another model" in page(local_api.user, f"/sessions/{run['id']}")
    shared = page(decider.user, f"/sessions/{run['id']}")
    assert "It broke." in shared and "retry" not in shared.lower()


def test_batches_of_one_name_are_told_apart_in_pickers(local_api, new_local_api, user):
    colleague = new_local_api()
    for owner, name, day in [
        (user, "Maps", 1),
        (user, "Laws", 1),
        (user, "Laws", 2),
        (user, "Laws", 2),
        (user, "Tax", 1),
    ]:
        Batch.objects.create(owner=owner, name=name, created_at=f"2026-03-0{day}T09:30Z")
    colleague.share({"id": str(Batch.objects.create(owner=colleague.user, name="Tax").id)}, local_api, "view", "batch")
    laws = [f"Laws · {day} Mar 2026, 09:30 UTC{count}" for day, count in [(1, ""), (2, " (1)"), (2, " (2)")]]
    wanted = {"Maps", f"Tax · {user.username}", f"Tax · {colleague.user.username}", *laws}
    for path in ("/research/new", "/flows/new"):
        assert set(re.findall(r"<option[^>]*>((?:Maps|Laws|Tax)[^<]*)", page(user, path))) == wanted
