"""Each user's usage by month, and what their cap leaves of it."""

from datetime import date
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone

from engine.llm.types import Usage
from engine.models import MonthlyUsage, Run, SpendingCap

_TABLE = MonthlyUsage._meta.db_table
_SUMS = ("calls", "input_tokens", "output_tokens", "cost")
# Ends an INSERT. By hand, as the ORM cannot add to a row in an upsert.
ADDED_UP = "ON CONFLICT (owner_id, month, model, subject_id) DO UPDATE SET " + ", ".join(
    f"{name} = {_TABLE}.{name} + excluded.{name}" for name in _SUMS
)


def this_month() -> date:
    return timezone.now().date().replace(day=1)


def counting(owner_id: UUID, subject_id: UUID, model: str, usage: Usage, cost: float | None) -> dict[str, Any]:
    """The row that counts one call."""
    return {
        "owner_id": owner_id,
        "month": this_month(),
        "model": model,
        "subject_id": subject_id,
        "calls": 1,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost": cost or 0.0,
    }


@transaction.atomic
def record_usage(owner_id: UUID, subject_id: UUID, model: str, usage: Usage, cost: float | None) -> None:
    """Count a call that belongs to no run, in the transaction that stores what it gave."""
    row = counting(owner_id, subject_id, model, usage, cost)
    sums = {name: F(name) + row.pop(name) for name in _SUMS}
    MonthlyUsage.objects.get_or_create(**row)
    MonthlyUsage.objects.filter(**row).update(**sums)


def spent_this_month(owner_id: UUID) -> float:
    rows = MonthlyUsage.objects.filter(owner_id=owner_id, month=this_month())
    return rows.aggregate(spent=Sum("cost", default=0))["spent"]


def caps() -> dict[UUID, float]:
    return dict(SpendingCap.objects.values_list("owner_id", "dollars"))


def left_of_cap(run: Run) -> float | None:
    """Dollars, or None if the run's owner has no cap."""
    cap = run.recently(caps).get(run.owner_id)
    return None if cap is None else max(0, cap - spent_this_month(run.owner_id))
