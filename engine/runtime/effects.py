"""Sends an Effect at most once: its start is a row, unique by run and key, that is committed before it is sent.

A backup may lack that row. So a decision lets an effect be sent only from the copy of the database that it was made in.
"""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import transaction

from engine.llm.errors import ModelError
from engine.models import Gate, Run, StartedEffect
from engine.runtime import threads
from engine.store.copies import outdate_backups, this_copy
from engine.store.statements import lock
from engine.text.clean import clean
from engine.workflow import Effect, InDoubt

UNANSWERED = InDoubt("It was sent, and the run was stopped or its process died before an answer was stored.")
PERHAPS_SENT = InDoubt("The database may have been restored since this was approved, so it may have been sent.")

logger = logging.getLogger(__name__)


class Overtaken(Exception):
    """A person or another process has taken the run since the step was listed, so it was not sent."""


async def perform_effect(effect: Effect, run: Run, key: str, on_sent: Callable[[], None]) -> Any:
    """What the effect answers, or InDoubt. An error from before it was sent is raised, and may be tried again."""
    if doubt := await threads.write(partial(_doubt, run, key)):
        return doubt
    started = False

    async def sending() -> None:
        nonlocal started
        await threads.write(partial(_start, run, key))
        started = True
        on_sent()

    try:
        return await effect.do(sending)
    except Exception as error:
        if not started:
            raise
        logger.warning("An effect got no answer: %r", error, exc_info=not isinstance(error, ModelError))
        return InDoubt(clean(str(error))[:2000] or type(error).__name__)


@transaction.atomic
def _doubt(run: Run, key: str) -> InDoubt | None:
    if StartedEffect.objects.filter(run_id=run.id, key=key).exists():
        return UNANSWERED
    decided = Gate.objects.filter(run_id=run.id, closed_at__isnull=False, withdrawn=False)
    last = decided.order_by("closed_at").only("decided_in").last()
    return PERHAPS_SENT if last and last.decided_in_id != this_copy().id else None


@transaction.atomic
def _start(run: Run, key: str) -> None:
    if lock(run.id) != (run.epoch, run.commands):
        raise Overtaken
    StartedEffect.objects.create(run_id=run.id, key=key)
    outdate_backups()
