"""What a receiver's answer means for the next try, after Standard Webhooks and Slack's docs on incoming webhooks."""

import random
from dataclasses import dataclass
from http import HTTPStatus

from django.conf import settings

from web.models import Webhook

MAX_TRIES = 12
LONGEST_WAIT = 24 * 3600
OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
# Unless the receiver asks for more. One delivery that always gets a 502 must not hold the others up for hours.
LONGEST_THROTTLE = 60
SLACK_SECONDS = 1
# A bad payload, a ban, or a hook or channel that no longer exists.
SLACK_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


@dataclass(frozen=True)
class Receipt:
    status: int | None = None
    error: str | None = None
    retry_after: float | None = None
    final: bool = False  # Another try would be in vain.


def retry_in(webhook: Webhook, answer: Receipt, tries: int) -> float | None:
    """Seconds until this delivery's next try, or None if there is none."""
    refused = webhook.format == Webhook.Format.SLACK and answer.status in SLACK_REFUSALS
    if not answer.error or answer.final or refused or answer.status == HTTPStatus.GONE or tries >= MAX_TRIES:
        return None
    return min(max(_backoff(tries) * random.uniform(1, 1.1), answer.retry_after or 0), LONGEST_WAIT)


def quiet_for(webhook: Webhook, answer: Receipt, tries: int) -> float:
    """Seconds in which the receiver is sent nothing at all."""
    seconds = min(answer.retry_after or 0, LONGEST_WAIT)
    if answer.retry_after is None and answer.status in OVERLOADED:
        seconds = min(_backoff(tries), LONGEST_THROTTLE)
    return max(seconds, SLACK_SECONDS if webhook.format == Webhook.Format.SLACK else 0)


def _backoff(tries: int) -> float:
    return settings.RETRY_SECONDS * 4 ** (tries - 1)
