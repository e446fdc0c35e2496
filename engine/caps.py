"""Holds a user's calls to their monthly cap: each reserves the most that it can cost, and settles when it ends.

The cap's row is the lock, so the reservations of all runs and processes never add up to more than is left.
"""

from bisect import bisect_right
from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Now
from django.utils import timezone

from engine.llm.specs import ModelSpec
from engine.llm.types import Usage
from engine.models import Reservation, SpendingCap, StepExecutionLog
from engine.store.usage import add_usage, counting, spent_this_month, this_month

ROUNDING = 1e-9  # Dollars. Sums of floats must not refuse a call that costs exactly what is left.


class OverCap(Exception):
    """The cap cannot pay for the call, whatever becomes of those in flight. The message is for people."""


class CapReserved(Exception):
    """Calls in flight hold too much of the cap. Ask again, since most will cost less than they hold."""


def caps() -> dict[UUID, float]:
    return dict(SpendingCap.objects.values_list("owner_id", "dollars"))


def reserve(
    owner_id: UUID, subject_id: UUID, model: ModelSpec, prompt: int, reply: range, seconds: float
) -> Reservation | None:
    """Hold a call's cost for so many seconds. None if the owner has no cap, or the model is free.

    `prompt` is in tokens, and `reply` has the limits on its reply that would be of use. The call gets the largest,
    unless the rest of the cap pays only for a smaller.
    """

    def cost(reply_tokens: int) -> float:
        # Any of the prompt may be written to the provider's cache, which can cost more than reading it.
        return max(model.cost(Usage(prompt, reply_tokens, cache_write_tokens=count)) or 0 for count in (0, prompt))

    if model.price == (0, 0):
        return None
    with transaction.atomic():
        if not (cap := SpendingCap.objects.select_for_update().filter(owner_id=owner_id).first()):
            return None
        if model.price is None:
            raise OverCap(
                f"A spending cap needs a price, and {model.id} has none. Pick another model, or ask an administrator "
                "to add ?price=IN/OUT to it (0/0 if it is free)."
            )
        # In this order, a call that settles between the two queries is seen twice, and never missed.
        held = Reservation.objects.filter(owner_id=owner_id).exclude(until=None).aggregate(all=Sum("dollars"))["all"]
        spent = spent_this_month(owner_id)
        left = cap.dollars - spent + ROUNDING
        affordable = bisect_right(reply, left, key=cost)
        if not affordable:
            raise OverCap(
                # It is kept with a paused run, so it must stay true after the cap is raised.
                f"On {timezone.now():%Y-%m-%d at %H:%M} UTC, the monthly spending cap of ${cap.dollars:,.2f} could not "
                f"pay for the next call, with ${spent:,.2f} spent. The work can go on once an administrator has raised "
                "it, or in a new month."
            )
        if held is not None and held + cost(reply[-1]) > left:
            raise CapReserved("Calls in flight hold the rest of this month's spending cap.")
        row = reservation_of(owner_id, subject_id, model, prompt, seconds)
        row.output_tokens, row.dollars = reply[affordable - 1], cost(reply[affordable - 1])
        row.save(force_insert=True)
        return row


def reservation_of(owner_id: UUID, subject_id: UUID, model: ModelSpec, prompt: int, seconds: float) -> Reservation:
    """Unsaved. As it is, it holds none of a cap, and only has the call counted if its process dies."""
    return Reservation(
        owner_id=owner_id,
        subject_id=subject_id,
        model=model.id,
        month=this_month(),
        input_tokens=prompt,
        input_cost=model.cost(Usage(prompt, 0)) or 0,
        output_tokens=0,
        dollars=0,
        until=Now() + timedelta(seconds=seconds),
    )


def renew(reservation_ids: Collection[UUID]) -> None:
    """As with leases, those that are a third spent."""
    lease = timedelta(seconds=settings.LEASE_SECONDS)
    ageing = Reservation.objects.filter(id__in=reservation_ids, until__lt=Now() + lease * 2 / 3)
    if ageing.exists():
        with transaction.atomic():
            free = list(ageing.select_for_update(skip_locked=True).values_list("id", flat=True))
            Reservation.objects.filter(id__in=free).update(until=Now() + lease)


def release(reservation: Reservation) -> bool:
    """In the transaction that counts what its call did cost. False if that has been done before."""
    row = Reservation.objects.select_for_update().filter(id=reservation.id).first()
    if row is None:
        return False
    if row.until is None:
        # Its process was only held up, and knows better than the estimate that was counted.
        add_usage(_prompt_of(row), times=-1)
    row.delete()
    return True


@transaction.atomic
def settle(
    owner_id: UUID, subject_id: UUID, model: ModelSpec, usage: Usage | None, reservation: Reservation | None
) -> None:
    """End a call that no step's commit counts. `usage` is None if it cost nothing."""
    if reservation and not release(reservation):
        return
    if usage and get_user_model().objects.filter(pk=owner_id).exists():
        add_usage(counting(owner_id, subject_id, model.id, usage, model.cost(usage)))


def count_lost_calls() -> bool:
    """A chore. A call whose process died is counted as its prompt, and the rest of what it held is free again."""
    lapsed = Reservation.objects.filter(until__lt=Now())
    if not lapsed.exists():
        return False
    with transaction.atomic():
        if not (row := lapsed.select_for_update(skip_locked=True).first()):
            return False
        if StepExecutionLog.objects.filter(id=row.id).exists():
            row.delete()  # It reserved nothing, so its step's commit counted it and left it here.
        else:
            add_usage(_prompt_of(row))
            Reservation.objects.filter(id=row.id).update(until=None)
    # Such a row waits for a process that was only held up, and none is for a month.
    Reservation.objects.filter(until=None, month__lt=this_month() - timedelta(days=31)).delete()
    return True


def _prompt_of(row: Reservation) -> dict[str, Any]:
    counted = counting(row.owner_id, row.subject_id, row.model, Usage(row.input_tokens, 0), row.input_cost)
    return counted | {"month": row.month}
