"""Each text numbers its own quotes from 1, so a sentence that is pasted from another brings numbers that mislead."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from knowledge.citations import Cited, Quote
from knowledge.sentences import sentences

ALIKE = 0.6  # The share of two sentences' words that both must have.
SHORT_WORD = 3  # Such as "the", which tells no sentence from another.
SENTENCE_CHARACTERS = 600
_WORD = re.compile(r"[\u2e80-\ud7af]|\w+")  # Chinese, Japanese and Korean count by the character.


def with_pasted(own: Cited, text: str, others: Iterable[Cited]) -> Cited:
    """A person's version of `own`. A marker after a sentence from one of the `others` cites what it did there.

    Only such markers are renumbered, and only where the number is taken.
    """
    known: dict[int, list[tuple[frozenset[str], Quote]]] = {}
    for cited in (own, *others):  # Of equals, the first counts.
        for marker, words in _markers(cited):
            known.setdefault(marker, []).append((words, cited.quotes[marker]))
    typed, quotes = Cited(text, {marker: found[0][1] for marker, found in known.items()}), dict(own.quotes)
    taken = {*quotes, *map(int, re.findall(r"\[(\d{1,9})\]", text))}
    free = (number for number in count(1) if number not in taken)

    # One that cites nothing here must not come to, by way of a pasted one with its number.
    meant = [(marker, _meant(known[marker], words) or own.quotes.get(marker)) for marker, words in _markers(typed)]
    plain = {marker for marker, quote in meant if quote is None}
    markers, numbers = {quote: marker for marker, quote in quotes.items()}, []
    for marker, quote in meant:
        if quote is not None and quote not in markers:
            markers[quote] = next(free) if marker in quotes or marker in plain else marker
            quotes[markers[quote]] = quote
        numbers.append(marker if quote is None or quotes.get(marker) == quote else markers[quote])
    renumbered = iter(numbers)
    return Cited("", quotes).rewritten(typed.replace_markers(lambda marker: f"[{next(renumbered)}]"))


def _meant(candidates: list[tuple[frozenset[str], Quote]], words: frozenset[str]) -> Quote | None:
    scored = ((len(words & other) / max(len(words | other), 1), quote) for other, quote in candidates)
    score, quote = max(scored, key=lambda pair: pair[0])
    return quote if score >= ALIKE else _reworded(candidates, words)


def _reworded(candidates: list[tuple[frozenset[str], Quote]], words: frozenset[str]) -> Quote | None:
    """The quote that has far more of a sentence's telling words than any other, in itself or where it was cited."""
    telling = {word for word in words if len(word) > SHORT_WORD or word.isdigit() or word >= "\u2e80"}
    shared: dict[Quote, set[str]] = {}
    for other, quote in candidates:
        shared.setdefault(quote, set()).update(telling & {*other, *_WORD.findall(quote.quote.casefold())})
    best, *others = sorted(shared, key=lambda quote: -len(shared[quote]))
    least = max(2, len(telling) / 4, *(2 * len(shared[quote]) for quote in others))
    return best if len(shared[best]) >= least else None


def _markers(cited: Cited) -> Iterator[tuple[int, frozenset[str]]]:
    """Each in order, with the words of the sentence before it."""
    parts = Cited(cited.text.replace("\0", " "), cited.quotes).replace_markers(lambda n: f"\0{n}\0").split("\0")
    words: frozenset[str] = frozenset()
    for before, marker in zip(parts[::2], parts[1::2], strict=False):
        line = before.rstrip().rpartition("\n")[2][-SENTENCE_CHARACTERS:]
        if _WORD.search(line):
            start, _ = list(sentences(line))[-1]
            words = frozenset(_WORD.findall(line[start:].casefold()))
        yield int(marker), words
