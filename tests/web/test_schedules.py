"""Schedules on the shared server, whose times a test moves forward."""

import json
import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from tests.support import flows
from tests.support.client import eventually
from tests.support.model_server import Answer, Refusal
from tests.support.research import SOURCES, Research, add_text, new_batch, researcher
from tests.support.routes import browser_of, everyone
from tests.support.tables import LAW, Table, filler
from web.models import Schedule, Webhook
from web.schedules.times import next_time

RARELY = "0 0 29 2 *"


def add(api, expect=201, **fields):
    return api.post("/api/schedules", {"cron": RARELY} | fields, expect=expect)


def flow_id(api, steps=1):
    return api.post("/api/flows", flows.flow_of(flows.straight(steps)))["id"]


def fire(api, schedule, *until, late=timedelta()):
    """Gives what came of it."""
    path, due_at = f"/api/schedules/{schedule['id']}", timezone.now() - late
    before = len(api.get(path)["runs"])
    Schedule.objects.filter(id=schedule["id"]).update(next_at=due_at)
    until = until or ("completed", "unchanged", "skipped", "failed")
    return eventually(lambda: len(runs := api.get(path)["runs"]) > before and runs[0]["outcome"] in until and runs[0])


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("30 1 * * *", "2027-10-30T12:00", "2027-10-31T00:30"),
        ("30 1 * * *", "2027-10-31T00:30", "2027-11-01T01:30"),  # The hour repeats.
        ("30 1 * * *", "2027-10-31T01:10", "2027-11-01T01:30"),
        ("30 1 * * *", "2027-03-27T12:00", "2027-03-28T01:00"),  # The hour is skipped.
        ("0 * * * *", "2027-10-31T00:00", "2027-10-31T01:00"),
    ],
)
def test_a_time_comes_once_when_the_clocks_change(cron, after, expected):
    after, expected = (datetime.fromisoformat(time).replace(tzinfo=UTC) for time in (after, expected))
    assert next_time(cron, "Europe/Lisbon", after) == expected


def test_a_schedule_that_could_never_run_is_refused_at_once(local_api):
    api, flow = local_api, {"flow_id": flow_id(local_api), "topic": "Tea"}
    for field, wrong in [
        ("cron", {"cron": "* * * * * *"}),
        ("cron", {"cron": "0 25 * * *"}),
        ("cron", {"cron": "0 0 30 2 *"}),
        ("timezone", {"timezone": "../etc"}),
        ("model", {"model": "openai:none"}),
        ("budget.cost", {"budget": {"cost": 1}}),
        ("refresh", {"flow_id": None}),
        ("refresh", {"flow_id": None, "refresh": flows.start(api, flows.straight(1))["id"]}),
    ]:
        assert list(add(api, 400, **flow | wrong)["error"]["fields"]) == [field], wrong
    schedule = add(api, **flow, timezone="Asia/Tokyo")
    assert (schedule["budget"]["calls"], schedule["next_at"][5:]) == (100, "02-28T15:00:00Z")
    api.patch(f"/api/schedules/{schedule['id']}", {"budget": {"calls": None}}, expect=400)
    assert api.patch(f"/api/schedules/{schedule['id']}", {"enabled": False})["next_at"] is None
    assert len(api.all("/api/runs")) == 1


def test_missed_times_make_one_run_and_one_at_work_is_not_doubled(api, model):
    hook = Webhook.objects.create(owner=api.user, url="unsent://", events=["status.completed"], secret="whsec_AAAA")
    hold = threading.Event()
    model.script(lambda request: Answer("Oolong is best.", hold=hold))
    schedule = add(api, flow_id=flow_id(api), topic="Tea", budget={"calls": 3})
    first = fire(api, schedule, "started", late=timedelta(days=3000))
    assert fire(api, schedule)["outcome"] == "skipped"
    hold.set()
    eventually(lambda: api.get(f"/api/schedules/{schedule['id']}")["runs"][1]["outcome"] == "completed")
    [run] = api.all("/api/runs")
    assert (run["id"], run["status"], run["budget"]["calls"]) == (first["run_id"], "completed", 3)
    assert json.loads(hook.deliveries.get().body)["result"]["text"] == "Oolong is best."


def test_repeated_failure_stops_it_and_says_so(api, model, server):
    model.script(lambda request: Refusal(400, "No such model."))
    schedule = add(api, flow_id=(flow := flow_id(api)), topic="Tea")
    failed = [fire(api, schedule) for _ in range(2)]
    api.delete(f"/api/flows/{flow}")
    assert "was deleted" in fire(api, schedule)["note"] and "No such model." in failed[0]["note"]
    stopped = api.get(f"/api/schedules/{schedule['id']}")
    assert (stopped["enabled"], stopped["next_at"]) == (False, None) and "3 times" in stopped["stopped_because"]
    [event] = api.events({"id": failed[1]["run_id"]}, "schedule_stopped")
    assert event["schedule_id"] == schedule["id"]
    assert "A schedule has stopped" in browser_of(server.url, api.user).http.get("/").text


def test_a_refresh_calls_a_model_only_for_a_change_and_within_its_budget(api, model):
    model.script(researcher)
    research = Research(api, model, budget={"tokens": 10**6})
    calls, schedule = research.settle()["usage"]["calls"], add(api, refresh=research.started["id"], budget={"calls": 1})
    assert (fire(api, schedule)["outcome"], research.get()["usage"]["calls"]) == ("unchanged", calls)

    nile = next(row for row in api.all(f"/api/batches/{research.batch['id']}/sources") if row["title"] == "Nile")
    api.request("PUT", f"/api/sources/{nile['id']}", {"text": SOURCES["Nile"].replace("6,650", "6,700")})
    fire(api, schedule, "started")
    assert research.settle("paused")["usage"]["calls"] == calls + 1
    api.control(research.started, "resume", budget={"calls": None})
    [ran] = eventually(lambda: research.events("schedule_ran"))
    assert ran["summary"] == f"{research.events('research_refreshed')[0]['summary']}."


def test_a_table_takes_in_a_new_source_and_gets_its_own_budget_back(api, model):
    model.script(filler)
    table = Table(api, LAW, budget={"calls": 50}).settle()
    schedule, seq = add(api, refresh=table["id"], budget={"calls": 5}), table["last_seq"]
    assert (fire(api, schedule)["outcome"], api.get(table.path)["last_seq"]) == ("unchanged", seq)
    add_text(api, {"id": table["batch_id"]}, "Deed", "Law: Chile.")
    assert fire(api, schedule)["note"] == "Rows: 1 added."
    assert (table.column("Law")[-1], table.settle()["usage"]["calls"], table["budget"]["calls"]) == ("Chile", 4, 50)


@pytest.mark.slow
def test_a_limit_that_was_lent_goes_back_after_a_raise_and_with_its_schedule(api, model):
    model.script(filler)
    table = Table(api, LAW, budget={"tokens": 10**6}).settle()
    own, schedule = table["budget"], add(api, refresh=table["id"], budget={"calls": 1, "tokens": 10**5})

    def pause_at_the_lent_budget(*titles):
        for title in titles:
            add_text(api, {"id": table["batch_id"]}, title, "Law: Chile.")
        fire(api, schedule, "started")
        eventually(lambda: api.get(table.path)["status"] == "paused")

    pause_at_the_lent_budget("Deed", "Will")
    api.control(table, "resume", budget={"calls": 20})
    eventually(lambda: api.get(f"/api/schedules/{schedule['id']}")["runs"][0]["outcome"] == "completed")
    assert api.get(table.path)["budget"] == own

    pause_at_the_lent_budget("Bond", "Pact")
    api.delete(f"/api/schedules/{schedule['id']}")
    assert api.get(table.path)["budget"] == own


def test_a_refresh_that_failed_is_tried_again_once_its_schedule_is_turned_back_on(api, model):
    model.script(filler)
    table = Table(api, LAW).settle()
    schedule = add(api, refresh=table["id"])
    model.script(lambda request: Refusal(401, "The key has expired."))
    add_text(api, {"id": table["batch_id"]}, "Deed", "Law: Chile.")
    failed = fire(api, schedule)
    assert failed["outcome"] == "failed" and "The key has expired." in failed["note"]
    for enabled in (False, True):
        api.patch(f"/api/schedules/{schedule['id']}", {"enabled": enabled})
    model.script(filler)
    assert (fire(api, schedule)["outcome"], table.column("Law")[-1]) == ("completed", "Chile")


@pytest.mark.slow
def test_a_research_that_failed_goes_on_with_what_has_arrived_since(api, model):
    model.script(researcher)
    research = Research(api, model)
    schedule = add(api, refresh=research.settle()["id"])
    for length, script, outcome in [
        ("6,700", lambda request: Refusal(401, "The key has expired."), "failed"),
        ("6,800", researcher, "completed"),
    ]:
        model.script(script)
        nile = next(row for row in api.all(f"/api/batches/{research.batch['id']}/sources") if row["title"] == "Nile")
        api.request("PUT", f"/api/sources/{nile['id']}", {"text": SOURCES["Nile"].replace("6,650", length)})
        assert fire(api, schedule)["outcome"] == outcome
    assert "6,800" in str(research.get()["steps"])


@pytest.mark.slow
def test_a_slow_page_holds_up_no_other_schedule(deploy, model, site):
    server, hold, text = deploy(LOOPWRIGHT_FETCH_ALLOW="127.0.0.1"), threading.Event(), {"Content-Type": "text/plain"}
    api = server.api()
    model.script(filler)

    def refresh_of(page):
        site.pages[page], batch = (200, text, b"Law: Peru."), new_batch(api, {})
        api.post(f"/api/batches/{batch['id']}/sources", {"url": site.url + page})
        return add(api, refresh=Table(api, LAW, batch_id=batch["id"]).settle()["id"])

    def slowly():
        hold.wait(60)
        yield b"Law: Chile."

    def outcomes():
        runs = (api.get(f"/api/schedules/{schedule['id']}")["runs"] for schedule in schedules)
        return [time["outcome"] for times in runs for time in times]

    schedules = [refresh_of("/slow"), refresh_of("/quick"), add(api, flow_id=flow_id(api), topic="Tea")]
    site.pages["/slow"] = 200, text, slowly()
    model.script(everyone)
    bring_forward = "from web.models import Schedule; Schedule.objects.update(next_at='2020-01-01T00:00Z')"
    assert server.run("shell", "-c", bring_forward).returncode == 0
    eventually(lambda: outcomes() == ["due", "unchanged", "completed"])
    hold.set()
    eventually(lambda: outcomes()[0] == "completed")
