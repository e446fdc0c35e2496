"""A source may be deleted, or taken out of a job, while a call that was shown it is in flight."""

from collections.abc import Mapping

from django.db.models import QuerySet

from knowledge.citations import Quote
from knowledge.models import Source


def citable(quotes: Mapping[int, Quote], sources: QuerySet[Source] | None = None) -> dict[int, Quote]:
    """Those whose source is still among these, or still exists. The run's lock keeps it so."""
    among = Source.objects.all() if sources is None else sources
    found = among.filter(id__in={quote.source_id for quote in quotes.values()})
    kept = set(map(str, found.values_list("id", flat=True)))
    return {number: quote for number, quote in quotes.items() if quote.source_id in kept}
