"""The entries of `Plan.memory`."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict
from uuid import UUID

from django.db.models import QuerySet

from planning.access import PLANS, notes_of
from planning.models import Note, Plan
from web.prompts import sees_prompts


class Memory(TypedDict):
    type: Literal["note", "lesson", "plan"]
    id: str
    title: str
    selected: bool
    use: NotRequired[Literal["whole", "shortened", "left_out"]]


def entry_of(row: Note | Plan, *, selected: bool) -> Memory:
    if isinstance(row, Plan):
        return Memory(type="plan", id=str(row.pk), title=row.run.title, selected=selected)
    learned = row.origin == Note.Origin.LEARNED
    return Memory(type="lesson" if learned else "note", id=str(row.pk), title=str(row), selected=selected)


def notes_in(owner_id: UUID, entries: Sequence[Memory]) -> QuerySet[Note]:
    return notes_of(owner_id).filter(pk__in=[entry["id"] for entry in entries if entry["type"] != "plan"])


def plans_in(owner_id: UUID, entries: Sequence[Memory]) -> QuerySet[Plan]:
    return PLANS.owned_by(owner_id).filter(pk__in=[entry["id"] for entry in entries if entry["type"] == "plan"])


def memory_for(user_id: UUID | None, plan: Plan) -> list[Memory]:
    return plan.memory if plan.memory and sees_prompts(user_id, plan.run) else []


def listed(user_id: UUID | None, plan: Plan) -> list[dict[str, Any]]:
    """The entries that the user may know of, each saying whether it has been `deleted`."""
    entries = memory_for(user_id, plan)
    rows = notes_in(plan.run.owner_id, entries), plans_in(plan.run.owner_id, entries)
    present = {str(pk) for some in rows for pk in some.values_list("pk", flat=True)}
    return [{**entry, "deleted": entry["id"] not in present} for entry in entries]
