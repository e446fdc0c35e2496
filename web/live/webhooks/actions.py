"""Every write to a webhook that a person asks for."""

import asyncio
import base64
import secrets
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from engine.errors import BadInput, Conflict, TooLarge
from engine.events import timestamp
from engine.tools.addresses import BadAddress, Unreachable, checked_addresses
from web.access import WEBHOOKS
from web.live.webhooks.bodies import TEST, trial_body
from web.live.webhooks.outbox import alert_drivers
from web.models import Delivery, User, Webhook

MAX_WEBHOOKS = 10


def check_address(url: str) -> None:
    """Slow: it looks the host up. A host that is not found may yet appear, and each try checks again."""
    try:
        with suppress(Unreachable):
            asyncio.run(checked_addresses(url, allow=settings.FETCH_ALLOW))
    except BadAddress as error:
        raise BadInput(str(error), field="url") from None


@transaction.atomic
def add_webhook(*, user: User, origin: str, **fields: Any) -> Webhook:
    User.objects.select_for_update(no_key=True).get(id=user.id)
    if WEBHOOKS.owned_by(user).count() >= MAX_WEBHOOKS:
        raise TooLarge(f"A user can have {MAX_WEBHOOKS} webhooks. Delete one first.")
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    webhook = Webhook.objects.create(owner=user, origin=origin, secret=secret, **fields)
    alert_drivers(webhook)
    return webhook


def change_webhook(*, webhook: Webhook, **fields: Any) -> Webhook:
    if fields.get("url", webhook.url) != webhook.url:
        # What the last receiver asked for does not bind a new one.
        fields = {"enabled": True, "quiet_until": None} | fields
    if fields:
        Webhook.objects.filter(id=webhook.id).update(**fields)
    if "events" in fields:
        alert_drivers(webhook)
    webhook.refresh_from_db()
    return webhook


def delete_webhook(*, webhook: Webhook) -> None:
    webhook.delete()


def send_test(*, webhook: Webhook) -> Delivery:
    if not webhook.enabled:
        raise Conflict("This webhook is turned off. Turn it on, and then send a test.")
    body = trial_body(webhook, timestamp(timezone.now()))
    return webhook.deliveries.create(event=TEST, body=body, next_try_at=timezone.now())
