from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404

from planning.models import Note, Plan


def access_plan(user: Any, plan_id: UUID) -> Plan:
    return get_object_or_404(Plan.objects.select_related("run"), run_id=plan_id, run__owner=user)


def access_note(user: Any, note_id: UUID) -> Note:
    return get_object_or_404(Note, id=note_id, owner=user)
