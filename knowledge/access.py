from django.db.models import Count, QuerySet, Sum

from knowledge.models import Batch, Source
from knowledge.search.readiness import with_indexed
from web.access import Access
from web.models import User

BATCHES = Access(Batch, shared_as="batch")
# Its text is loaded only if it is read.
SOURCES = Access(Source, parent=("batch", BATCHES), load=lambda sources: sources.defer("text"))


def batches_of(user: User) -> QuerySet[Batch]:
    """For lists: each batch with its `source_count`, `characters` and `indexed`."""
    totals = {"source_count": Count("sources"), "characters": Sum("sources__characters", default=0)}
    return with_indexed(BATCHES.visible_to(user).annotate(**totals))


def listed_sources(batch: Batch) -> QuerySet[Source]:
    return batch.sources.defer("text", "sections").select_related("added_by")
