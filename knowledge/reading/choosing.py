"""Chooses the passages that a task or a goal is shown, best first, and those that answer a model's look-up."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from knowledge.citations import Quote
from knowledge.passages import passages as spans_of
from knowledge.search.index import Passage
from knowledge.search.stored import Search

QUERY_CHARACTERS = 1_000
ASKED_PASSAGES = 10  # For what a person said. The rest are for the model's own work.
LEADING_PASSAGES = 3  # Before the short sources, which could fill a small context.
FIRST_PASSAGES = 120
WITH_SEQUEL = 4  # The best passages come with the one after them, where a definition or a list often goes on.
REPEAT_COST = 0.25
EVEN_RANKS = 3  # Ranks count from here, since the first few differ little.
MOST_NAMES = 4
NAME_CANDIDATES = 150
DEFINITIONS = 3

# A name from code: in backticks, called, dotted or with an underscore.
_NAME = re.compile(r"`([\w.]+)(?:\(.*?\))?`|\b([A-Z_][\w.]*(?=\()|[A-Z_]\w+(?:\.[A-Z_]\w+)+|\w+_\w+)", re.A | re.I)


def queries_in(text: str, most: int) -> list[str]:
    """A long text is about many things, so it is searched in parts, spread evenly from its first to its last."""
    if len(text) <= QUERY_CHARACTERS:
        return [text] if text.strip() else []
    spans = spans_of(text)
    chosen = dict.fromkeys(spans[round(at * (len(spans) - 1) / max(most - 1, 1))] for at in range(most) if spans)
    return [text[start:end] for start, end in chosen]


def for_task(
    search: Search, short: Sequence[Passage], asked: Sequence[str], task: Sequence[str], limit: int
) -> list[Passage]:
    """The short sources are shown whole, and so is a batch of a few pages."""
    found = search.relevant(*(query[:QUERY_CHARACTERS] for query in asked), limit=ASKED_PASSAGES) if asked else []
    found += search.relevant(*(query[:QUERY_CHARACTERS] for query in task), limit=limit)
    if not found or search.count() <= limit:
        found += search.first(limit)
    found = list(dict.fromkeys(found))[:limit]
    return list(dict.fromkeys([*found[:LEADING_PASSAGES], *short, *found]))


def first_reading(search: Search, goal: str) -> list[Passage]:
    found = search.relevant(goal, limit=FIRST_PASSAGES)
    best = _in_turns([found[:WITH_SEQUEL], *_definitions(search, goal, found)])
    sequels = [near for passage in best for near in search.around(passage, 0, 1) if near.section == passage.section]
    return list(dict.fromkeys([*best, *sequels, *_spread(found)]))


def looked_up(search: Search, queries: Sequence[str], around: Sequence[Quote], each: int) -> list[Passage]:
    lists = [
        search.around(Passage(quote.source_id, quote.source_title, quote.page, "", quote.start, quote.end), 1, 2)
        for quote in around
    ]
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
