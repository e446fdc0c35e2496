"""Which notes and earlier plans a new plan draws on."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from uuid import UUID

from engine.errors import BadInput
from knowledge.search.own import matching_texts
from planning.access import PLANS, notes_of
from planning.memory.entries import Memory, entry_of
from planning.memory.indexing import SEARCHED_GOAL, index_goals, index_notes
from planning.models import Note, Plan, Stage
from web.models import User

# How many of each kind a search takes. Kept apart, so that routine lessons never crowd out a correction.
MOST_FOUND = {"correction": 4, "written": 6, "routine": 1, "plan": 2}

# Nearly every goal and lesson has these words, so they do not make two of them related.
_GENERIC = re.compile(
    r"\b(?:plans?|planning|planned|create|make|write|draft|develop|help|need|want|goal|new)\b"
    r"|计划|計劃|計画|规划|規劃|方案|制定|制订|帮我|幫我|一个|一個|一份|我们|我們",
    re.IGNORECASE,
)


def choose_memory(
    *,
    user: User,
    goal: str,
    selected_notes: Sequence[UUID] | None = None,
    selected_plans: Sequence[UUID] | None = None,
    search_memory: bool = True,
) -> list[Memory]:
    """What the user selected, or else what a search finds. Call it outside a transaction: indexing takes a while."""
    if selected_notes or selected_plans:
        index_notes(user.pk, selected_notes or [])
        return _selected(user, selected_notes or [], selected_plans or [])
    return _search(user, goal) if search_memory else []


def _rows(user: User, note_ids: Sequence[UUID], plan_ids: Sequence[UUID]) -> tuple[dict[UUID, Note], dict[UUID, Plan]]:
    return notes_of(user).in_bulk(note_ids), PLANS.owned_by(user).select_related("run").in_bulk(plan_ids)


def _selected(user: User, note_ids: Sequence[UUID], plan_ids: Sequence[UUID]) -> list[Memory]:
    notes, plans = _rows(user, note_ids, plan_ids)
    for note_id in note_ids:
        if note_id not in notes:
            raise BadInput(f"selected_notes: You have no note {note_id}.", field="selected_notes")
    for plan_id in plan_ids:
        if plan_id not in plans:
            raise BadInput(f"selected_plans: You have no plan {plan_id}.", field="selected_plans")
        if plans[plan_id].current_id is None:
            raise BadInput(f"selected_plans: The plan {plan_id} has no text to draw on.", field="selected_plans")
    rows: list[Note | Plan] = [*(notes[pk] for pk in note_ids), *(plans[pk] for pk in plan_ids)]
    return [entry_of(row, selected=True) for row in dict.fromkeys(rows)]


def _search(user: User, goal: str) -> list[Memory]:
    if not (kinds := _kinds(user)):
        return []
    index_notes(user.pk)
    index_goals(user.pk)
    found: dict[str, list[UUID]] = {kind: [] for kind in MOST_FOUND}
    for text_id in matching_texts(user.pk, _GENERIC.sub(" ", goal[:SEARCHED_GOAL])):
        if (kind := kinds.get(text_id)) and len(found[kind]) < MOST_FOUND[kind]:
            found[kind].append(text_id)
    # Corrections and notes take turns, so that a small budget holds the best of each.
    turns = filter(None, chain.from_iterable(zip_longest(found["correction"], found["written"])))
    ids = [*turns, *found["plan"], *found["routine"]]
    notes, plans = _rows(user, ids, found["plan"])
    return [entry_of(row, selected=False) for pk in ids if (row := notes.get(pk) or plans.get(pk))]


def _kinds(user: User) -> dict[UUID, str]:
    # A rejected plan is no example to follow, so only its lesson is found.
    kinds = dict.fromkeys(PLANS.owned_by(user).filter(stage=Stage.ACCEPTED).values_list("pk", flat=True), "plan")
    for pk, origin, routine in notes_of(user).values_list("pk", "origin", "routine"):
        kinds[pk] = "written" if origin == Note.Origin.WRITTEN else "routine" if routine else "correction"
    return kinds
