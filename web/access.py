"""Who may reach a run. Another user's object is not found, so its existence is not revealed."""

from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404

from engine.models import Gate, Run


def runs_of(user: Any) -> QuerySet[Run]:
    """For lists: each run's open gate comes in one more query."""
    gates = Prefetch("gates", Gate.objects.filter(closed_at=None), to_attr="open_gates")
    return Run.objects.filter(owner=user).prefetch_related(gates)


def access_run(user: Any, run_id: UUID | str) -> Run:
    return get_object_or_404(Run, id=run_id, owner=user)


def access_gate(user: Any, gate_id: UUID | str) -> Gate:
    return get_object_or_404(Gate, id=gate_id, run__owner=user)
