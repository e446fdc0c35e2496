"""Which stretches of a long file a request is likely to be about."""

import math
from collections.abc import Iterable, Mapping, Sequence

from projects.code.words import count_terms

PASSAGE_LINES = 40
# A change seldom stops where a passage does, and often needs an import at the top.
NEARBY_SHARE = 0.3
TOP_SHARE = 0.08
# Of a file's chance, what is spread evenly whatever the words.
EVEN_SHARE = 0.2

Span = tuple[int, int]  # The first line and the last, from 1.


def chances(lines: Sequence[str], weights: Mapping[str, float]) -> dict[Span, float]:
    """Each passage's share of the file's chance. A word counts for more the fewer passages have it."""
    spans = [(first, min(first + PASSAGE_LINES - 1, len(lines))) for first in range(1, len(lines) + 1, PASSAGE_LINES)]
    counts = [count_terms("\n".join(lines[first - 1 : last])) for first, last in spans]
    own = [0.0] * len(spans)
    for term, weight in weights.items():
        having = [at for at, terms in enumerate(counts) if term in terms]
        for at in having:
            rarity = math.log(1 + len(spans) / len(having))
            own[at] += math.sqrt(weight) * rarity * counts[at][term] / (counts[at][term] + 1)
    scores = [(score + NEARBY_SHARE * sum(own[max(at - 1, 0) : at + 2])) ** 2 for at, score in enumerate(own)]
    by_words = (1 - EVEN_SHARE - TOP_SHARE) / (sum(scores) or 1)
    return {
        span: score * by_words + EVEN_SHARE / len(spans) + TOP_SHARE * (span[0] == 1)
        for span, score in zip(spans, scores, strict=True)
    }


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch made one."""
    found: list[Span] = []
    for first, last in sorted(spans):
        found.append((found.pop()[0] if found and found[-1][1] == first - 1 else first, last))
    return found
