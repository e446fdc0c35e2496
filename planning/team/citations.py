"""The citations that a plan's texts keep."""

import re
from collections.abc import Iterable
from itertools import count

from engine.models import Run
from knowledge.citations import Cited
from knowledge.models import Batch, Source
from planning.models import Plan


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
