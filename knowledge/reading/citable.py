"""A source may be deleted, or taken out of a job, while a call that was shown it is in flight."""

from collections.abc import Mapping

from django.db.models import QuerySet

from knowledge.citations import Cited, Quote
from knowledge.models import Source


def citable(quotes: Mapping[int, Quote], sources: QuerySet[Source] | None = None) -> dict[int, Quote]:
    """Those whose source is still among these, or still exists. The run's lock keeps it so."""
    among = Source.objects.all() if sources is None else sources
    found = among.filter(id__in=Cited("", quotes).source_ids)
    kept = set(map(str, found.values_list("id", flat=True)))
    return {number: quote for number, quote in quotes.items() if kept.issuperset(quote.source_ids)}
