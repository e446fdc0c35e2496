"""Which runs read a batch. Each kind of work that takes one says so from its `workflow.py`."""

from collections.abc import Callable, Collection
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
    # Inside a command: have the run read the second batch in place of the first, which is about to be deleted.
    move: Callable[[Run, Batch, Batch], object] = lambda run, old, new: None
    # Under the run's lock: a replaced version is about to be deleted, and the source's later ones stay.
    hand_on: Callable[[Run, Source], object] = lambda run, old: None
    # Under the run's lock: the ids of versions that it needs without citing them, and which must not be pruned.
    holds: Callable[[Run], Collection[str]] = lambda run: ()


USES: dict[str, Use] = {}


def register_use(kind: str, use: Use) -> None:
    USES[kind] = use


def runs_reading(batch: Batch) -> QuerySet[Run]:
    reading = (Q(id__in=Run.objects.filter(use.reads(batch), kind=kind).values("id")) for kind, use in USES.items())
    return Run.objects.filter(Q(*reading, _connector=Q.OR))


def colleagues_reading(batch: Batch) -> list[str]:
    """The usernames of those, besides its owner, who have a run that reads it."""
    others = runs_reading(batch).exclude(owner=batch.owner_id)
    return sorted(set(others.values_list("owner__username", flat=True)))
