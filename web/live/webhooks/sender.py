"""Sends the deliveries that are due, at least once each. A webhook has a thread to itself while it has any."""

import asyncio
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from uuid import UUID

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from engine.events import timestamp
from engine.retry_after import retry_after
from engine.tools.addresses import BadAddress, Unreachable, guarded_request
from web.access import RUNS
from web.live.webhooks.bodies import body_now
from web.live.webhooks.pacing import SLACK_SECONDS, Receipt, quiet_for, retry_in
from web.models import Delivery, Webhook
from web.threads import ThreadEach

ANSWER_SECONDS = 20  # Standard Webhooks asks for 15 to 30.
HOLD_SECONDS, RENEW_SECONDS = 3, 1  # How long a webhook stays held by a sender that has died.
KEPT_FOR = timedelta(days=30)

_senders = ThreadEach("webhook")


def send_webhooks() -> bool:
    for webhook_id in _free().filter(id__in=_due().values("webhook_id")).values_list("id", flat=True):
        _senders.start(webhook_id, partial(_send_all, webhook_id))
    return False


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(next_try_at__lte=Now())


def _free() -> QuerySet[Webhook]:
    return Webhook.objects.filter(Q(quiet_until=None) | Q(quiet_until__lte=Now()))


def _send_all(webhook_id: UUID) -> None:
    while delivery := _claim(webhook_id):
        if objection := _objection(delivery):
            _record(delivery, Receipt(error=f"Not sent: {objection}", final=True), 0, 0)
            continue
        started = time.monotonic()
        answer = _send_holding(delivery)
        quiet = quiet_for(delivery.webhook, answer, len(delivery.tries) + 1)
        _record(delivery, answer, round((time.monotonic() - started) * 1000), quiet)
        # A longer wait is left to the chore.
        time.sleep(min(quiet, SLACK_SECONDS))
    Delivery.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()


@transaction.atomic
def _claim(webhook_id: UUID) -> Delivery | None:
    """One try at a time, over all processes."""
    webhook = _free().select_for_update(no_key=True, skip_locked=True).filter(id=webhook_id).first()
    delivery = _due().filter(webhook_id=webhook_id).order_by("id").first() if webhook else None
    if webhook and delivery:
        delivery.webhook = webhook
        _keep_quiet(webhook, HOLD_SECONDS)
    return delivery


def _send_holding(delivery: Delivery) -> Receipt:
    """Renews the hold while the receiver takes its time, and keeps no database connection in between."""
    body = body_now(delivery).encode()
    with asyncio.Runner() as runner:
        sending = runner.get_loop().create_task(_send(delivery, body))
        while True:
            connection.close()
            runner.run(asyncio.wait([sending], timeout=RENEW_SECONDS))
            if sending.done():
                return sending.result()
            with suppress(DatabaseError):  # To break the try off would be to send it twice.
                _keep_quiet(delivery.webhook, HOLD_SECONDS)


def _keep_quiet(webhook: Webhook, seconds: float) -> None:
    _at_same_address(webhook).update(quiet_until=Now() + timedelta(seconds=seconds) if seconds else None)


def _at_same_address(webhook: Webhook) -> QuerySet[Webhook]:
    """What one receiver answered says nothing of another that has taken its place since."""
    return Webhook.objects.filter(id=webhook.id, url=webhook.url)


def _objection(delivery: Delivery) -> str | None:
    """A delivery may have waited for days, so who may hear of it is asked again at each try."""
    webhook = delivery.webhook
    if not webhook.enabled:
        return "the webhook is turned off."
    if not webhook.owner.is_active:
        return "your account was deactivated."
    shared_run = delivery.run_id if delivery.through_share else None
    if shared_run and not RUNS.visible_to(webhook.owner).filter(id=shared_run).exists():
        return "the run is no longer shared with you."
    return None


async def _send(delivery: Delivery, body: bytes) -> Receipt:
    from standardwebhooks import Webhook as Signer

    webhook, now = delivery.webhook, timezone.now()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Loopwright",
        "webhook-id": str(delivery.id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(webhook.secret).sign(str(delivery.id), now, body),
    }
    request = guarded_request("POST", webhook.url, headers=headers, content=body, allow=settings.FETCH_ALLOW)
    try:
        async with asyncio.timeout(ANSWER_SECONDS), request as response:
            status, wait = response.status_code, response.headers.get("Retry-After", "")
    except TimeoutError:
        return Receipt(error=f"No answer came within {ANSWER_SECONDS} seconds.")
    except (BadAddress, Unreachable) as error:
        return Receipt(error=str(error), final=isinstance(error, BadAddress))
    if 200 <= status < 300:
        return Receipt(status)
    return Receipt(status, f"The receiver answered {status}.", retry_after(wait))


@transaction.atomic
def _record(delivery: Delivery, answer: Receipt, duration_ms: int, quiet: float) -> None:
    at = timestamp(timezone.now())
    delivery.tries.append({"at": at, "status_code": answer.status, "error": answer.error, "duration_ms": duration_ms})
    row = Delivery.objects.filter(id=delivery.id, status=Delivery.Status.PENDING)
    if (seconds := retry_in(delivery.webhook, answer, len(delivery.tries))) is not None:
        row.update(tries=delivery.tries, next_try_at=Now() + timedelta(seconds=seconds))
    else:
        status = Delivery.Status.FAILED if answer.error else Delivery.Status.DELIVERED
        row.update(tries=delivery.tries, next_try_at=None, status=status)
    _keep_quiet(delivery.webhook, quiet)
    if answer.status == HTTPStatus.GONE:
        _at_same_address(delivery.webhook).update(enabled=False)
