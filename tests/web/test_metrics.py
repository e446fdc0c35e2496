from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from engine.models import Run
from tests.support.flows import play, start, straight
from tests.support.model_server import Answer, Refusal
from web.models import Delivery, Webhook


def scrape(api):
    api.user.is_staff = True
    api.user.save()
    answer = api.http.get("/metrics", headers={"Accept": "application/openmetrics-text;version=1.0.0,*/*;q=0.1"})
    assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4"), answer.text
    samples = [sample for family in text_string_to_metric_families(answer.text) for sample in family.samples]
    return {(s.name.removeprefix("loopwright_"), *sorted(s.labels.values())): s.value for s in samples}


def test_staff_see_what_every_user_ran_and_spent_even_after_it_is_deleted(api, outsider, model):
    assert "Staff status" in outsider.get("/metrics", expect=403)["error"]["message"]
    before = scrape(api)
    model.reply(Refusal(503), Answer("Slow", delay=0.3, usage=(100, 7)))
    run = play(outsider, straight(1), model="openai:priced")
    after = scrape(api)
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    assert grown["runs", "completed", "flow"] == grown["model_calls_total", "openai:priced"] == 1
    assert (grown["tokens_total", "input", "openai:priced"], grown["tokens_total", "openai:priced", "output"]) == (
        100,
        7,
    )
    assert grown["cost_dollars_total", "openai:priced"] == pytest.approx(run["usage"]["cost"])
    assert after["recent_steps", "retried"] >= 1
    assert 0.3 <= after["model_seconds", "1", "openai:priced"] <= after["step_seconds", "1", "message"] < 300
    outsider.delete(f"/api/runs/{run['id']}")
    assert scrape(api)["tokens_total", "input", "openai:priced"] == after["tokens_total", "input", "openai:priced"]


def test_the_queues_age_counts_from_when_a_run_became_due_and_failed_webhooks_show(local_api):
    before, now = scrape(local_api), timezone.now()
    for minutes in (-2, 30):
        asleep = {"status_at": now - timedelta(hours=1), "wake_at": now + timedelta(minutes=minutes)}
        Run.objects.filter(id=start(local_api, straight(1), autoplay=True)["id"]).update(**asleep)
    webhook = Webhook.objects.create(owner=local_api.user, url="unsent://", events=[])
    Delivery.objects.create(webhook=webhook, status="failed")
    after = scrape(local_api)
    assert after["queue_length",] == 1 and 119 < after["queue_age_seconds",] < 300
    assert after["webhook_deliveries", "failed"] == before["webhook_deliveries", "failed"] + 1
