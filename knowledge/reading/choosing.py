"""Chooses the passages that a task or a goal is shown, best first, and those that answer a model's look-up."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from engine.text.tokens import ASCII_PER_TOKEN
from knowledge.citations import Evidence, Quote
from knowledge.citations.evidence import Quotable
from knowledge.passages import passages as spans_of
from knowledge.reading.catalogue import Catalogue, Entry
from knowledge.search.index import Passage
from knowledge.search.stored import Search

QUERY_CHARACTERS = 1_000
ASKED_PASSAGES = 10  # For what a person said. The rest are for the model's own work.
LEADING_PASSAGES = 3  # Before the named and the short sources, which could fill a small context.
NAMED_SHARE = 0.9  # Of the room, for the sources that are named.
MAYBE_NAMED_SHARE = 0.2  # For those that may be named by chance, which are shown whole or not at all.
PAGE_CHARACTERS = 3_000
MOST_SHORT = 5
SHEET_PASSAGES = 4
CELL_WORDS = 8  # With more, a cell is prose.
FIRST_PASSAGES = 120
WITH_SEQUEL = 4  # The best passages come with the one after them, where a definition or a list often goes on.
REPEAT_COST = 0.25
EVEN_RANKS = 3  # Ranks count from here, since the first few differ little.
MOST_NAMES = 4
NAME_CANDIDATES = 150
DEFINITIONS = 3

# A name from code: in backticks, called, dotted or with an underscore.
_NAME = re.compile(r"`([\w.]+)(?:\(.*?\))?`|\b([A-Z_][\w.]*(?=\()|[A-Z_]\w+(?:\.[A-Z_]\w+)+|\w+_\w+)", re.A | re.I)


@dataclass(frozen=True)
class Unbroken:
    """Passages that follow each other. Listed as one, no wide space between them is taken for text that is left out."""

    passages: tuple[Passage, ...]

    def quotes(self) -> list[Quote]:
        return [quote for passage in self.passages for quote in passage.quotes()]


def queries_in(text: str, most: int) -> list[str]:
    """A long text is about many things, so it is searched in parts, spread evenly from its first to its last."""
    if len(text) <= QUERY_CHARACTERS:
        return [text] if text.strip() else []
    spans = spans_of(text)
    chosen = dict.fromkeys(spans[round(at * (len(spans) - 1) / max(most - 1, 1))] for at in range(most) if spans)
    return [text[start:end] for start, end in chosen]


def for_task(search: Search, asked: Sequence[str], task: Sequence[str], limit: int) -> list[Passage]:
    found = search.relevant(*(query[:QUERY_CHARACTERS] for query in asked), limit=ASKED_PASSAGES) if asked else []
    found += search.relevant(*(query[:QUERY_CHARACTERS] for query in task), limit=limit)
    return list(dict.fromkeys(found or search.first(limit)))[:limit]


def unasked(
    search: Search, catalogue: Catalogue, best: list[Passage], asked: Sequence[str], room: int
) -> Iterable[Quotable]:
    """All the sources, if they fit. The best passages still come first, in case the prompt has less room."""
    if everything := _whole(search, sum(entry.characters for entry in catalogue.entries), room):
        return dict.fromkeys([*best, *everything])
    named = _of_named(search, catalogue.named_in("\n".join(asked)), asked, room)
    chosen = dict.fromkeys([*best[:LEADING_PASSAGES], *named, *_of_short(search, catalogue.entries), *best])
    return _with_few_rows(chosen, {entry.id for entry in catalogue.entries if entry.is_sheet})


def _whole(search: Search, characters: int, room: int) -> list[Unbroken]:
    """All the text of sources of that size, or none if they cannot be listed in so many tokens."""
    passages = search.everything() if characters <= room * ASCII_PER_TOKEN else []
    text = [Unbroken(tuple(passages))]
    return text if passages and not Evidence().show(text, room).omitted else []


def _of_named(search: Search, named: Mapping[Entry, bool], asked: Sequence[str], room: int) -> list[Quotable]:
    """Each is whole if it fits. The longer ones share what is left: what matches in them, and then their start."""
    complete: list[Unbroken] = []
    parts: list[list[Passage]] = []
    meant = [entry for entry, is_sure in named.items() if is_sure]
    room = int(room * (NAMED_SHARE if meant else MAYBE_NAMED_SHARE))
    for position, entry in enumerate(sorted(meant or named, key=lambda entry: entry.characters)):
        own, share = search.within(entry.id), room // (len(meant or named) - position)
        if text := _whole(own, entry.characters, share):
            complete += text
            room -= Evidence().show(text, share).tokens
        elif meant:
            hits = own.relevant(*(query[:QUERY_CHARACTERS] for query in asked), limit=FIRST_PASSAGES)
            start = own.stretch(entry.id, 0, int(share * ASCII_PER_TOKEN))
            parts.append(list(_within(dict.fromkeys([*start[:1], *hits, *start]), share)))
            room -= share
    return [*complete, *_in_turns(parts)]


def _of_short(search: Search, entries: Sequence[Entry]) -> list[Unbroken]:
    """A brief or a small table need not share a word with what is asked. Many such are a collection to search."""
    short = [entry for entry in entries if entry.characters <= PAGE_CHARACTERS]
    if len(short) > MOST_SHORT:
        return []
    return [Unbroken(tuple(search.stretch(entry.id, 0, entry.characters))) for entry in short]


def _with_few_rows(passages: Iterable[Quotable], sheet_ids: Collection[str]) -> Iterator[Quotable]:
    """A sample of a sheet's rows invites a wrong count, where a query covers all. Rows that hold prose stay."""
    shown: Counter[str] = Counter()
    for passage in passages:
        if isinstance(passage, Passage) and passage.source_id in sheet_ids and not _has_prose(passage.text):
            shown[passage.source_id] += 1
            if shown[passage.source_id] > SHEET_PASSAGES:
                continue
        yield passage


def _has_prose(rows: str) -> bool:
    return any(len(cell.split()) > CELL_WORDS for cell in re.split(r"[;:|\n]", rows))


def _within(passages: Iterable[Passage], tokens: int) -> Iterator[Passage]:
    for passage in passages:
        if tokens <= 0:
            return
        yield passage
        tokens -= Evidence().show([passage], tokens).tokens or tokens


def first_reading(search: Search, goal: str) -> list[Passage]:
    found = search.relevant(goal, limit=FIRST_PASSAGES)
    best = _in_turns([found[:WITH_SEQUEL], *_definitions(search, goal, found)])
    sequels = [near for passage in best for near in search.around(passage, 0, 1) if near.section == passage.section]
    return list(dict.fromkeys([*best, *sequels, *_spread(found)]))


def looked_up(search: Search, queries: Sequence[str], each: int) -> list[Passage]:
    lists = []
    for query in (query[:QUERY_CHARACTERS] for query in queries):
        found = search.relevant(query, limit=each)
        lists.append(_in_turns([*_definitions(search, query, found), found]))
    return _in_turns(lists)


def _spread(passages: Sequence[Passage]) -> list[Passage]:
    """Each further passage of a source falls back a little, so that one long source does not take all the room."""
    earlier: Counter[str] = Counter()
    places = {}
    for rank, passage in enumerate(passages, EVEN_RANKS):
        places[passage] = rank * (1 + earlier[passage.source_id] * REPEAT_COST)
        earlier[passage.source_id] += 1
    return sorted(places, key=places.__getitem__)


def _definitions(search: Search, goal: str, found: list[Passage]) -> Iterator[list[Passage]]:
    """For each name in the goal, the passages with a line that begins with it, as a manual's entries do.

    Ranking alone prefers the many passages that use a name to the one that defines it.
    """
    names = dict.fromkeys(quoted or bare for quoted, bare in _NAME.findall(goal))
    for name in list(names)[:MOST_NAMES]:
        *owners, last = name.strip(".").split(".")
        entry = re.compile(rf"^[#*` ]*(?:[a-z]+ ){{0,2}}(?P<path>[\w.]+\.)?{re.escape(last)}(?:\(|[*`¶ ]*$)", re.M)
        hits = [passage for passage, _ in search.search(name, NAME_CANDIDATES)]
        entries = [passage for passage in dict.fromkeys([*found, *hits]) if entry.search(passage.text)]
        yield sorted(entries, key=lambda passage: -_owners_named(passage, owners, name))[:DEFINITIONS]


def _owners_named(passage: Passage, owners: list[str], name: str) -> int:
    place = f"{passage.source_title} {passage.section} {passage.text}"
    matches = sum(owner in place for owner in owners)
    return matches + 1 if name in passage.text else matches


def _in_turns(lists: Iterable[list[Passage]]) -> list[Passage]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))
