"""Which runs read a batch. Each kind of work that takes one says so from its `workflow.py`."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from engine.models import Run
from knowledge.models import Batch, Source


@dataclass(frozen=True)
class Use:
    noun: str  # For messages: "research".
    reads: Callable[[Batch], Q]  # Selects the runs of this kind that read the batch.
    cites: Callable[[Run, Source], bool]  # Asked under the run's lock.
    remedy: str = ""  # How to free a cited source, if there is a better way than to delete the run.


USES: dict[str, Use] = {}


def register_use(kind: str, use: Use) -> None:
    USES[kind] = use


def runs_reading(batch: Batch) -> QuerySet[Run]:
    reading = (Q(id__in=Run.objects.filter(use.reads(batch), kind=kind).values("id")) for kind, use in USES.items())
    return Run.objects.filter(Q(*reading, _connector=Q.OR))
