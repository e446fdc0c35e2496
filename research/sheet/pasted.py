"""Each text numbers its own quotes from 1, so a sentence that is pasted from another brings numbers that mislead."""

import re
from collections.abc import Callable, Iterable, Iterator

from knowledge.citations import Cited, Quote
from knowledge.citations.text import CODE, free_markers
from knowledge.sentences import sentences

ALIKE = 0.6  # The share of two sentences' words that both must have.
SHORT_WORD = 3  # Such as "the", which tells no sentence from another.
SENTENCE_CHARACTERS = 600
_WORD = re.compile(r"[\u2e80-\ud7af]|\w+")  # Chinese, Japanese and Korean count by the character.
_NAMED = re.compile(
    rf"{CODE}|\[(?:step (?P<step>\d{{1,9}})|report)(?: v(?P<version>\d{{1,9}}))?: (?P<marker>\d{{1,9}})\]", re.MULTILINE
)


def with_named(cited: Cited, text_of: Callable[[int | None, int | None], Cited]) -> Cited:
    """A marker that names its text, as [step 2: 1] and [report v3: 4] do, becomes one of this text's own.

    `text_of` is given the step, or None for the report, and the version.
    """
    quotes, markers, free = dict(cited.quotes), cited.markers, free_markers(cited.text)

    def own(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        other = text_of(*(int(number) if number else None for number in found.group("step", "version")))
        if (quote := other.quotes.get(int(found["marker"]))) is None:
            return rf"\[{found['marker']}\]"  # It was no marker there, so it must not be one here.
        if quote not in markers:
            markers[quote] = next(free)
            quotes[markers[quote]] = quote
        return f"[{markers[quote]}]"

    return Cited(_NAMED.sub(own, cited.text), quotes)


def with_pasted(own: Cited, text: str, others: Iterable[Cited]) -> Cited:
    """A person's version of `own`. A marker after a sentence from one of the `others` cites what it did there.

    Only such markers are renumbered, and only where the number is taken.
    """
    known: dict[int, list[tuple[frozenset[str], Quote]]] = {}
    for cited in (own, *others):  # Of equals, the first counts.
        for marker, words in _markers(cited):
            known.setdefault(marker, []).append((words, cited.quotes[marker]))
    typed, quotes = Cited(text, {marker: found[0][1] for marker, found in known.items()}), dict(own.quotes)
    free = (number for number in free_markers(text) if number not in own.quotes)

    # One that cites nothing here must not come to, by way of a pasted one with its number.
    meant = [(marker, _meant(known[marker], words) or own.quotes.get(marker)) for marker, words in _markers(typed)]
    plain = {marker for marker, quote in meant if quote is None}
    markers, numbers = own.markers, []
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
