"""What a schedule can start. An app whose runs can be refreshed says how in its `scheduled.py`."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.actions import control_run, new_run
from engine.models import Run, Status
from engine.workflow import WORKFLOWS
from web.models import Schedule, User

FLOW = "flow"  # As a kind of run, and as a kind of share.


@dataclass(frozen=True)
class Refresh:
    """What is to be taken in. `apply` runs in a transaction, and says what changed, or gives "" if nothing did."""

    apply: Callable[[], str]
    problems: list[str]  # Pages that could not be fetched.


def failure_of(run: Run) -> str:
    return (run.error or "Its run failed.") if run.status == Status.FAILED else ""


def retry(run: Run, user: User) -> None:
    control_run(run=run, user=user, action="retry")


@dataclass(frozen=True)
class Refresher:
    prepare: Callable[[Run, User], Refresh]  # Slow, outside any transaction, and safe to repeat.
    check: Callable[[Run], None] = lambda run: None  # Raises Refused if this run has nothing to refresh.
    # Once the run has completed, from what `apply` said.
    sum_up: Callable[[Run, str], str] = lambda run, changed: changed
    failure: Callable[[Run], str] = failure_of  # Of a run that has ended: why its work is undone, or "".
    retry: Callable[[Run, User], object] = retry


REFRESHERS: dict[str, Refresher] = {}  # By the kind of run.


def can_refresh(run: Run) -> bool:
    return run.kind in REFRESHERS and not run.parent_id


def play(schedule: Schedule) -> Run:
    """Starts a session of its flow, in the way that another run would."""
    inputs = {
        "flow_id": str(schedule.flow_id),
        "topic": schedule.topic,
        "batch_id": str(schedule.batch_id) if schedule.batch_id else None,
    }
    with new_run(
        user=schedule.owner, kind=FLOW, title=schedule.topic, model=schedule.model or None, budget=schedule.budget
    ) as run:
        WORKFLOWS[FLOW].start(run, inputs)
    return run
