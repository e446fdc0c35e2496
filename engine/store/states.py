"""The state machine of a run. `move` is the only writer of `status`."""

from datetime import datetime, timedelta
from enum import Enum

from engine.errors import Conflict
from engine.events import StatusChanged, emit
from engine.models import BUSY, Run, Status
from engine.store.clock import clock
from engine.store.wake import wake


class On(Enum):
    """What happens to a run. The value finishes "A paused run cannot be …"."""

    CLAIM = "claimed"
    RELEASE = "released"
    ASK = "held at a gate"
    COMPLETE = "completed"
    REJECT = "rejected"
    HALT = "halted"
    FAIL = "failed"
    PARK = "left to its children"
    HEAR = "told of its children"
    PAUSE = "paused"
    RESUME = "resumed"
    STEP = "stepped"
    ANSWER = "decided"
    EDIT = "edited"
    RETRY = "retried"
    CANCEL = "cancelled"


QUEUED, RUNNING, WAITING, PAUSED = Status.QUEUED, Status.RUNNING, Status.WAITING, Status.PAUSED
COMPLETED, REJECTED, CANCELLED, FAILED = Status.COMPLETED, Status.REJECTED, Status.CANCELLED, Status.FAILED

# A parked run is looked at after so long even if no child has stirred.
LONGEST_PARKED = timedelta(hours=1)

TRANSITIONS: dict[On, dict[str, Status]] = {
    # By the driver.
    On.CLAIM: {QUEUED: RUNNING},
    On.RELEASE: {RUNNING: QUEUED},
    On.ASK: {RUNNING: WAITING},
    On.COMPLETE: {RUNNING: COMPLETED},
    On.REJECT: {RUNNING: REJECTED},
    On.HALT: {RUNNING: PAUSED},
    On.FAIL: {RUNNING: FAILED},
    On.PARK: {RUNNING: RUNNING},
    # By a child's news.
    On.HEAR: {QUEUED: QUEUED, RUNNING: RUNNING, WAITING: RUNNING},
    # By a person.
    On.PAUSE: {QUEUED: PAUSED, RUNNING: RUNNING, WAITING: WAITING},
    On.RESUME: {PAUSED: QUEUED, RUNNING: RUNNING, WAITING: WAITING},
    On.STEP: {PAUSED: QUEUED},
    On.ANSWER: {WAITING: QUEUED},
    On.EDIT: {RUNNING: RUNNING, PAUSED: PAUSED}
    | dict.fromkeys((QUEUED, WAITING, FAILED, CANCELLED, COMPLETED, REJECTED), QUEUED),
    On.RETRY: {FAILED: QUEUED, CANCELLED: QUEUED},
    On.CANCEL: dict.fromkeys((QUEUED, RUNNING, WAITING, PAUSED), CANCELLED),
}


def allows(run: Run, on: On) -> bool:
    return run.status in TRANSITIONS[on]


def move(run: Run, on: On, *, pause_reason: str = "", error: str = "", wake_at: datetime | None = None) -> None:
    """Apply one row of the table to a locked run, and wake it if there is work."""
    if not allows(run, on):
        raise Conflict(f"This run is {run.status}, so it cannot be {on.value}.")
    status = TRANSITIONS[on][run.status]
    run.wake_at = wake_at
    if status != run.status:
        _enter(run, status, pause_reason if status == PAUSED else "", error)
    if on is On.PARK and wake_at is None:
        run.wake_at = clock.now() + LONGEST_PARKED
    elif status == QUEUED or (on is not On.CLAIM and status == RUNNING):
        wake(run)


def begin(run: Run, status: Status, *, pause_reason: str = "") -> None:
    """Give a new run its first status."""
    _enter(run, status, pause_reason, "")
    if status == QUEUED:
        wake(run)


def _enter(run: Run, status: Status, pause_reason: str, error: str) -> None:
    if not (run.status in BUSY and status in BUSY):
        run.note_news()
    run.status, run.pause_reason, run.error, run.status_at = status, pause_reason, error, clock.now()
    emit(run, StatusChanged(status=str(status), pause_reason=str(pause_reason) or None, error=error or None))
