"""Which passages of a plan's batch an agent is shown, and what becomes of those that it cites."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from engine.models import Run
from knowledge.citations import Cited, Quote, cite
from knowledge.models import Batch, Source
from knowledge.passages import passages
from knowledge.search.index import Passage
from knowledge.search.stored import Search
from planning.models import Plan

PASSAGES = 24
ASKED_PASSAGES = 10  # For what the person said. The rest are for the agent's own work.
LEADING_PASSAGES = 3  # Of those, before the short sources, which could fill a small context.
QUERY_CHARACTERS = 1_000


def queries_in(text: str, most: int) -> list[str]:
    """A long text is about many things, so it is searched in parts, spread evenly from its first to its last."""
    if len(text) <= QUERY_CHARACTERS:
        return [text] if text.strip() else []
    spans = passages(text)
    chosen = dict.fromkeys(spans[round(at * (len(spans) - 1) / max(most - 1, 1))] for at in range(most) if spans)
    return [text[start:end] for start, end in chosen]


def find_passages(search: Search, short: Sequence[Passage], asked: Sequence[str], task: Sequence[str]) -> list[Passage]:
    """Best first. The short sources are shown whole, and so is a batch of a few pages."""
    for_person = search.relevant(*asked, limit=ASKED_PASSAGES)
    for_task = search.relevant(*task, limit=PASSAGES)
    found = [*for_person, *for_task]
    if not found or search.count() <= PASSAGES:
        found += search.first(PASSAGES)
    found = list(dict.fromkeys(found))[:PASSAGES]
    return list(dict.fromkeys([*found[:LEADING_PASSAGES], *short, *found]))


def read_reply(text: str, shown: Mapping[int, Quote], earlier: Cited) -> Cited:
    """Under the run's lock, which keeps a source from being deleted. One that went during the call is not cited."""
    sources = Source.objects.filter(id__in={quote.source_id for quote in shown.values()})
    kept = set(map(str, sources.values_list("id", flat=True)))
    return keep_markers(cite(text, {n: quote for n, quote in shown.items() if quote.source_id in kept}), earlier)


def keep_markers(cited: Cited, earlier: Cited) -> Cited:
    """A quote keeps the marker that it had in the earlier version, so that a diff shows only real changes."""
    plain = {int(number) for number in re.findall(r"\[(\d{1,9})\]", cited.replace_markers(lambda marker: " "))}
    had = {quote: marker for marker, quote in earlier.quotes.items() if marker not in plain}
    free = (number for number in count(max(earlier.quotes, default=0) + 1) if number not in plain)
    moved = {marker: had.get(quote) or next(free) for marker, quote in cited.quotes.items()}
    text = cited.replace_markers(lambda marker: f"[{moved[marker]}]")
    return Cited(text, {moved[marker]: quote for marker, quote in cited.quotes.items()})


def cites(run: Run, source: Source) -> bool:
    """In any version, since each can still be read."""
    lists: Iterable[list[dict[str, str]] | None] = run.artifacts.values_list("data__citations", flat=True)
    return any(row["source_id"] == str(source.id) for citations in lists for row in citations or ())


def move(run: Run, old: Batch, new: Batch) -> None:
    Plan.objects.filter(run=run).update(batch=new)
