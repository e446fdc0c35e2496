"""Which of a user's notes and earlier plans a plan draws on.

The list is fixed when the plan starts. The text is read again for each prompt, so a correction takes effect at the next
step, and what is deleted is no longer sent.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Literal, NotRequired, TypedDict
from uuid import UUID

from django.db.models import QuerySet

from engine.errors import BadInput
from engine.models import Status
from engine.text.search import Index
from engine.text.tidy import one_line
from planning.access import notes_of
from planning.models import Note, Plan
from planning.texts import share

# How many of each kind a search takes. Kept apart, so that routine lessons never crowd out a correction.
MOST_FOUND = {"correction": 4, "written": 6, "routine": 1, "plan": 2}
SEARCHED_GOAL = 4000  # Characters.

# Nearly every goal and lesson has these words, so they do not make two of them related.
_GENERIC = re.compile(
    r"\b(?:plans?|planning|planned|create|make|write|draft|develop|help|need|want|goal|new)\b"
    r"|计划|計劃|計画|规划|規劃|方案|制定|制订|帮我|幫我|一个|一個|一份|我们|我們",
    re.IGNORECASE,
)

Use = Literal["whole", "shortened", "left_out"]


class Memory(TypedDict):
    """One entry of `Plan.memory`."""

    type: Literal["note", "lesson", "plan"]
    id: str
    title: str
    selected: bool
    use: NotRequired[Use]


@dataclass(frozen=True)
class Recalled:
    """Memory, fitted to a budget."""

    excerpts: list[str]
    entries: list[Memory]

    @property
    def omitted(self) -> list[str]:
        words = {"shortened": "the end of", "left_out": "all of"}
        return [
            f'{words[entry["use"]]} the {entry["type"]} "{entry["title"]}"'
            for entry in self.entries
            if entry.get("use") in words
        ]


def choose_memory(
    *,
    user: Any,
    goal: str,
    selected_notes: Sequence[UUID] | None = None,
    selected_plans: Sequence[UUID] | None = None,
    search_memory: bool = True,
) -> list[Memory]:
    """What the user selected, or else what a search finds. Call it outside a transaction: searching takes a while."""
    if selected_notes or selected_plans:
        return _selected(user.pk, selected_notes or [], selected_plans or [])
    return _search(user.pk, goal) if search_memory else []


def _plans(owner_id: UUID) -> QuerySet[Plan]:
    return Plan.objects.filter(run__owner_id=owner_id).select_related("run")


def _entry(row: Note | Plan, *, selected: bool) -> Memory:
    if isinstance(row, Plan):
        return Memory(type="plan", id=str(row.pk), title=row.run.title, selected=selected)
    learned = row.origin == Note.Origin.LEARNED
    return Memory(type="lesson" if learned else "note", id=str(row.pk), title=str(row), selected=selected)


def _selected(owner_id: UUID, note_ids: Sequence[UUID], plan_ids: Sequence[UUID]) -> list[Memory]:
    notes, plans = notes_of(owner_id).in_bulk(note_ids), _plans(owner_id).in_bulk(plan_ids)
    for note_id in note_ids:
        if note_id not in notes:
            raise BadInput(f"selected_notes: You have no note {note_id}.", field="selected_notes")
    for plan_id in plan_ids:
        if plan_id not in plans:
            raise BadInput(f"selected_plans: You have no plan {plan_id}.", field="selected_plans")
        if plans[plan_id].current_id is None:
            raise BadInput(f"selected_plans: The plan {plan_id} has no text to draw on.", field="selected_plans")
    rows: list[Note | Plan] = [*(notes[pk] for pk in note_ids), *(plans[pk] for pk in plan_ids)]
    return [_entry(row, selected=True) for row in dict.fromkeys(rows)]


def _search(owner_id: UUID, goal: str) -> list[Memory]:
    # Newest first, which breaks ties. A rejected plan is no example to follow, so only its lesson is found.
    rows: list[Note | Plan] = [
        *notes_of(owner_id).order_by("-id"),
        *_plans(owner_id).filter(run__status=Status.COMPLETED).order_by("-pk"),
    ]
    # A title is searched on its own, or a lesson would rank lower the more the person had to say.
    texts = [(row, text) for row in rows for text in _searched(row)]
    hits = Index([text for _, text in texts]).search(_GENERIC.sub(" ", goal[:SEARCHED_GOAL]), len(texts))
    found: dict[str, list[Memory]] = {kind: [] for kind in MOST_FOUND}
    for row in dict.fromkeys(texts[position][0] for position, _ in hits):
        kind = _kind(row)
        if len(found[kind]) < MOST_FOUND[kind]:
            found[kind].append(_entry(row, selected=False))
    # Corrections and notes take turns, so that a small budget holds the best of each.
    turns = chain.from_iterable(zip_longest(found["correction"], found["written"]))
    return [entry for entry in turns if entry] + found["plan"] + found["routine"]


def _searched(row: Note | Plan) -> list[str]:
    return [row.goal[:SEARCHED_GOAL]] if isinstance(row, Plan) else list(filter(None, (row.title, row.content)))


def _kind(row: Note | Plan) -> str:
    if isinstance(row, Plan):
        return "plan"
    if row.origin == Note.Origin.WRITTEN:
        return "written"
    return "routine" if row.routine else "correction"


def _ids(entries: Sequence[Memory], *, plans: bool) -> list[UUID]:
    return [UUID(entry["id"]) for entry in entries if (entry["type"] == "plan") == plans]


def recall(owner_id: UUID, entries: Sequence[Memory], budget: int) -> Recalled:
    """The entries' text as it is now, within so many tokens. Those that were deleted are skipped."""
    texts = {str(note.pk): _note_text(note) for note in notes_of(owner_id).filter(pk__in=_ids(entries, plans=False))}
    for plan in _plans(owner_id).filter(pk__in=_ids(entries, plans=True)).select_related("current"):
        texts[str(plan.pk)] = f'Earlier plan ({plan.run.status}) for "{one_line(plan.goal, 200)}":\n{plan.content}'
    present = [entry for entry in entries if entry["id"] in texts]
    excerpts = share([texts[entry["id"]] for entry in present], budget)
    used = [entry.copy() for entry in present]
    for entry, excerpt in zip(used, excerpts, strict=True):
        entry["use"] = "whole" if excerpt == texts[entry["id"]] else "shortened" if excerpt else "left_out"
    return Recalled(list(filter(None, excerpts)), used)


def _note_text(note: Note) -> str:
    if note.origin == Note.Origin.LEARNED:
        # Its title repeats the goal, which the lesson ends with.
        return f"Lesson from an earlier plan: {note.content}"
    return f"Note{f' ({note.title})' if note.title else ''}: {note.content}"


def listed(plan: Plan) -> list[dict[str, Any]]:
    """The plan's entries, each saying whether it has been `deleted`."""
    owner_id, entries = plan.run.owner_id, plan.memory
    notes = notes_of(owner_id).filter(pk__in=_ids(entries, plans=False)).values_list("pk", flat=True)
    plans = _plans(owner_id).filter(pk__in=_ids(entries, plans=True)).values_list("pk", flat=True)
    present = {str(pk) for pk in (*notes, *plans)}
    return [entry | {"deleted": entry["id"] not in present} for entry in entries]
