"""Which stretches of a long file a request is likely to be about. Signs add up as they do in `ranking`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from projects.code.definition import Definition
from projects.code.words import count_terms
from projects.context.ranking import WEAK_SCORE, Query

PASSAGE_LINES = 30
# For the best match of the request's words, and of those of its first line.
WORDS, HEADLINE = 2.3, 0.8
# For a symbol that the request names.
DEFINES, MENTIONS = 1.3, 0.8
# A change seldom stops where a passage does, and often needs an import at the top.
NEARBY, TOP = 1.0, 0.4

Span = tuple[int, int]  # The first line and the last, from 1.


def chances(lines: Sequence[str], definitions: Iterable[Definition], query: Query) -> dict[Span, float]:
    """Each passage's share of the file's chance."""
    spans = [(first, min(first + PASSAGE_LINES - 1, len(lines))) for first in range(1, len(lines) + 1, PASSAGE_LINES)]
    return chances_of(spans, lines, definitions, query)


def chances_of(
    spans: Sequence[Span], lines: Sequence[str], definitions: Iterable[Definition], query: Query
) -> dict[Span, float]:
    """Of any stretches, in the file's order."""
    texts = ["\n".join(lines[first - 1 : last]) for first, last in spans]
    counts = [count_terms(text) for text in texts]
    words, headline = _matches(counts, query.weights), _matches(counts, query.headline)
    names = [set(re.findall(r"\w+", text)) for text in texts] if query.symbols else []
    mentions = _spread(len(spans), ([at for at, had in enumerate(names) if symbol in had] for symbol in query.symbols))
    named = (item for item in definitions if item.short_name in query.names)
    defines = _spread(len(spans), (_overlapping(spans, item) for item in named))
    odds = [
        math.exp(
            WORDS * own
            + NEARBY * (sum(words[max(at - 1, 0) : at + 2]) - own)
            + HEADLINE * headline[at]
            + MENTIONS * mentions[at]
            + DEFINES * defines[at]
            + TOP * (at == 0)
        )
        for at, own in enumerate(words)
    ]
    total = sum(odds)
    return {span: odd / total for span, odd in zip(spans, odds, strict=True)}


def _matches(counts: Sequence[Mapping[str, int]], weights: Mapping[str, float]) -> list[float]:
    """Under 1 for the best passage. A word counts for more the fewer passages have it."""
    scores = [0.0] * len(counts)
    for term, weight in weights.items():
        having = [at for at, terms in enumerate(counts) if term in terms]
        for at in having:
            rarity = math.log(1 + len(counts) / len(having))
            scores[at] += math.sqrt(weight) * rarity * counts[at][term] / (counts[at][term] + 1)
    best = max(scores) + WEAK_SCORE
    return [score / best for score in scores]


def _spread(count: int, groups: Iterable[Sequence[int]]) -> list[float]:
    """Up to 1 for each of so many passages. A group of them counts for less in each, the larger it is."""
    shares: defaultdict[int, float] = defaultdict(float)
    for group in groups:
        for at in group:
            shares[at] += 1 / math.sqrt(len(group))
    return [min(shares[at], 1) for at in range(count)]


def _overlapping(spans: Sequence[Span], item: Definition) -> list[int]:
    return [at for at, (first, last) in enumerate(spans) if first <= item.last_line and last >= item.first_line]


def joined(spans: Iterable[Span], gap: int = 0) -> list[Span]:
    """In order, with those that have at most `gap` lines between them made one."""
    found: list[Span] = []
    for first, last in sorted(spans):
        before = found.pop() if found and found[-1][1] >= first - 1 - gap else (first, last)
        found.append((before[0], max(before[1], last)))
    return found
