from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from planning.models import Note, Plan


def access_plan(user: Any, plan_id: UUID) -> Plan:
    return get_object_or_404(Plan.objects.select_related("run"), run_id=plan_id, run__owner=user)


def notes_of(user: Any, *, origin: str = "", words: Iterable[str] = ()) -> QuerySet[Note]:
    """For lists: those of this origin whose title or content holds each word."""
    notes = Note.objects.filter(owner=user, **({"origin": origin} if origin else {}))
    return notes.filter(*(Q(title__icontains=word) | Q(content__icontains=word) for word in words))


def access_note(user: Any, note_id: UUID) -> Note:
    return get_object_or_404(Note, id=note_id, owner=user)
