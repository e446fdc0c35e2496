"""How a parent learns of its children: their usage, and where they stand.

A child's commit only counts up its own `news`, since a parent's lock is never taken under its child's. The parent
takes the news in just after that commit, or else at the next sweep.
"""

import logging
from functools import partial
from typing import Any
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import transaction

from engine.events import ChildChanged, Observer, emit, observers
from engine.models import BUSY, HAS_NEWS, Run, Status
from engine.store.commit import write_run
from engine.store.states import On, move
from engine.workflow import WORKFLOWS, follow_up_kinds

USAGE = ("calls", "input_tokens", "output_tokens", "cached_tokens", "priced_cost")
SWEPT_AT_ONCE = 50

logger = logging.getLogger(__name__)


def untold(child: Run) -> dict[str, float]:
    """The usage that its parent's does not yet include."""
    return {name: getattr(child, name) - child.told.get(name, 0) for name in USAGE}


def take_news(parent: Run) -> bool:
    """Under the parent's lock. Says whether a child that it waits for has stopped, or set out again."""
    stirred = moved_aside = False
    for child in parent.children.filter(HAS_NEWS):
        if any((usage := untold(child)).values()):
            for name, amount in usage.items():
                setattr(parent, name, getattr(parent, name) + amount)
            parent.usage_estimated |= child.usage_estimated
            parent.cost_known &= child.cost_known
            parent.note_news()
        # Whether a busy child is queued or running is its own affair.
        status = Status.RUNNING.value if child.status in BUSY else child.status
        if status != child.told.get("status"):
            if not child.awaited and status == Status.COMPLETED:
                WORKFLOWS[child.kind].announce(child, parent)
            emit(parent, ChildChanged(child.id, child.kind, status))
            moved_aside |= parent.answering or not child.awaited
        stirred |= child.awaited and (status != Status.RUNNING or status != child.told.get("status"))
        told = {name: getattr(child, name) for name in USAGE} | {"status": status}
        Run.objects.filter(id=child.id).update(told=told, news_told=child.news)
    if moved_aside:
        follow_ups = parent.children.filter(kind__in=follow_up_kinds())
        parent.answering = follow_ups.filter(told__status=Status.RUNNING.value).exists()
    return stirred


@transaction.atomic
def tell(parent_id: UUID) -> None:
    for parent in Run.objects.select_for_update(no_key=True).filter(id=parent_id):
        parent.commands += 1
        if take_news(parent) and (parent.status in BUSY or (parent.status == Status.WAITING and parent.parked)):
            move(parent, On.HEAR)
        write_run(parent)


def tell_parents() -> bool:
    """A chore, for the news of a process that died just after its commit."""
    # In the index's order. Without, PostgreSQL reads every run until it has analysed the table.
    with_news = Run.objects.filter(HAS_NEWS).order_by("parent_id")
    parents = list(with_news.values_list("parent_id", flat=True)[:SWEPT_AT_ONCE])
    for parent_id in set(parents):
        tell(parent_id)
    return len(parents) == SWEPT_AT_ONCE


def _tell_or_leave(parent_id: UUID) -> None:
    try:
        tell(parent_id)
    except DatabaseError as error:
        logger.info("A child's news is left to the sweep: %s", error)


def _after_commit(run: Run, events: list[dict[str, Any]]) -> None:
    assert run.parent_id
    run.has_fresh_news = False
    transaction.on_commit(partial(_tell_or_leave, run.parent_id))


observers.append(Observer(lambda run, events: run.has_fresh_news, _after_commit))
