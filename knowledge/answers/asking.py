"""Starts the answer to a question about a batch."""

from collections.abc import Collection
from uuid import UUID

from engine.actions import new_run
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.models import ENDED
from engine.offered_models import find_model
from knowledge.access import BATCHES
from knowledge.actions import lock_batch
from knowledge.models import Answer, Batch
from web.access import RUNS, Verb
from web.models import User


def ask_batch(
    *,
    batch: Batch,
    user: User,
    question: str,
    source_ids: Collection[UUID | str] | None = None,
    after: Answer | None = None,
    verify: bool | None = None,
    model: str | None = None,
    budget: Budget | None = None,
) -> Answer:
    """The answer is the asker's own run. One that goes on `after` another keeps its sources, check and model."""
    BATCHES.find(user, batch.id, Verb.VIEW)
    if after:
        RUNS.find(user, after.run_id, Verb.VIEW)
        if after.batch_id != batch.id:
            raise BadInput("That answer is not from this batch.", field="after")
        if after.run.status not in ENDED:
            raise Conflict("The earlier question is not answered yet. Wait for it, or cancel it.")
        verify = after.verify if verify is None else verify
        model = model or (after.run.model if find_model(after.run.model) else None)
    with new_run(user=user, kind=Answer.KIND, title=question, model=model, budget=budget) as run:
        versions = lock_batch(batch.id).versions.all()
        if source_ids and versions.filter(id__in=source_ids).count() < len(set(source_ids)):
            raise BadInput("One of these is not a source of this batch.", field="source_ids")
        chosen = source_ids or (after and after.source_ids)
        sources = (versions.filter(id__in=chosen).all_versions() if chosen else versions).current()
        if not sources.exists():
            cause = "The chosen sources were deleted." if chosen else "This batch has no sources. Add some first."
            raise BadInput(cause, field="source_ids" if chosen else "batch_id")
        ids = [str(pk) for pk in sources.order_by("id").values_list("id", flat=True)] if chosen else None
        return Answer.objects.create(
            run=run, asked_by=user, question=question, batch=batch, source_ids=ids, after=after, verify=bool(verify)
        )
