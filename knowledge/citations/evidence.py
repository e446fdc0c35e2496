"""Fits numbered sentences into a prompt, and remembers exactly which numbers were shown."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from engine.text.tokens import estimate_tokens
from knowledge.citations.marks import cite, mark, unmarked
from knowledge.citations.text import Cited, Quote

HOW_TO_CITE = (
    "After each statement that rests on the numbered sentences, put their marks, such as [cite:3] or [cite:3][cite:7]. "
    "Such a statement's figures are checked against those sentences, so give figures of your own in a sentence apart. "
    "Only these marks are citations. Use no mark that you were not shown, and write no list of references."
)
GAP = "[…]"
_LINE_TOKENS = 5  # For a mark and a line end.
_GAP_TOKENS = 3
ADJACENT = 4  # Passages this many characters apart have only space between them.


class Quotable(Protocol):
    def quotes(self) -> Sequence[Quote]: ...


@dataclass(frozen=True)
class Listing:
    text: str  # Empty if there was nothing new to show, or no room.
    tokens: int
    omitted: list[str]  # For `Prompt.omitted`.


class Evidence:
    """The sentences of one prompt. Give it the `quotes` of an earlier one to go on where that left off.

    `listed` says which of those it holds in words already. The others keep their numbers and can be shown again.
    """

    def __init__(self, shown: Mapping[int, Quote] | None = None, *, listed: bool | Collection[int] = True) -> None:
        self.quotes = dict(shown or {})
        self._numbers = {quote: number for number, quote in self.quotes.items()}
        self._listed = set(
            self._numbers if listed is True else (self.quotes[n] for n in listed or () if n in self.quotes)
        )
        self._cited: dict[Quote, None] = {}  # By the texts that it has marked, in order.

    @property
    def listed(self) -> set[int]:
        return {self._numbers[quote] for quote in self._listed}

    def cite(self, text: str) -> Cited:
        return cite(text, self.quotes)

    def number(self, quote: Quote) -> int:
        if quote not in self._numbers:
            self._numbers[quote] = number = next(reversed(self.quotes), 0) + 1
            self.quotes[number] = quote
        return self._numbers[quote]

    def marked(self, cited: Cited) -> str:
        """Stored text as a model should see it, with marks in this numbering. It may then cite those again."""
        self._cited |= dict.fromkeys(cited.quotes.values())
        safe = Cited(unmarked(cited.text), cited.quotes)
        return safe.replace_markers(lambda marker: mark(self.number(cited.quotes[marker])))

    def show(self, passages: Sequence[Quotable], room: int) -> Listing:
        """As many of the passages as fit in so many tokens. Give the best first. No sentence is listed twice."""
        return self._list((passage.quotes() for passage in passages), len(passages), room, "passages")

    def show_quotes(self, quotes: Sequence[Quote], room: int) -> Listing:
        return self._list(([quote] for quote in quotes), len(quotes), room, "cited sentences")

    def show_all(self, passages: Sequence[Quotable], room: int, cited: Sequence[Quote] = ()) -> Listing:
        """The passages, and in up to a third of the room the sentences that are `cited` or that marked texts cite."""
        behind = [quote for quote in dict.fromkeys([*cited, *self._cited]) if quote not in self._listed]
        reserved = min(room // 3, Evidence().show_quotes(behind, room // 3).tokens * 3 // 2)
        found = self.show(passages, room - reserved)
        others = self.show_quotes(behind, room - found.tokens)
        text = "\n\n".join(filter(None, [found.text, others.text]))
        return Listing(text, found.tokens + others.tokens, [*found.omitted, *others.omitted])

    def _list(self, passages: Iterable[Sequence[Quote]], count: int, room: int, noun: str) -> Listing:
        places: dict[tuple[str, str], list[Quote]] = {}
        whole, neighbours = 0, set[tuple[Quote, Quote]]()
        for quotes in passages:
            neighbours.update(pairwise(quotes))
            room -= _GAP_TOKENS
            for quote in (quote for quote in quotes if quote not in self._listed):
                place = (quote.source_id, heading_of(quote))
                room -= estimate_tokens(as_listed(quote)) + _LINE_TOKENS
                room -= 0 if place in places else estimate_tokens(place[1]) + 1
                if room < 0:
                    break
                places.setdefault(place, []).append(quote)
                self._listed.add(quote)
            if room < 0:
                break
            whole += 1
        # The source of the best passage comes first, and each source's places are in its own order.
        rank = {source_id: at for at, source_id in enumerate(dict.fromkeys(source_id for source_id, _ in places))}
        in_order = sorted(places.items(), key=lambda item: (rank[item[0][0]], min(quote.start for quote in item[1])))
        text = "\n\n".join(self._under(heading, quotes, neighbours) for (_, heading), quotes in in_order)
        omitted = [f"the last {count - whole} of {count} {noun}, in whole or part"] if whole < count else []
        return Listing(text, estimate_tokens(text), omitted)

    def _under(self, heading: str, quotes: list[Quote], neighbours: set[tuple[Quote, Quote]]) -> str:
        """The sentences from one place, in the source's order."""
        lines, last = [heading], None
        for quote in sorted(quotes, key=lambda quote: quote.start):
            if last and quote.start - last.end > ADJACENT and (last, quote) not in neighbours:
                lines.append(GAP)
            lines.append(f"{mark(self.number(quote))} {as_listed(quote)}")
            last = quote
        return "\n".join(lines)


def as_listed(quote: Quote) -> str:
    """A query's result keeps its rows."""
    return unmarked(quote.quote) if quote.query else _one_line(quote.quote)


def heading_of(quote: Quote) -> str:
    if quote.query:
        return _one_line(f"Source: {quote.source_title}, as the result of the query {quote.query}")
    section = f", under “{quote.section}”" if quote.section else ""
    return _one_line(f"Source: {quote.source_title}{section}{f', page {quote.page}' if quote.page else ''}")


def _one_line(text: str) -> str:
    return unmarked(" ".join(text.split()))
