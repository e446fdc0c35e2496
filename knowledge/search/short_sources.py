"""The sources that a prompt shows whole, since a brief or a small table need not share a word with what is asked."""

from django.db.models import QuerySet

from knowledge.models import Source
from knowledge.search.index import Passage
from knowledge.search.stored import Search

PAGE_CHARACTERS = 3_000
MOST_SOURCES = 5
MOST_PASSAGES = 40


def short_sources(sources: QuerySet[Source]) -> list[Passage]:
    """Those of a page or less. None if there are many: they are then a collection to search."""
    ids = list(sources.filter(characters__lte=PAGE_CHARACTERS).values_list("id", flat=True)[: MOST_SOURCES + 1])
    return Search(Source.objects.filter(id__in=ids)).first(MOST_PASSAGES) if 0 < len(ids) <= MOST_SOURCES else []
