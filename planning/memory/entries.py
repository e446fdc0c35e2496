"""The entries of `Plan.memory`."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict
from uuid import UUID

from django.db.models import QuerySet

from planning.access import PLANS, notes_of
from planning.models import Note, Plan
from web.access import RUNS
from web.prompts import sees_prompts

WITHHELD = (
    "A model can repeat what it reads, so the agents are not shown the owner's notes and earlier plans while this plan "
    "is shared without its prompts and memory. To have them drawn on, the owner can add that to each share."
)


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


def is_withheld(plan: Plan) -> bool:
    """Whether someone who may not see its memory could read what a model writes now, or ask it to recite."""
    return bool(plan.memory) and RUNS.shares_of(plan.pk).filter(prompts=False).exists()


def listed(user_id: UUID | None, plan: Plan) -> list[dict[str, Any]]:
    """The entries that the user may know of, each saying whether it has been `deleted`."""
    entries = plan.memory if plan.memory and sees_prompts(user_id, plan.run) else []
    rows = notes_in(plan.run.owner_id, entries), plans_in(plan.run.owner_id, entries)
    present = {str(pk) for some in rows for pk in some.values_list("pk", flat=True)}
    return [{**entry, "deleted": entry["id"] not in present} for entry in entries]
