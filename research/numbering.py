"""Citations that cannot be invented: a model sees numbered sentences, and only those numbers become quotes."""

import re
from collections.abc import Iterable, Iterator, Mapping

from knowledge.citations import Cited, Quote
from knowledge.wording import ALL, Wording

CODE = r"(?P<code>(?<!`)(?P<ticks>`{1,9})(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`))"
# Our own markers are [1]. Models also write [1, 2], [1-3], [^1] and 【1】.
NUMBERS = r"[\[【［]\^?(?P<numbers>\d{1,9}(?:[ ]?[-–,;，、][ ]?\d{1,9})*)[\]】］]"
_CODE_OR_NUMBERS = re.compile(rf"{CODE}| ?{NUMBERS}")
UNSUPPORTED = rf" ?\[(?:{'|'.join(wording.unsupported for wording in ALL)})\]"
LONGEST_RANGE = 20


class Numbering:
    """Numbers quotes from 1, in the order they are first met."""

    def __init__(self) -> None:
        self._numbers: dict[Quote, int] = {}

    @property
    def quotes(self) -> dict[int, Quote]:
        return {number: quote for quote, number in self._numbers.items()}

    def number(self, quote: Quote) -> int:
        return self._numbers.setdefault(quote, len(self._numbers) + 1)

    def renumber(self, cited: Cited) -> str:
        """The text, with its markers in this numbering."""
        return cited.replace_markers(lambda marker: f"[{self.number(cited.quotes[marker])}]")


class Citer:
    """Turns the numbers in a model's claims into markers for the quotes that it was shown."""

    def __init__(self, shown: Mapping[int, Quote], wording: Wording) -> None:
        self.shown = shown
        self.numbering = Numbering()
        self._unsupported = f" [{wording.unsupported}]"

    def claim(self, text: str, evidence: Iterable[int] = (), *, needs_evidence: bool = True) -> str:
        """One claim, followed by its markers or by the mark that it has no valid evidence."""
        numbers: list[int] = []

        def take(found: re.Match[str]) -> str:
            if found["code"]:
                return found[0]
            numbers.extend(_expand(found["numbers"]))
            return ""

        text = re.sub(UNSUPPORTED, "", text)
        # Until nothing changes: taking [2] out of [1[2]] leaves a new marker.
        while (bare := _CODE_OR_NUMBERS.sub(take, text)) != text:
            text = bare
        valid = [self.shown[number] for number in dict.fromkeys([*numbers, *evidence]) if number in self.shown]
        if not re.search(r"\w", text):
            return text.rstrip()
        markers = "".join(f"[{self.numbering.number(quote)}]" for quote in valid)
        return text.rstrip() + (f" {markers}" if markers else self._unsupported if needs_evidence else "")


def without_markers(text: str) -> str:
    """Text with its own bracketed numbers, such as a source's footnotes, made unlike our markers."""
    return re.sub(NUMBERS, r"(\g<numbers>)", " ".join(text.split()))


def _expand(numbers: str) -> Iterator[int]:
    for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", numbers):
        if int(last or first) - int(first) <= LONGEST_RANGE:
            yield from range(int(first), int(last or first) + 1)
