"""Sends the deliveries that are due, at least once each. A webhook has a thread to itself while it has any."""

import asyncio
import logging
import threading
import time
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models.functions import Now
from django.utils import timezone

from engine.events import timestamp
from engine.tools.addresses import BadAddress, Unreachable, guarded_request
from web.models import Delivery

ANSWER_SECONDS = 10
MAX_TRIES = 10
KEPT_FOR = timedelta(days=30)
GONE = 410

logger = logging.getLogger(__name__)
_sending: set[UUID] = set()


def send_webhooks() -> bool:
    due = Delivery.objects.filter(next_try_at__lte=Now()).exclude(webhook_id__in=list(_sending))
    # Through the webhook's own row, which leaves out those of one that was deleted as they were written.
    for webhook_id in set(due.filter(webhook__url__gt="").values_list("webhook_id", flat=True).distinct()):
        _sending.add(webhook_id)
        threading.Thread(target=_send_all, args=[webhook_id], name="webhook", daemon=True).start()
    return False


def _send_all(webhook_id: UUID) -> None:
    try:
        while delivery := _claim(webhook_id):
            connection.close()
            started = time.monotonic()
            status, error, final = asyncio.run(_send(delivery))
            _record(delivery, status, error, final, round((time.monotonic() - started) * 1000))
        Delivery.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    except DatabaseError as error:
        logger.warning("A webhook waits for the database: %s", error)
    finally:
        connection.close()
        _sending.discard(webhook_id)


@transaction.atomic
def _claim(webhook_id: UUID) -> Delivery | None:
    """If this process dies, the delivery is due again soon after its try would have ended."""
    due = Delivery.objects.filter(webhook_id=webhook_id, next_try_at__lte=Now()).select_related("webhook")
    if delivery := due.select_for_update(of=["self"], skip_locked=True).order_by("id").first():
        Delivery.objects.filter(id=delivery.id).update(next_try_at=Now() + timedelta(seconds=ANSWER_SECONDS + 5))
    return delivery


async def _send(delivery: Delivery) -> tuple[int | None, str | None, bool]:
    """The answer's status, what went wrong, and whether another try would be in vain."""
    from standardwebhooks import Webhook as Signer

    webhook, now, body = delivery.webhook, timezone.now(), delivery.body.encode()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Loopwright",
        "webhook-id": str(delivery.id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(webhook.secret).sign(str(delivery.id), now, body),
    }
    request = guarded_request("POST", webhook.url, headers=headers, content=body, allow=settings.FETCH_ALLOW)
    try:
        async with asyncio.timeout(ANSWER_SECONDS), request as answer:
            status = answer.status_code
    except TimeoutError:
        return None, f"No answer came within {ANSWER_SECONDS} seconds.", False
    except (BadAddress, Unreachable) as error:
        return None, str(error), isinstance(error, BadAddress)
    return status, None if 200 <= status < 300 else f"The receiver answered {status}.", status == GONE


@transaction.atomic
def _record(delivery: Delivery, status: int | None, error: str | None, final: bool, duration_ms: int) -> None:
    row = Delivery.objects.select_for_update().filter(id=delivery.id, status=Delivery.Status.PENDING).first()
    if row is None:
        return
    row.tries.append(
        {"at": timestamp(timezone.now()), "status_code": status, "error": error, "duration_ms": duration_ms}
    )
    if error and not final and len(row.tries) < MAX_TRIES:
        row.next_try_at = Now() + timedelta(seconds=settings.RETRY_SECONDS * 4 ** (len(row.tries) - 1))
    else:
        row.status, row.next_try_at = Delivery.Status.FAILED if error else Delivery.Status.DELIVERED, None
    row.save(update_fields=["tries", "status", "next_try_at"])
