"""Records what became of an attempt. Runs inside the commit, under the run's lock."""

import random
from datetime import timedelta

from django.conf import settings
from django.db import Error as DatabaseError
from django.utils import timezone

from engine.budget import charge
from engine.events import RetryScheduled, StepCompleted, StepFailed, StepSuperseded, Warned, emit
from engine.llm.errors import FitSmaller, ModelError, NeedsRepair, RateLimited, TryAgain
from engine.models import Outcome, PendingStep, Run, StepKind
from engine.runtime.attempts import Attempt
from engine.store.clock import clock
from engine.store.commit import append_log
from engine.store.stored_prompts import store_calls, store_prompt
from engine.text.clean import clean
from engine.workflow import Step

MAX_TRIES = 6
MAX_TRIES_WHEN_TOLD_TO_WAIT = 20
MAX_REPAIRS = 3
LONGEST_WAIT = 7 * 24 * 3600


def describe(error: Exception) -> str:
    if isinstance(error, NeedsRepair):
        return clean(error.cause)
    if isinstance(error, ModelError):
        return clean(str(error))
    where = "Database error" if isinstance(error, DatabaseError) else "Internal error"
    return clean(f"{where} ({type(error).__name__}): {error}")[:2000]


def record(
    run: Run, attempt: Attempt, step: Step | None, pending: dict[str, PendingStep], blobs: dict[str, int]
) -> None:
    """`step` is the attempt's step as the workflow lists it now, or None if it no longer does."""
    log, reply, error = attempt.clean_log(), attempt.reply, attempt.error
    _fill_log(run, attempt, blobs)
    for warning in reply.warnings if reply else ():
        emit(run, Warned(warning))

    if step is None or attempt.aborted or attempt.cut_by_cap:
        log.outcome = Outcome.SUPERSEDED
        emit(run, StepSuperseded(log.step_id, log.key))
    else:
        position = len(run.outbox)
        if error is None and (repair := step.save(attempt.result)):
            error = NeedsRepair(repair.problem, repair.cause)
        if error is None:
            log.outcome = Outcome.SUCCEEDED
            run.outbox.insert(position, StepCompleted(log))
            if reply and not attempt.only_judges:
                run.heard = max(run.heard, attempt.said)
            # A person's single step takes in the searches and tool calls that lead up to its message.
            if log.kind == StepKind.MESSAGE and run.allowance:
                run.allowance -= 1
            if earlier := pending.pop(step.key, None):
                earlier.delete()
        else:
            log.outcome = Outcome.INVALID if isinstance(error, NeedsRepair) else Outcome.FAILED
            log.error = describe(error)
            row = pending.setdefault(step.key, PendingStep(run=run, key=step.key, step_id=log.step_id))
            _schedule(run, attempt, step, row, error)
    run.crashes = 0
    append_log(run, log)


def _fill_log(run: Run, attempt: Attempt, blobs: dict[str, int]) -> None:
    log = attempt.log
    log.created_at = timezone.now()
    if attempt.reply:
        log.output, log.reasoning, log.cut = attempt.reply.text, attempt.reply.reasoning, attempt.reply.cut
        if attempt.reply.tool_calls:
            log.kind, log.data = StepKind.TOOL_REQUEST, store_calls(attempt.reply)
    if not (attempt.sent and attempt.model and attempt.prompt):
        return
    log.model, log.omitted = attempt.model.id, attempt.prompt.omitted
    log.prompt = store_prompt(run, attempt.prompt, blobs)
    if usage := attempt.usage:
        log.input_tokens, log.output_tokens = usage.input_tokens, usage.output_tokens
        log.cached_tokens = usage.cache_read_tokens
        log.usage_estimated, log.cost = usage.estimated, attempt.model.cost(usage)
        charge(run, usage, log.cost, log.model)


def _schedule(run: Run, attempt: Attempt, step: Step, row: PendingStep, error: Exception) -> None:
    """Set the step's next try, or give it up."""
    row.last_error = cause = attempt.log.error
    delay: float | None = None
    if isinstance(error, NeedsRepair):
        row.bad_reply, row.problem = attempt.log.output, clean(str(error))
        if row.repairs < MAX_REPAIRS:
            row.repairs, delay = row.repairs + 1, 0
        else:
            row.last_error = f"The model's reply was still unusable after {MAX_REPAIRS} repairs. {cause}"
    elif attempt.model and (attempt.run.model, attempt.run.replaced_models) != (run.model, run.replaced_models):
        delay = 0  # A model was replaced during the call, and its fault says nothing about the new one.
    else:
        row.attempts += 1
        # A wait that the server asked for is no fault, and uses up none of the tries for those.
        faults = row.attempts - row.waits
        if isinstance(error, FitSmaller) and faults < MAX_TRIES:
            row.room, delay = _smaller_room(attempt, error.context), 0
        elif isinstance(error, TryAgain) and (error.after is not None or isinstance(error, RateLimited)):
            row.waits += 1
            wait = _backoff(min(row.waits, MAX_TRIES)) if error.after is None else error.after
            delay = min(wait, LONGEST_WAIT) if row.waits < MAX_TRIES_WHEN_TOLD_TO_WAIT else None
        elif isinstance(error, TryAgain | DatabaseError) and faults < MAX_TRIES:
            delay = _backoff(faults)

    row.next_try_at = None if delay is None else clock.now() + timedelta(seconds=delay)
    row.save()
    if delay is not None:
        emit(run, RetryScheduled(row.step_id, row.key, row.attempts + row.repairs, round(delay, 3), cause))
        return
    emit(run, StepFailed(row.step_id, row.key, row.last_error))
    if step.failed:
        step.failed(row.last_error)


def _backoff(tries: int) -> float:
    return settings.RETRY_SECONDS * 2 ** (tries - 1) * random.uniform(0.8, 1.2)


def _smaller_room(attempt: Attempt, context: int | None) -> int:
    assert attempt.model and attempt.prompt
    room = int(attempt.prompt.tokens * 0.7)
    if not context:
        return room
    # The output may take half as much again.
    attempt.rooms[attempt.model.id] = share = int(context * 0.6)
    only_output_overflowed = attempt.prompt.tokens <= share and attempt.prompt.tokens + attempt.max_tokens > context
    return share if only_output_overflowed else min(room, share)
