"""Finds two figures that have changed places: each is said of what the quotes say the other of."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from knowledge.claims.clauses import beside, clause_at
from knowledge.claims.figures import Mention, held_figures


class _Spot(NamedTuple):
    """Where a figure stands."""

    clause: tuple[str, int]
    words: list[str]
    beside: set[str]

    @classmethod
    def of(cls, text: str, figure: Mention, head: str = "") -> "_Spot":
        clause = clause_at(text, figure.start, head)
        return cls((text, clause.start), clause.words, beside(text, figure.start, figure.start + len(figure.written)))


class Placed(NamedTuple):
    """A figure that a claim and its quotes both have."""

    written: str
    claimed: _Spot
    quoted: list[_Spot]
    quoted_words: set[str]
    new_words: set[str]  # Those that only the claim says of it.

    def has_changed_places_with(self, other: "Placed") -> bool:
        """Both must show it, since a new wording often moves the words of one."""
        if self.claimed.clause == other.claimed.clause:
            return self._stands_for(other) and other._stands_for(self)
        if self.new_words.isdisjoint(other.quoted_words):
            return False
        mine, theirs = self._taken_from(other), other._taken_from(self)
        # A verb may move from one clause to the other, but a clause begins with its subject.
        return any(mine) and any(theirs) and (mine[0] or theirs[0])

    def _taken_from(self, other: "Placed") -> list[bool]:
        """For each of its words that tells the two apart, whether the quotes say it of the other."""
        telling = (word for word in self.claimed.words if word != self.written and word not in other.claimed.words)
        return [word in self.new_words and word in other.quoted_words for word in telling]

    def _stands_for(self, other: "Placed") -> bool:
        """Within one clause, as in "from 3 to 5" for "from 5 to 3"."""
        if {spot.clause for spot in self.quoted}.isdisjoint(spot.clause for spot in other.quoted):
            return False
        own, others = ({word for spot in each.quoted for word in spot.beside} for each in (self, other))
        return len(self.claimed.beside & others) > len(self.claimed.beside & own)


def placed_figures(
    claim: str, quotes: Iterable[str], *, results: Iterable[str] = (), head: str = "", decimal_sign: str = ""
) -> list[Placed]:
    """Its arguments are those of `stray_figures`."""
    placed = []
    for mention, places in held_figures(claim, quotes, results=results, head=head, decimal_sign=decimal_sign):
        quoted = [_Spot.of(place.text, place.mention) for place in places]
        claimed, words = _Spot.of(claim, mention, head), {word for spot in quoted for word in spot.words}
        placed.append(Placed(mention.written, claimed, quoted, words, {*claimed.words} - words))
    return placed


def swapped_figures(own: Sequence[Placed], others: Sequence[Placed] = ()) -> list[str]:
    """Those of a claim that have changed places with one another, or with those of other claims."""
    swapped = (one for one in own if any(one.has_changed_places_with(other) for other in (*own, *others)))
    return list(dict.fromkeys(one.written for one in swapped))
