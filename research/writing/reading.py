"""Chooses the passages that a goal is shown, best first, and those that answer a model's look-up."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from engine.text.tokens import estimate_tokens
from knowledge.citations import Quote
from knowledge.search.index import Passage
from knowledge.search.stored import Search

FIRST_PASSAGES = 120
SEARCH_PASSAGES = 8
WITH_SEQUEL = 4  # The best passages come with the one after them, where a definition or a list often goes on.
REPEAT_COST = 0.25
EVEN_RANKS = 3  # Ranks count from here, since the first few differ little.
MOST_NAMES = 4
NAME_CANDIDATES = 150
DEFINITIONS = 3

# A name from code: in backticks, called, dotted or with an underscore.
_NAME = re.compile(r"`([\w.]+)(?:\(.*?\))?`|\b([A-Z_][\w.]*(?=\()|[A-Z_]\w+(?:\.[A-Z_]\w+)+|\w+_\w+)", re.A | re.I)


def first_reading(search: Search, goal: str) -> list[Passage]:
    found = search.relevant(goal, limit=FIRST_PASSAGES)
    best = _in_turns([found[:WITH_SEQUEL], *_definitions(search, goal, found)])
    sequels = [near for passage in best for near in search.around(passage, 0, 1) if near.section == passage.section]
    return list(dict.fromkeys([*best, *sequels, *_spread(found)]))


def looked_up(search: Search, queries: Sequence[str], around: Sequence[Quote] = ()) -> list[Passage]:
    lists = [
        search.around(Passage(quote.source_id, quote.source_title, quote.page, "", quote.start, quote.end), 1, 2)
        for quote in around
    ]
    for query in queries:
        found = search.relevant(query, limit=SEARCH_PASSAGES)
        lists.append(_in_turns([*_definitions(search, query, found), found]))
    return _in_turns(lists)


def within(passages: Iterable[Passage], tokens: int) -> Iterator[Passage]:
    """Those of which a prompt with so much room could show any part."""
    for passage in passages:
        if tokens <= 0:
            return
        yield passage
        tokens -= estimate_tokens(passage.text)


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
    return (name in passage.text) + sum(owner in place for owner in owners)


def _in_turns(lists: Iterable[list[Passage]]) -> list[Passage]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))
