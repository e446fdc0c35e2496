"""A short list of what a text cites: each source once, with its sections and pages."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from knowledge.citations.text import Cited, Quote, escape_markdown, readable
from knowledge.wording import ENGLISH, Wording


@dataclass(frozen=True)
class Reference:
    source_id: str
    title: str
    url: str
    places: dict[str, dict[int, Quote]]  # By section and page, in words and in the source's order: quotes by marker.


def references(cited: Cited, wording: Wording = ENGLISH, urls: Mapping[str, str] | None = None) -> list[Reference]:
    """In the order that the sources are first cited. `urls` are by source id."""
    found: dict[tuple[str, str], Reference] = {}  # A query on several sources has a title of its own.
    for _, quote in sorted(cited.quotes.items()):
        url = "" if quote.joined else (urls or {}).get(quote.source_id, "")
        found.setdefault((quote.source_id, quote.source_title), Reference(quote.source_id, quote.source_title, url, {}))
    for marker, quote in sorted(cited.quotes.items(), key=lambda item: item[1].start):
        found[quote.source_id, quote.source_title].places.setdefault(place_of(quote, wording), {})[marker] = quote
    return list(found.values())


def place_of(quote: Quote, wording: Wording) -> str:
    if quote.query:
        return "SQL"
    section = quote.section if quote.section != quote.source_title else None
    return ", ".join(filter(None, [section, wording.page.format(quote.page) if quote.page else None]))


def fenced_query(quote: Quote) -> list[str]:
    """The lines of a block of Markdown with a query and its result."""
    text = f"{quote.query}\n\n{quote.quote}"
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return [fence, *text.splitlines(), fence]


def with_references(
    cited: Cited, wording: Wording = ENGLISH, urls: Mapping[str, str] | None = None, *, quotes: bool = False
) -> str:
    """The text as a Markdown file. If it cites anything, the list follows, and with `quotes` each quote too.

    A query and its result are always there, since no source holds them.
    """
    lines = []
    for reference in references(cited, wording, urls):
        source = ", ".join(filter(None, [reference.title, reference.url]))
        if len(reference.places) > 1 and "" not in reference.places:
            lines.append(f"- {escape_markdown(source)}")
        for place, cited_here in sorted(reference.places.items(), key=lambda item: bool(item[0])):
            nested = len(reference.places) > 1 and bool(place)
            markers = "".join(f"[{marker}]" for marker in sorted(cited_here))
            name = place if nested else ", ".join(filter(None, [reference.title, place, reference.url]))
            indent = "  " if nested else ""
            lines.append(f"{indent}- {markers} {escape_markdown(name)}".rstrip())
            for marker, quote in cited_here.items():
                if quote.query:
                    lines += [f"{indent}  - [{marker}]", *(f"{indent}    {line}" for line in fenced_query(quote))]
                elif quotes:
                    lines.append(f"{indent}  - [{marker}] “{escape_markdown(quote.quote)}”")
    listed = f"\n\n## {wording.references}\n\n" + "\n".join(lines) if lines else ""
    return f"{readable(cited.text).rstrip()}{listed}\n"
