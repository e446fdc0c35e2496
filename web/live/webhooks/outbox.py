"""Writes a delivery for each webhook that wants an event, in the event's own transaction."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from engine.actions import command
from engine.events import EVENT_TYPES, GateDecided, GateOpened, GateWithdrawn, Span, StatusChanged, read_spans
from engine.models import PauseReason, Run, Status
from web.access import RUNS, Verb, may
from web.live.webhooks.bodies import event_body
from web.models import Delivery, User, Webhook
from web.prompts import event_for

# A parent's own events tell of all else that its children do.
OF_CHILDREN = {GateOpened.type, GateDecided.type, GateWithdrawn.type}


def topics() -> list[str]:
    """What a webhook can ask for: any stored event, or the change to one status."""
    return [*sorted(EVENT_TYPES), *(f"{StatusChanged.type}.{status}" for status in Status.values)]


def may_be_wanted(run: Run, rows: list[dict[str, Any]]) -> bool:
    if run.parent_id:
        return any(row["type"] in OF_CHILDREN for row in rows)
    if any(run.actor or row["type"] in (StatusChanged.type, GateOpened.type) for row in rows):
        return True
    # A step's own events are too many for a query each. `alert_drivers` keeps this answer from being too old.
    return any(_topics_of(row) & run.recently(_wanted_topics) for row in rows)


def alert_drivers(webhook: Webhook) -> None:
    """Call it when a webhook may want more than it did. A command makes a run's driver load the run again before its
    next commit, and so ask anew what is wanted."""

    def alert() -> None:
        running = RUNS.visible_to(webhook.owner_id).filter(status=Status.RUNNING, parent=None)
        for run_id in running.values_list("id", flat=True):
            with suppress(Run.DoesNotExist), command(run_id):
                pass

    # Afterwards, since a driver must find the webhook, and so that each run's lock is taken alone.
    transaction.on_commit(alert)


def queue_deliveries(run: Run, rows: list[dict[str, Any]]) -> None:
    _queue(_webhooks_for(run), run, rows)


@contextmanager
def telling_what_waits(owner: User, colleagues: QuerySet[User]) -> Iterator[None]:
    """Around a new share: their webhooks get the events at which the runs that it opens are held up."""
    webhooks = list(Webhook.objects.filter(owner__in=colleagues, enabled=True, owner__is_active=True))
    held_up = Q(status=Status.WAITING) | Q(pause_reason__in=(PauseReason.BUDGET, PauseReason.STUCK))

    def seen_by(webhook: Webhook) -> set[Run]:
        return set(RUNS.visible_to(webhook.owner_id).filter(held_up, owner=owner))

    before = {webhook: seen_by(webhook) for webhook in webhooks}
    yield
    for webhook, known in before.items():
        alert_drivers(webhook)
        for run in seen_by(webhook) - known:
            events = run.events.order_by("-seq").values("seq", "type", "data")
            opened = events.filter(type=GateOpened.type, gate__closed_at=None)
            for row in (*opened[:1], *events.filter(type=StatusChanged.type)[:1]):
                _queue([webhook], run, [dict(row)])


def _queue(webhooks: list[Webhook], run: Run, rows: list[dict[str, Any]]) -> None:
    told = [row for row in rows if not run.parent_id or row["type"] in OF_CHILDREN]
    wanted = [(webhook, row["seq"]) for webhook in webhooks for row in told if _topics_of(row) & set(webhook.events)]
    if not wanted:
        return
    span = Span(run.id, rows[0]["seq"], rows[-1]["seq"])
    events = {event["seq"]: event for event in read_spans([span])[span]}
    gate_id = str(gate.id) if (gate := run.awaited_gate) else None
    deliveries = [
        Delivery(
            webhook=webhook,
            event=events[seq]["type"],
            run_id=run.id,
            through_share=webhook.owner_id != run.owner_id,
            body=event_body(webhook, run, event_for(webhook.owner_id, run, events[seq]), gate_id),
            next_try_at=Now(),
        )
        for webhook, seq in wanted
    ]
    Delivery.objects.bulk_create(deliveries, batch_size=200)


def _topics_of(row: dict[str, Any]) -> set[str]:
    return {row["type"], f"{row['type']}.{row['data'].get('status')}"}


def _wanted_topics() -> set[str]:
    return {topic for events in Webhook.objects.values_list("events", flat=True) for topic in events}


def _webhooks_for(run: Run) -> list[Webhook]:
    """Those of the run's owner, and of each user who may see it."""
    if not Webhook.objects.exists():
        return []
    shares = RUNS.shares_of(run.id)
    colleagues = Q(owner__in=shares.values("user")) | Q(owner__in=shares.values("group__user"))
    webhooks = Webhook.objects.filter(Q(owner_id=run.owner_id) | colleagues, enabled=True, owner__is_active=True)
    # A parent's share may open a child to only some of those who hold it.
    return [hook for hook in webhooks.select_related("owner") if not run.parent_id or may(hook.owner, Verb.VIEW, run)]
