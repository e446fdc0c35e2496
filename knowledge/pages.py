"""Batches, their sources, and the passage behind a citation."""

from typing import Any
from uuid import UUID

from django.db.models.functions import Substr
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from engine.slow import slow_work
from engine.text.clean import clean
from knowledge import limits
from knowledge.access import BATCHES, SOURCES, batches_of, listed_sources
from knowledge.answers import pages as answers
from knowledge.models import Batch, Source
from knowledge.passages import Section
from knowledge.search.embedding import usage_of
from knowledge.search.readiness import readiness_of
from knowledge.search.stored import search_batch
from knowledge.uses import colleagues_reading, runs_reading
from web.access import RUNS, Verb
from web.api.pagination import searched
from web.shell import PageRequest, number_in, page, paged

# A source can hold millions of characters. A page shows this many, or this many on each side of a quote.
PART_CHARACTERS = 20_000
AROUND_QUOTE = 3_000
FOUND_PASSAGES = 10


def sources_context(request: PageRequest, batch: Batch | None) -> dict[str, Any]:
    """The context of `knowledge/sources.html`."""
    rows = listed_sources(batch).order_by("-id") if batch else Source.objects.none()
    readiness = readiness_of(batch.id) if batch else None
    colleagues = ", ".join(colleagues_reading(batch)) if batch and batch.owner_id == request.user.pk else ""
    context = {"batch": batch, "sources": paged(request, rows), "readiness": readiness, "colleagues": colleagues}
    return context | {"most_bytes": limits.SOURCE_BYTES}


@page
def batches(request: PageRequest) -> HttpResponse:
    rows = batches_of(request.user).prefetch_related("owner").order_by("-id")
    rows = searched(rows, request, "name")
    return render(request, "knowledge/batches.html", {"batches": paged(request, rows)})


@page
def batch_page(request: PageRequest, batch_id: UUID) -> HttpResponse:
    batch = BATCHES.find(request.user, batch_id, Verb.VIEW)
    runs = (runs_reading(batch) & RUNS.visible_to(request.user)).order_by("-id")[:30]
    context: dict[str, Any] = {"runs": runs, "usage": usage_of(batch.owner_id, batch.id), "found": None}
    context["has_pages"] = batch.sources.exclude(url="").exists()
    if query := clean(request.GET.get("q", "")).strip()[: limits.QUERY_CHARACTERS]:
        with slow_work(request.user.id):
            found, notice = search_batch(batch, query, FOUND_PASSAGES)
        context |= {"found": [passage for passage, _ in found], "search_notice": notice}
    return render(request, "knowledge/batch.html", context | sources_context(request, batch))


@page
def source_page(request: PageRequest, source_id: UUID, template: str = "knowledge/source.html") -> HttpResponse:
    """The text around the quote from `?start=` to `?end=`, or else the part that begins at `?at=`."""
    source = SOURCES.find(request.user, source_id, Verb.VIEW)
    start, end, first = (min(number_in(request, name) or 0, source.characters) for name in ("start", "end", "at"))
    if start < end:
        end = min(end, start + PART_CHARACTERS)
        first, last = max(0, start - AROUND_QUOTE), end + AROUND_QUOTE
    else:
        start, end, last = first, first, first + PART_CHARACTERS
    text = Source.objects.values_list(Substr("text", first + 1, last - first), flat=True).get(id=source.id)
    above = [Section(*section).heading for section in source.sections if section[0] <= start]
    context = {
        "source": source,
        "versions": source.batch.versions.filter(lineage=source.lineage)
        .only("id", "batch", "created_at")
        .order_by("-id"),
        "section": above[-1] if above else "",
        "before": text[: start - first],
        "quote": text[start - first : end - first],
        "after": text[end - first :],
        "page_number": sum(offset <= start for offset in source.page_starts),
        "earlier": max(0, first - PART_CHARACTERS) if first else None,
        "later": last if last < source.characters else None,
    }
    return render(request, template, context)


urlpatterns = [
    path("batches", batches, name="batches"),
    path("batches/<uuid:batch_id>", batch_page, name="batch"),
    path("sources/<uuid:source_id>", source_page, name="source"),
    path("sources/<uuid:source_id>/quote", source_page, {"template": "knowledge/quote.html"}),
    *answers.urlpatterns,
]
