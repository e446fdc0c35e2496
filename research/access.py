from typing import Any
from uuid import UUID

from django.db.models import Count, QuerySet, Sum
from django.shortcuts import get_object_or_404

from research.models import Batch, ResearchSession, Source


def batches_of(user: Any) -> QuerySet[Batch]:
    """For lists: each batch with its `source_count` and `characters`."""
    totals = {"source_count": Count("sources"), "characters": Sum("sources__characters", default=0)}
    return Batch.objects.filter(owner=user).annotate(**totals)


def access_batch(user: Any, batch_id: UUID) -> Batch:
    return get_object_or_404(Batch, id=batch_id, owner=user)


def access_source(user: Any, source_id: UUID) -> Source:
    """Its text is loaded only if it is read."""
    return get_object_or_404(Source.objects.defer("text"), id=source_id, batch__owner=user)


def access_research(user: Any, session_id: UUID) -> ResearchSession:
    return get_object_or_404(ResearchSession.objects.select_related("run"), run_id=session_id, run__owner=user)
