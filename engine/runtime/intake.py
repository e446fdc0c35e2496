"""Claims the runs that are due, a batch at a time. Each process skips the rows that another has locked."""

import logging
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from uuid import UUID

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Case, Q, When
from django.db.models.functions import Now

from engine.models import BUSY, Run, Status
from engine.runtime.leases import Lease, extend_leases
from engine.store.clock import clock

# Small enough that a burst is spread over the workers, and that the steps in flight never wait long for a writer.
BATCH = 25
# A full process still drives this many runs for each owner, so one person's backlog never holds up another.
OWNERS_SHARE = 2

logger = logging.getLogger(__name__)


@dataclass
class Intake:
    leases: list[Lease] = field(default_factory=list)
    driven: list[UUID] = field(default_factory=list)  # Due, though a driver of this process has yet to let go.
    more: bool = False


def due() -> Q:
    """Runs that need a driver, by the database's clock."""
    awake = Q(wake_at=None) | Q(wake_at__lte=Now())
    unheld = Q(status=Status.QUEUED) | Q(parked=True)
    # With the status only inside the alternatives, SQLite reads every run.
    return Q(status__in=BUSY) & ((unheld & awake) | (~unheld & Q(lease_until__lt=Now())))


def take_due(room: int, driven: Collection[UUID], owners: Counter[UUID]) -> Intake:
    """The longest waiting, after those of owners below their share. `owners` counts the runs that are `driven`."""
    try:
        return _take(room, driven, owners.copy(), apart=False)
    except (InterfaceError, OperationalError):
        raise
    except Exception:
        # One run that cannot be claimed must not keep the rest waiting.
        return _take(room, driven, owners.copy(), apart=True)


@transaction.atomic
def _take(room: int, driven: Collection[UUID], owners: Counter[UUID], *, apart: bool) -> Intake:
    # Whoever holds a run's lock either drives the run or wakes it afterwards.
    free = Run.objects.select_for_update(no_key=True, skip_locked=True).filter(due()).annotate(now=Now())
    served = [owner_id for owner_id, count in owners.items() if count >= OWNERS_SHARE]
    if served and room > 0:
        waiting = free.order_by(Case(When(owner_id__in=served, then=1), default=0), "status_at")
    else:
        waiting = free.exclude(owner_id__in=served).order_by("status_at")
    set_clock = clock.setting()
    # One more than is taken tells whether another claim would be in vain.
    runs = list(waiting[: BATCH + 1])
    intake = Intake(more=len(runs) > BATCH)
    if runs:
        set_clock(runs[0].now)
    chosen: list[Run] = []
    for run in runs[:BATCH]:
        if run.id in driven:
            intake.driven.append(run.id)
        elif len(chosen) >= room and owners[run.owner_id] >= OWNERS_SHARE:
            intake.more = True
        else:
            chosen.append(run)
            owners[run.owner_id] += 1
    intake.leases = [lease for run in chosen for lease in _take_apart(run)] if apart else Lease.take(chosen)
    extend_leases([lease.run.id for lease in intake.leases])
    logger.debug("Claimed %d runs.", len(intake.leases))
    return intake


def _take_apart(run: Run) -> list[Lease]:
    try:
        with transaction.atomic():
            return Lease.take([run])
    except (InterfaceError, OperationalError):
        raise
    except Exception:
        logger.exception("Cannot claim the run %s.", run.id)
        return []
