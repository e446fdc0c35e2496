import re

import pytest
from django.contrib import admin
from django.db.models.signals import post_init
from django.test import RequestFactory

from engine.models import Event, MonthlyUsage, Run, StepExecutionLog
from tests.projects import client as projects
from tests.support import flows, planning
from tests.support.admin import address, failed_run, rows_of, text_of
from web.models import User


def press(operator, run, action, **fields):
    return text_of(operator.post(address(Run, run["id"], "control"), action=action, **fields))


def test_the_buttons_steer_a_run_and_are_recorded(api, model, operator):
    run = flows.start(api, flows.straight(1))
    assert "1 run cancelled." in press(operator, run, "cancel")
    assert api.events(run, "status")[-1]["status"] == "cancelled"
    assert "This run is cancelled, so it cannot be resumed." in press(operator, run, "resume")
    assert "1 run retried." in press(operator, run, "retry")
    api.settle(run, "completed")
    history = text_of(operator.get(address(Run, run["id"], "history")))
    assert re.findall(r"Cancelled\.|Resumed\.|Retried\.", history) == ["Cancelled.", "Retried."]


def test_pausing_a_waiting_run_holds_it_after_its_gate(api, model, operator):
    model.script(planning.team)
    plan = planning.start(api, 2)
    assert "waiting, then pauses" in press(operator, plan, "pause")
    assert planning.approve(api, plan)["status"] == "paused"


def test_a_list_action_does_what_it_can_and_names_the_rest(api, operator):
    paused, done = flows.start(api, flows.straight(1)), flows.play(api, flows.straight(1), topic="Done")
    page = operator.act(Run, "resume", paused["id"], done["id"])
    assert "1 run resumed." in page
    assert "“Done” was not resumed. This run is completed, so it cannot be resumed." in page
    api.settle(paused, "completed")


def test_a_run_goes_on_with_another_budget_or_model(api, model, operator):
    run = flows.play(api, flows.straight(3), budget={"calls": 1})
    assert "Calls: Enter a whole number." in press(operator, run, "resume", calls="many")
    assert "A cost budget needs a price" in press(operator, run, "resume", cost="5")
    assert api.run(run)["pause_reason"] == "budget"
    press(operator, run, "resume", calls="", model="openai:priced")
    assert api.settle(run, "completed")["model"] == "openai:priced"


def test_a_failed_run_links_to_its_own_history(api, model, operator):
    flows.play(api, flows.straight(2))
    run = failed_run(api, model, "The moon is out.")
    page = operator.get(address(Run, run["id"]))
    assert "The moon is out." in page
    found = re.findall(rf'<a href="([^"]*\?run={run["id"]})">([\w ]+) \((\d+)\)', page)
    counts = {"Steps": 1, "Events": len(api.events(run)), "Gates": 0, "Artifacts": 0, "Pending steps": 1}
    assert {name: int(count) for _, name, count in found} == counts
    assert {name: len(rows_of(operator.get(path))) for path, name, _ in found} == counts


def test_steering_needs_the_change_permission(api, staff):
    run = flows.start(api, flows.straight(1))
    viewer = staff("view_run", "delete_run")
    assert "run-controls" not in viewer.get(address(Run, run["id"]))
    viewer.post(address(Run, run["id"], "control"), action="cancel", expect=403)
    viewer.post(address(Run, run["id"], "delete"), post="yes", expect=403)
    viewer.act(Run, "cancel", run["id"])
    viewer.act(Run, "delete_selected", run["id"], post="yes")
    changer = staff("change_run")
    changer.get(address(Run, run["id"], "control"), action="cancel", expect=405)
    changer.post(address(Run, run["id"], "delete"), post="yes", expect=403)
    assert api.run(run)["status"] == "paused"
    press(changer, run, "cancel")
    assert api.run(run)["status"] == "cancelled"


def test_deleting_runs_asks_first_and_reports_a_refusal(api, operator):
    run, version = flows.play(api, flows.straight(3)), projects.create(api, {"a.txt": "a"})
    assert "Step execution logs: 3" in text_of(operator.get(address(Run, run["id"], "delete")))
    assert "Are you sure" in operator.act(Run, "delete_selected", run["id"], version["id"])
    api.run(run)

    page = operator.act(Run, "delete_selected", run["id"], version["id"], post="yes")
    assert "1 run deleted." in page and "Delete the project to remove it." in page
    api.get(f"/api/runs/{run['id']}", expect=404)
    assert "Delete the project to remove it." in operator.post(address(Run, version["id"], "delete"), post="yes")
    assert admin.models.LogEntry.objects.filter(user=operator.user).get().object_id == run["id"]


@pytest.mark.parametrize("table", [Run, User])
def test_deleting_loads_no_history(api, table):
    flows.play(api, flows.straight(3))
    row, loaded = api.user if table is User else api.user.runs.get(), set()
    model_admin, request = admin.site.get_model_admin(table), RequestFactory().get("/")
    request.user = None

    def note(sender, **_):
        loaded.add(sender)

    post_init.connect(note)
    try:
        model_admin.get_deleted_objects([row], request)
        model_admin.delete_model(request, row)
    finally:
        post_init.disconnect(note)
    assert Run in loaded and not {StepExecutionLog, Event} & loaded


def test_a_cost_has_no_noise_and_the_index_no_bookkeeping(operator):
    cost = 0.06369999999999999
    row = MonthlyUsage.objects.create(owner=operator.user, month="2020-01-01", subject_id=operator.user.id, cost=cost)
    for path in (f"{address(MonthlyUsage)}?q={operator.user.id}", address(MonthlyUsage, row.pk)):
        assert ">0.0637<" in operator.get(path)
    for name in ("Blobs", "Shards"):
        assert name not in operator.get("/admin/") and name in operator.get("/admin/?internal")
