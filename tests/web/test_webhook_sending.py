"""How the sender answers a receiver, and what it no longer sends. It runs in this process, on the test's rows."""

import json
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from importlib import import_module
from threading import Event

import pytest
from django.apps import apps
from django.db import OperationalError
from django.utils import timezone

from tests.support import flows
from tests.support.servers.receiver import receiving
from tests.web.test_webhooks import add, deliveries
from web.live.webhooks import sender
from web.models import Delivery, User, Webhook


@pytest.fixture
def receiver(settings, monkeypatch):
    settings.RETRY_SECONDS = 50
    # The sender's thread would give its connection back, and with it the test's transaction.
    monkeypatch.setattr(sender.connection, "close", lambda: None)
    with receiving() as receiver:
        settings.FETCH_ALLOW = [receiver.host]
        yield receiver


def queue(api, hook, count):
    for _ in range(count):
        api.post(f"/api/webhooks/{hook['id']}/test")


def send(api, hook):
    """Gives the deliveries, oldest first."""
    sender._send_all(hook["id"])
    return deliveries(api, hook)[::-1]


def seconds_to(moment):
    return (moment - timezone.now()).total_seconds() if moment else 0


def in_ten_minutes():
    return format_datetime(datetime.now(UTC) + timedelta(minutes=10), usegmt=True)


@pytest.mark.parametrize(
    ("status", "retry_after", "retry", "quiet"),
    [
        (429, "120", 120, 120),
        (503, in_ten_minutes, 600, 600),
        (429, "1e30", 86400, 86400),
        (429, "soon", 50, 50),
        (502, None, 50, 50),
        (504, "-1", 50, 50),
        (500, None, 50, 0),
    ],
)
def test_a_busy_receiver_is_left_alone_for_as_long_as_it_asks(
    local_api, receiver, monkeypatch, status, retry_after, retry, quiet
):
    monkeypatch.setattr(sender.time, "sleep", lambda seconds: None)
    receiver.answer = lambda path: status
    if retry_after:
        receiver.headers["Retry-After"] = retry_after() if callable(retry_after) else retry_after
    hook = add(local_api, receiver, "/", "status")
    queue(local_api, hook, 3)
    first, *_ = send(local_api, hook)
    assert len(receiver.received) == (1 if quiet else 3)
    assert seconds_to(datetime.fromisoformat(first["next_try_at"])) == pytest.approx(retry, abs=20)
    assert seconds_to(Webhook.objects.get(id=hook["id"]).quiet_until) == pytest.approx(quiet, abs=20)

    receiver.answer = lambda path: 204
    Webhook.objects.filter(id=hook["id"]).update(quiet_until=timezone.now() - timedelta(seconds=1))
    Delivery.objects.filter(webhook=hook["id"]).update(next_try_at=timezone.now() - timedelta(seconds=1))
    assert [row["status"] for row in send(local_api, hook)] == ["delivered"] * 3


def test_a_410_turns_the_webhook_off_until_its_owner_turns_it_on(local_api, receiver):
    receiver.answer = lambda path: 410
    hook = add(local_api, receiver, "/", "status")
    path = f"/api/webhooks/{hook['id']}"
    queue(local_api, hook, 2)
    errors = [(row["status"], row["tries"][0]["error"]) for row in send(local_api, hook)]
    assert errors == [("failed", "The receiver answered 410."), ("failed", "Not sent: the webhook is turned off.")]
    flows.start(local_api, flows.straight(1))
    local_api.post(f"{path}/test", expect=409)
    assert (len(send(local_api, hook)), len(receiver.received), local_api.get(path)["enabled"]) == (2, 1, False)

    assert local_api.patch(path, {"enabled": True})["enabled"]
    queue(local_api, hook, 1)
    send(local_api, hook)
    assert len(receiver.received) == 2 and not local_api.patch(path, {"events": ["warning"]})["enabled"]
    assert local_api.patch(path, {"url": f"{receiver.url}/new"})["enabled"]


def test_slack_gets_one_message_a_second_and_no_second_try_of_one_it_refused(local_api, receiver):
    statuses = iter([404, 200])
    receiver.answer = lambda path: next(statuses)
    hook = add(local_api, receiver, "/", "status", format="slack")
    queue(local_api, hook, 2)
    assert [row["status"] for row in send(local_api, hook)] == ["failed", "delivered"]
    assert receiver.times[1] - receiver.times[0] >= 1


def test_another_process_sends_nothing_during_a_try(local_api, receiver):
    hook = add(local_api, receiver, "/", "status")
    queue(local_api, hook, 2)
    assert sender._claim(hook["id"]) and not sender._claim(hook["id"])


def test_a_webhook_is_held_while_its_sender_lives_and_hardly_longer(local_api, receiver, monkeypatch):
    hook, renewed, holds = add(local_api, receiver, "/", "status"), Event(), []
    keep_quiet = sender._keep_quiet

    def noted(webhook, seconds):
        keep_quiet(webhook, seconds)
        holds.append(seconds_to(Webhook.objects.get(id=hook["id"]).quiet_until))
        if len(holds) == 3:
            renewed.set()

    monkeypatch.setattr(sender, "_keep_quiet", noted)
    monkeypatch.setattr(sender, "RENEW_SECONDS", 0.01)
    receiver.answer = lambda path: 204 if renewed.wait(15) else 500
    queue(local_api, hook, 1)
    assert send(local_api, hook)[0]["status"] == "delivered"
    assert max(holds) <= 3 and holds[-1] == 0


def test_a_try_is_not_broken_off_because_its_hold_could_not_be_renewed(local_api, receiver, monkeypatch):
    hook, failed, holds = add(local_api, receiver, "/", "status"), Event(), []
    keep_quiet = sender._keep_quiet

    def away_once(webhook, seconds):
        holds.append(seconds)
        if len(holds) == 2:
            failed.set()
            raise OperationalError("The database is restarting.")
        keep_quiet(webhook, seconds)

    monkeypatch.setattr(sender, "_keep_quiet", away_once)
    monkeypatch.setattr(sender, "RENEW_SECONDS", 0.01)
    receiver.answer = lambda path: 204 if failed.wait(15) else 500
    queue(local_api, hook, 1)
    assert send(local_api, hook)[0]["status"] == "delivered"


@pytest.mark.slow
@pytest.mark.once
def test_a_receiver_may_take_15_seconds(local_api, receiver):
    receiver.answer = lambda path: time.sleep(15) or 200
    hook = add(local_api, receiver, "/", "status")
    queue(local_api, hook, 1)
    assert send(local_api, hook)[0]["status"] == "delivered"


@pytest.mark.parametrize("cause", ["taken back", "taken back before the upgrade", "deleted", "deactivated"])
def test_what_is_pending_is_not_sent_to_one_who_has_lost_the_run(local_api, new_local_api, receiver, cause):
    colleague, run = new_local_api(), flows.start(local_api, flows.straight(1))
    own, theirs = add(local_api, receiver, "/own", "status"), add(colleague, receiver, "/theirs", "status")
    share = local_api.share(run, colleague)
    local_api.control(run, "cancel")
    if cause == "deactivated":
        User.objects.filter(id=colleague.user.id).update(is_active=False)
    else:
        local_api.delete(f"/api/runs/{run['id']}" if cause == "deleted" else f"/api/shares/{share['id']}")
    if cause.endswith("upgrade"):
        Delivery.objects.update(through_share=False)
        import_module("web.migrations.0003_share_prompts_and_webhook_pacing").mark_colleagues_deliveries(apps, None)
    for hook in (own, theirs):
        sender._send_all(hook["id"])
    assert [path for path, *_ in receiver.received] == ["/own"]
    assert Delivery.objects.get(webhook=theirs["id"]).status == "failed"


def test_what_is_pending_loses_its_memory_with_the_shares_prompts(local_api, new_local_api, receiver):
    colleague, run = new_local_api(), flows.start(local_api, flows.straight(1))
    hook, share = add(colleague, receiver, "/", "gate_opened"), local_api.share(run, colleague)
    body = json.dumps({"event": {"content": {"version": 1, "memory": [{"title": "Rent"}]}}})
    for prompts in (True, False):
        fields = {"run_id": run["id"], "through_share": True, "next_try_at": timezone.now() - timedelta(seconds=1)}
        Delivery.objects.create(webhook_id=hook["id"], event="gate_opened", body=body, **fields)
        local_api.patch(f"/api/shares/{share['id']}", {"prompts": prompts})
        send(colleague, hook)
    assert [len(body["event"]["content"]["memory"]) for body in receiver.bodies("/")] == [1, 0]
