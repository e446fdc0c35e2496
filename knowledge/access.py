from uuid import UUID

from django.db.models import Count, F, Q, QuerySet, Sum

from knowledge.models import Answer, Batch, Source
from knowledge.search.readiness import with_indexed
from web.access import RUNS, Access, Verb
from web.finding import holds, register_result
from web.models import User

BATCHES = Access(Batch, shared_as="batch")
# Its text is loaded only if it is read.
SOURCES = Access(Source, parent=("batch", BATCHES), load=lambda sources: sources.defer("text"))
ANSWERS = Access(Answer, parent=("run", RUNS), load=lambda answers: answers.select_related("run"))
register_result(Answer.KIND, lambda word: holds("answer__content", word))


def batches_of(user: User) -> QuerySet[Batch]:
    """For lists: each batch with its `source_count`, `characters` and `indexed`."""
    current = Q(versions__replaced_at=None)
    totals = {
        "source_count": Count("versions", filter=current),
        "characters": Sum("versions__characters", filter=current, default=0),
    }
    return with_indexed(BATCHES.visible_to(user).annotate(**totals))


def chosen_batch(user: User, batch_id: str) -> Batch | None:
    """The one that a start form's `?batch=` names."""
    try:
        return BATCHES.find(user, UUID(batch_id), Verb.VIEW)
    except ValueError:
        return None


def listed_sources(batch: Batch) -> QuerySet[Source]:
    sources = batch.sources.defer("text", "sections").select_related("added_by")
    return sources.annotate(sha256=F("original__sha256"))  # type: ignore[no-redef]  # It fills the cached property.
