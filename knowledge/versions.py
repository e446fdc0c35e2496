"""What a reader is told of the sources behind a text: where they are from, and which have been replaced since."""

from collections.abc import Collection

from knowledge.citations import Cited
from knowledge.models import Source
from knowledge.wording import ENGLISH, Wording

MOST_NAMED = 10


def urls_of(cited: Cited) -> dict[str, str]:
    """For an export: the address of each source that it cites, by id."""
    return {str(pk): url for pk, url in Source.objects.filter(id__in=cited.source_ids).values_list("id", "url")}


def replaced_among(source_ids: Collection[str]) -> list[Source]:
    replaced = Source.objects.filter(id__in=source_ids, replaced_at__isnull=False)
    return list(replaced.only("id", "title").order_by("id"))


def replaced_notices(source_ids: Collection[str], wording: Wording = ENGLISH) -> list[str]:
    """One, or none."""
    if not (titles := list(dict.fromkeys(source.title for source in replaced_among(source_ids)))):
        return []
    return [wording.replaced.format("; ".join(titles[:MOST_NAMED]) + ("; …" if titles[MOST_NAMED:] else ""))]
