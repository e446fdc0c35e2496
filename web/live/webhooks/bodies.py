"""What a webhook is sent."""

import html
import json
from typing import Any

from django.conf import settings
from django.urls import reverse

from engine.models import Run, Status
from engine.workflow import load_workflow
from web.models import Delivery, Webhook
from web.prompts import event_for

LONGEST_FIELD = 10_000  # Characters of an event's field, as JSON. The API has the rest.
LONGEST_RESULT = 100_000
TEST = "test"


def event_body(webhook: Webhook, run: Run, event: dict[str, Any], gate_id: str | None) -> str:
    page = (settings.PUBLIC_URL or webhook.origin) + reverse("run", args=[run.id])
    if webhook.format == Webhook.Format.SLACK:
        # Slack reads these three as markup, and `<!channel>` would call everyone.
        title, news = (html.escape(text, quote=False) for text in (run.title, _news(run, event)))
        return _slack(f"<{page}|{title.replace('|', '¦')}> {news}")
    left_out = [name for name, value in event.items() if _size(value) > LONGEST_FIELD]
    family = {"parent_id": str(run.parent_id)} if run.parent_id else {}
    body = {
        "type": event["type"],
        "timestamp": event["at"],
        "event": {name: value for name, value in event.items() if name not in left_out},
        "left_out": left_out,
        "run": {"id": str(run.id), "kind": run.kind, "title": run.title, "status": run.status, "url": page} | family,
        "gate_id": gate_id,
    }
    if event["type"] == "status" and event["status"] == Status.COMPLETED:
        text, data = load_workflow(run).result()
        fitting = {name: part for name, part in (("text", text), ("data", data)) if _size(part) <= LONGEST_RESULT}
        body["result"] = fitting
        left_out += [f"result.{name}" for name in ("text", "data") if name not in fitting]
    return json.dumps(body)


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def body_now(delivery: Delivery) -> str:
    """Its share may have lost `prompts` since it was written."""
    body = json.loads(delivery.body)
    if not (delivery.through_share and delivery.run_id and "event" in body):
        return delivery.body
    return json.dumps(body | {"event": event_for(delivery.webhook.owner_id, delivery.run_id, body["event"])})


def trial_body(webhook: Webhook, at: str) -> str:
    if webhook.format == Webhook.Format.SLACK:
        return _slack("This is a test from Loopwright.")
    event = {"type": TEST, "at": at}
    return json.dumps({"type": TEST, "timestamp": at, "event": event, "left_out": [], "run": None, "gate_id": None})


def _slack(text: str) -> str:
    return json.dumps({"text": text, "unfurl_links": False})


def _news(run: Run, event: dict[str, Any]) -> str:
    match event["type"]:
        case "gate_opened":
            return f"waits for a decision: {event['kind'].replace('_', ' ')}."
        case "gate_decided":
            return f"was decided by {event['decided_by']}: {event['decision'] or 'answered'}."
        case "status" if event["pause_reason"] and event["error"]:
            return f"is paused: {event['error'][:300]}"
        case "status" if event["pause_reason"] == "budget":
            return "has spent its budget."
        case "status":
            return f"failed: {event['error'][:300]}" if event["error"] else f"is {event['status']}."
        case _ if "summary" in event:
            return f"has news: {event['summary'][:300]}"
        case "warning":
            return f"warns: {event['message'][:300]}"
    return f"({run.kind}): {event['type'].replace('_', ' ')}."
