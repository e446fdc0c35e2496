"""What webhooks, metrics and pages make of children and of pauses."""

import json

from django.test import Client

from engine.actions import command, start_child
from engine.models import MonthlyUsage, Run
from engine.workflow import Child
from tests.support.client import eventually
from tests.support.flows import flow_of, start, straight
from tests.support.servers.receiver import receiving
from tests.support.tools import calling, clerk
from tests.support.toy import errand
from tests.web.test_metrics import scrape


def test_webhooks_tell_of_a_childs_gate_and_not_of_its_end(deploy, model):
    with receiving() as receiver:
        api = deploy(LOOPWRIGHT_FETCH_ALLOW=receiver.host).api()
        events = ["gate_opened", "status.waiting", "status.completed"]
        api.post("/api/webhooks", {"url": f"{receiver.url}/json", "events": events})
        api.post("/api/webhooks", {"url": f"{receiver.url}/slack", "events": ["status.paused"], "format": "slack"})
        api.post("/api/flows", flow_of([{"speaker": "c"}], [{"name": "c", "human": True}]) | {"name": "Ask me"})
        model.reply(calling(("flow:Ask me", {"topic": "Milk?"})), "Done.", *[calling(("shout", {"text": "a"}))] * 3)
        parent = clerk(api, roles=[{"name": "a", "tools": ["flow:Ask me"]}])
        api.decide(parent, text="No.")
        api.settle(parent, "completed")
        errand(api)
        eventually(lambda: len(receiver.received) >= 4)
    sent = [json.loads(body) for path, _, body in receiver.received if path == "/json"]
    gate = parent["gate"]
    assert {
        (body["run"]["id"], body["run"].get("parent_id"), body["run"]["status"], body["gate_id"]) for body in sent
    } == {
        (gate["run_id"], parent["id"], "waiting", gate["id"]),
        (parent["id"], None, "waiting", gate["id"]),
        (parent["id"], None, "completed", None),
    }
    assert [b"is paused: The model keeps" in body for path, _, body in receiver.received if path == "/slack"] == [True]


def test_a_child_and_its_calls_are_counted_once(api, model):
    before = scrape(api)
    model.reply(calling(("delegate", {"text": "one"})), "One.", "Done.")
    assert errand(api)["usage"]["calls"] == 3
    grown = {key: value - before.get(key, 0) for key, value in scrape(api).items()}
    assert grown["runs", "completed", "errand"] == grown["child_runs", "completed", "errand"] == 1
    assert sum(MonthlyUsage.objects.filter(owner=api.user).values_list("calls", flat=True)) == 3


def test_a_pause_for_want_of_a_budget_offers_resume_and_only_an_editor_gets_the_box(local_api, new_local_api):
    run, viewer = start(local_api, straight(1)), new_local_api()
    Run.objects.filter(id=run["id"]).update(pause_reason="budget", error="Resume it, or set one.")
    local_api.share(run, viewer, "decide")

    def page(user, path):
        client = Client(SERVER_NAME="localhost")
        client.force_login(user)
        return client.get(path).text

    for path in ("/", f"/sessions/{run['id']}"):
        text = page(local_api.user, path)
        assert "Resume it, or set one." in text and "Raise budget" not in text and "Budget spent" not in text
    assert 'value="resume"' in text and "Steer this run" in text
    shared = page(viewer.user, f"/sessions/{run['id']}")
    assert "Resume it, or set one." in shared and "Steer this run" not in shared


def test_a_command_that_is_sent_again_tells_the_parent_what_its_dead_process_did_not(
    local_api, django_capture_on_commit_callbacks
):
    parent = start(local_api, straight(1))
    inputs = {"flow_id": parent["flow_id"], "topic": "Milk?", "batch_id": None}
    with command(parent["id"]) as run:
        child = start_child(run, "1", Child(kind="flow", title="Milk?", inputs=inputs), awaited=True)

    def cancel():
        local_api.post(f"/api/runs/{child.id}/control", {"action": "cancel"}, headers={"Idempotency-Key": "once"})

    def told():
        return [event["status"] for event in local_api.events(parent) if event["type"] == "child_changed"]

    cancel()  # Nothing follows this commit, as when its process dies.
    assert told() == []
    with django_capture_on_commit_callbacks(execute=True):
        cancel()
    assert told() == ["cancelled"]
