"""What a schedule can start. Each app registers its own, in its `scheduled.py`."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.actions import control_run
from engine.models import Run, Status
from web.access import Access
from web.models import Schedule, User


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


@dataclass(frozen=True)
class Player:
    flows: Access  # Of rows that have a `name`.
    play: Callable[[Schedule], Run]


REFRESHERS: dict[str, Refresher] = {}  # By the kind of run.
PLAYERS: dict[str, Player] = {}


def player() -> Player:
    return PLAYERS["flow"]
