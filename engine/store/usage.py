"""Each user's usage by month."""

from datetime import date
from typing import Any
from uuid import UUID

from django.db.models import F, Sum
from django.utils import timezone

from engine.llm.types import Usage
from engine.models import MonthlyUsage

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


def summed(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those of one run, with one row for each model and month: PostgreSQL lets a statement update a row only once."""
    totals: dict[tuple[str, date], dict[str, Any]] = {}
    for row in rows:
        total = totals.get(key := (row["model"], row["month"]))
        totals[key] = row | {name: total[name] + row[name] for name in _SUMS} if total else row
    return list(totals.values())


def add_usage(row: dict[str, Any], *, times: int = 1) -> None:
    """Inside a transaction: add a row from `counting` that no run's commit carries."""
    key = {name: value for name, value in row.items() if name not in _SUMS}
    MonthlyUsage.objects.get_or_create(**key)
    MonthlyUsage.objects.filter(**key).update(**{name: F(name) + row[name] * times for name in _SUMS})


def spent_this_month(owner_id: UUID) -> float:
    rows = MonthlyUsage.objects.filter(owner_id=owner_id, month=this_month())
    return rows.aggregate(spent=Sum("cost", default=0))["spent"]
