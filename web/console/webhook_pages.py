from django.http import HttpResponse
from django.shortcuts import render

from web.access import WEBHOOKS
from web.live.webhooks.outbox import topics
from web.shell import PageRequest, page

SHOWN_DELIVERIES = 10
USUAL_EVENTS = {
    "gate_opened": "A run waits for a decision",
    "status.completed": "A run completes",
    "status.failed": "A run fails",
    "status.paused": "A run pauses, as at its budget",
    "schedule_ran": "A schedule has news, such as claims that changed",
    "schedule_stopped": "A schedule stops after failures",
}


@page
def webhooks(request: PageRequest) -> HttpResponse:
    rows = [
        (webhook, list(webhook.deliveries.defer("body").order_by("-id")[:SHOWN_DELIVERIES]))
        for webhook in WEBHOOKS.owned_by(request.user).order_by("id")
    ]
    context = {
        "webhooks": rows,
        "usual": USUAL_EVENTS,
        "others": [topic for topic in topics() if topic not in USUAL_EVENTS],
        "pending": any(delivery.next_try_at for _, deliveries in rows for delivery in deliveries),
    }
    return render(request, "web/webhooks.html", context)
