import json
from threading import Event

import pytest
from django.db import transaction
from standardwebhooks import Webhook as Verifier

from engine.actions import control_run
from engine.models import Run
from tests.support import flows
from tests.support.client import eventually
from tests.support.model_server import Answer
from tests.support.servers.receiver import receiving
from web.live.webhooks.actions import add_webhook, change_webhook
from web.models import Delivery, Webhook

HUMAN = [{"name": "b", "human": True}]


@pytest.fixture
def receiver(settings):
    with receiving() as receiver:
        settings.FETCH_ALLOW = [receiver.host]
        yield receiver


def add(api, receiver, path, *events, **fields):
    return api.post("/api/webhooks", {"url": receiver.url + path, "events": events, **fields})


def deliveries(api, webhook):
    return api.all(f"/api/webhooks/{webhook['id']}/deliveries")


@pytest.mark.slow
def test_signed_retried_with_one_id_and_held_up_by_no_slow_receiver_or_kill(deploy, receiver):
    server = deploy(LOOPWRIGHT_FETCH_ALLOW=receiver.host)
    api, hold, statuses = server.api(), Event(), iter([500, 302])
    receiver.answer = lambda path: (
        {"/gone": 410}.get(path) or (next(statuses, 200) if path == "/a" else hold.wait(60) and 200)
    )
    slow, hook, gone = (add(api, receiver, path, "gate_opened") for path in ("/slow", "/a", "/gone"))
    run = api.settle(flows.start(api, flows.straight(1), roles=HUMAN, topic="Tea", autoplay=True), "waiting")

    [delivery] = eventually(lambda: [row for row in deliveries(api, hook) if row["status"] == "delivered"])
    assert [attempt["status_code"] for attempt in delivery["tries"]] == [500, 302, 200]
    for _, headers, body in (request for request in receiver.received if request[0] == "/a"):
        sent = Verifier(hook["secret"]).verify(body, headers)
        assert (headers["webhook-id"], sent["type"], sent["gate_id"]) == (
            delivery["id"],
            "gate_opened",
            run["gate"]["id"],
        )
        about = {"id": run["id"], "kind": "flow", "title": "Tea", "status": "waiting"}
        assert sent["run"] == about | {"url": f"{server.url}/runs/{run['id']}"}
    eventually(lambda: [(row["status"], len(row["tries"])) for row in deliveries(api, gone)] == [("failed", 1)])
    assert "secret" not in api.get(f"/api/webhooks/{hook['id']}")

    eventually(lambda: receiver.bodies("/slow"))
    server.kill()
    hold.set()
    server.start()
    eventually(lambda: deliveries(api, slow)[0]["status"] == "delivered", timeout=60)
    ids = [headers["webhook-id"] for path, headers, _ in receiver.received if path == "/slow"]
    assert len(ids) > 1 and len(set(ids)) == 1


def test_a_delivery_is_written_with_its_event_or_not_at_all(local_api, user, receiver):
    hook = add(local_api, receiver, "/", "status.cancelled")
    run = Run.objects.get(id=flows.start(local_api, flows.straight(1))["id"])
    with transaction.atomic():
        control_run(run=run, user=user, action="cancel")
        assert [row["event"] for row in deliveries(local_api, hook)] == ["status"]
        transaction.set_rollback(True)
    assert deliveries(local_api, hook) == []


def test_a_colleague_hears_only_of_what_is_shared_with_them(local_api, new_local_api, receiver):
    colleague = new_local_api()
    hook = add(colleague, receiver, "/", "status")
    shared, private = (flows.start(local_api, flows.straight(1)) for _ in range(2))
    share = {"kind": "run", "id": shared["id"], "user": colleague.user.username, "role": "view"}
    share = local_api.post("/api/shares", share)
    for run in (shared, private):
        local_api.control(run, "cancel")
    local_api.delete(f"/api/shares/{share['id']}")
    local_api.control(shared, "retry")
    assert [row["run_id"] for row in deliveries(colleague, hook)] == [shared["id"]]


def test_a_title_stays_text_in_slack(local_api, receiver):
    hook = add(local_api, receiver, "/", "status", format="slack")
    run = flows.start(local_api, flows.straight(1), topic="a|b> <!channel> & c")
    text = json.loads(Delivery.objects.get(webhook=hook["id"]).body)["text"]
    assert text == f"<http://localhost/runs/{run['id']}|a¦b&gt; &lt;!channel&gt; &amp; c> is paused."


def test_bad_webhooks_are_refused_by_field(local_api, receiver):
    with receiving() as unlisted:
        for url, events, field in [
            (unlisted.url, ["status"], "url"),
            (f"ftp://{receiver.host}", ["status"], "url"),
            (receiver.url, ["gate_open"], "events"),
            (receiver.url, [], "events"),
        ]:
            refusal = local_api.post("/api/webhooks", {"url": url, "events": events}, expect=400)
            assert list(refusal["error"]["fields"]) == [field]
        hook = add(local_api, receiver, "/", "status")
        local_api.patch(f"/api/webhooks/{hook['id']}", {"url": unlisted.url}, expect=400)
    for _ in range(9):
        add(local_api, receiver, "/", "status")
    local_api.post("/api/webhooks", {"url": receiver.url, "events": ["status"]}, expect=413)


def test_sharing_a_run_that_waits_tells_the_colleagues_webhook_once(api, outsider, receiver):
    run = flows.play(api, flows.straight(1), roles=HUMAN)
    hook = Webhook.objects.create(owner=outsider.user, url=receiver.url, events=["gate_opened"])
    for role in ("view", "decide"):
        api.share(run, outsider, role)
    [body] = [json.loads(delivery.body) for delivery in hook.deliveries.all()]
    outsider.delete(f"/api/webhooks/{hook.id}")
    assert (body["type"], body["gate_id"]) == ("gate_opened", run["gate"]["id"])


@pytest.mark.parametrize("way", ["added", "changed"])
def test_a_webhook_hears_of_the_very_next_step(api, model, way):
    """The run's driver has just asked which events are wanted, and keeps that answer for a second."""
    hold = Event()
    model.reply("One.", Answer("Two.", hold=hold), "Three.")
    fields = {"user": api.user, "origin": "", "url": "unsent://"}
    hook = add_webhook(events=["status.failed"], **fields)
    run = flows.start(api, flows.straight(3), autoplay=True)
    eventually(lambda: len(model.requests) == 2)
    wanted = {"events": ["step_completed"]}
    hook = add_webhook(**wanted, **fields) if way == "added" else change_webhook(webhook=hook, **wanted)
    hold.set()
    api.settle(run)
    told = [json.loads(delivery.body)["event"]["output"] for delivery in hook.deliveries.order_by("id")]
    hook.delete()
    assert told == ["Two.", "Three."]
