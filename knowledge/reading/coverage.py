"""How much of each source a model was shown. It comes from the record in step logs, and never from a model."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

from django.db.models import QuerySet

from engine.models import Outcome, Run
from knowledge.access import BATCHES
from knowledge.citations import Cited, Quote, escape_markdown, labels
from knowledge.citations.evidence import ADJACENT
from knowledge.citations.text import CODE
from knowledge.models import Source
from knowledge.wording import Wording

Stretches = dict[str, list[list[int]]]  # By source id: [start, end], in order.
Shares = Mapping[str, float]  # By source id, from 0 to 1. A source that was not read is left out.

MOST_NAMED = 200  # In a page or a file. The API has them all.
_GAP_LABEL = re.compile(rf"{CODE}|{labels.pattern('gap')}", re.MULTILINE)


@dataclass(frozen=True)
class Covered:
    source_id: str
    title: str
    read: float

    @property
    def percent(self) -> str:
        return percent(self.read)


@dataclass(frozen=True)
class Coverage:
    sources: list[Covered]

    @classmethod
    def of(cls, sources: QuerySet[Source], shares: Shares) -> "Coverage":
        rows = sources.order_by("id").values_list("id", "title")
        return cls([Covered(str(pk), title, shares.get(str(pk), 0.0)) for pk, title in rows])

    @property
    def whole(self) -> list[Covered]:
        return [source for source in self.sources if source.read == 1]

    @property
    def in_part(self) -> list[Covered]:
        return sorted((source for source in self.sources if 0 < source.read < 1), key=lambda source: -source.read)

    @property
    def unread(self) -> list[Covered]:
        return [source for source in self.sources if not source.read]

    def statements(self, wording: Wording) -> list[str]:
        """For a file: lines of Markdown that name the sources which were not read whole."""
        return [
            words.format(_named(names))
            for words, names in (
                (wording.read_in_part, [f"{source.title} ({source.percent})" for source in self.in_part]),
                (wording.unread, [source.title for source in self.unread]),
            )
            if names
        ]

    def stated_after(self, cited: Cited, wording: Wording) -> Cited:
        lines = self.statements(wording)
        return Cited("\n\n".join([cited.text.rstrip(), "---", *lines]), cited.quotes) if lines else cited


def percent(share: float) -> str:
    """Never 100% of what is not whole, nor 0% of what was begun."""
    return "<1%" if 0 < share < 0.01 else f"{math.floor(share * 100)}%"


def _named(names: list[str]) -> str:
    more = f" (+{len(names) - MOST_NAMED:,})" if len(names) > MOST_NAMED else ""
    return escape_markdown("; ".join(names[:MOST_NAMED])) + more


def joined(spans: Iterable[Iterable[int]], gap: int) -> list[list[int]]:
    found: list[list[int]] = []
    for start, end in sorted(map(tuple, spans)):
        if found and start - found[-1][1] <= gap:
            found[-1][1] = max(found[-1][1], end)
        else:
            found.append([start, end])
    return found


def stretches_of(quotes: Iterable[Quote]) -> Stretches:
    """A query's result is no stretch of its sheet."""
    return merged({quote.source_id: [[quote.start, quote.end]]} for quote in quotes if quote.start < quote.end)


def merged(records: Iterable[Stretches | None]) -> Stretches:
    spans: Stretches = {}
    for record in records:
        for source_id, each in (record or {}).items():
            spans.setdefault(source_id, []).extend(each)
    return {source_id: joined(each, ADJACENT) for source_id, each in spans.items()}


def read_by(run: Run) -> Stretches:
    """What all of its calls were shown."""
    logs = run.logs.filter(outcome=Outcome.SUCCEEDED, data__has_key="read")
    return merged(logs.values_list("data__read", flat=True))


def coverage_of_run(run: Run, batch_ids: Collection[UUID | str]) -> Coverage:
    """Of the sources that these batches have now, while its owner may see them. Empty until any text was shown."""
    if not (batch_ids and (read := read_by(run))):
        return Coverage([])
    batches = BATCHES.visible_to(run.owner_id).filter(id__in=batch_ids)
    return Coverage.of(Source.objects.filter(batch__in=batches.values("id")).current(), shares_of(read))


def shares_of(read: Stretches, sizes: Mapping[str, int] | None = None) -> Shares:
    """The space between sentences that were shown counts as read, so a source that was shown whole has exactly 1.

    Give the `sizes` of the sources that matter, if they are at hand.
    """
    if sizes is None:
        sizes = {str(pk): size for pk, size in Source.objects.filter(id__in=read).values_list("id", "characters")}
    lengths = {source_id: sum(end - start for start, end in spans) for source_id, spans in read.items()}
    shares = {source_id: lengths[source_id] / sizes[source_id] for source_id in read if source_id in sizes}
    # Only these texts are loaded, and they are at most four times as long as what the prompts held.
    likely_whole = [source_id for source_id, share in shares.items() if 0.25 <= share < 1]
    for pk, text in Source.objects.filter(id__in=likely_whole).values_list("id", "text") if likely_whole else ():
        between = (text[end:start] for (_, end), (start, _) in pairwise([[0, 0], *read[str(pk)], [len(text), 0]]))
        shares[str(pk)] = 1 - sum(len(gap) for gap in between if gap.strip()) / len(text)
    return shares


def is_whole(sources: QuerySet[Source], shares: Shares) -> bool:
    return not sources.exclude(id__in=[source_id for source_id, share in shares.items() if share == 1]).exists()


def with_true_gaps(cited: Cited, wording: Wording, *, read_whole: bool, whole: Iterable[str] = ()) -> Cited:
    """Whichever label a model gave a gap, it is one "in the sources" only if they were all read whole.

    A label may name the one source that it is about. It stands if that is among the `whole` ones.
    """
    names = {_letters(name): name for name in whole} if named_by_gaps(cited) else {}

    def true_label(found: re.Match[str]) -> str:
        name = names.get(_letters(found["reason"] or ""), "")
        return found["code"] or labels.label(wording.gap if read_whole or name else wording.unfound, name)

    return Cited(_GAP_LABEL.sub(true_label, cited.text), cited.quotes)


def has_gaps(cited: Cited) -> bool:
    return any(not found["code"] for found in _GAP_LABEL.finditer(cited.text))


def named_by_gaps(cited: Cited) -> list[str]:
    """The sources that its labels say lack something."""
    return [re.sub(r"\\(\W|_)", r"\1", found["reason"]) for found in _GAP_LABEL.finditer(cited.text) if found["reason"]]


def _letters(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold())) or name
