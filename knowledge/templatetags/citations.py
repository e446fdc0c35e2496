"""Cited text in the console. A page that shows any has `{% citations_head %}` in its head."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from knowledge.citations import Cited, Quote
from knowledge.citations.html import to_html
from knowledge.citations.references import place_of, references
from knowledge.versions import replaced_notices
from knowledge.wording import ENGLISH
from web.templatetags.console import as_markdown

register = template.Library()


@register.simple_tag
def citations_head() -> SafeString:
    head = '<link rel="stylesheet" href="{}"><script type="module" src="{}"></script>'
    return format_html(head, static("knowledge/citations.css"), static("knowledge/citations.js"))


@register.simple_tag(name="cited")
def cited_html(text: Cited | str, citations: Iterable[Mapping[str, Any]] | None = None) -> SafeString:
    """Markdown whose markers open their quotes. It takes a `Cited`, or a text and its stored citations."""
    cited = _cited(text, citations)
    return mark_safe(to_html(cited, lambda marker: citation_link(marker, cited.quotes[marker]), as_markdown))


@register.inclusion_tag("knowledge/references.html", name="references")
def reference_list(text: Cited | str, citations: Iterable[Mapping[str, Any]] | None = None) -> dict[str, Any]:
    return {"references": references(_cited(text, citations))}


@register.simple_tag
def replaced_sources(citations: Iterable[Mapping[str, Any]] | None) -> SafeString:
    """A notice, if any of them is of a source that has a newer version."""
    notices = replaced_notices(_cited("", citations).source_ids)
    return format_html_join("", '<p class="notice warn replaced" dir="auto">{}</p>', ([notice] for notice in notices))


@register.simple_tag
def citation_link(marker: int, quote: Quote) -> SafeString:
    if quote.query:
        link = '<a class="cite" data-cite="{}" data-query="{}" href="{}" title="{}">[{}]</a>'
        address = reverse("source", args=[quote.source_id])
        return format_html(link, quote.source_title, quote.query, address, quote.quote, marker)
    address = f"{reverse('source', args=[quote.source_id])}?start={quote.start}&end={quote.end}#quote"
    place = ", ".join(filter(None, [quote.source_title, place_of(quote, ENGLISH)]))
    return format_html(
        '<a class="cite" data-cite="{}" href="{}" title="{}">[{}]</a>', place, address, quote.quote, marker
    )


def _cited(text: Cited | str, citations: Iterable[Mapping[str, Any]] | None) -> Cited:
    return text if isinstance(text, Cited) else Cited.from_citations(text or "", citations or ())
