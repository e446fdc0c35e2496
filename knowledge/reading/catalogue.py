"""A shelf's sources by name: as a prompt lists them, as a model asks for one, and as a person mentions one."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from django.db.models import QuerySet

from engine.text.accents import folded
from engine.text.tidy import one_line
from engine.text.tokens import estimate_tokens
from knowledge import limits
from knowledge.citations import unmarked
from knowledge.models import Source
from knowledge.queries.database import FORMATS
from knowledge.reading.coverage import Shares, percent

NAME_CHARACTERS = 120
MOST_NAMED = 20
FEW_SOURCES = 20
MOST_OFFERED = 8
LEAST_NAME_BYTES = 3
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z\d]{0,4}$")

ON_GAPS = (
    "Say that a source lacks something only if you have read it whole. "
    "Otherwise say that it was not found in what was read."
)


class NoSuchSource(Exception):
    """Its text is for the model."""


@dataclass(frozen=True)
class Entry:
    id: str
    name: str  # Unlike a title, it is no other's.
    characters: int
    is_sheet: bool
    spellings: frozenset[str]  # Of its title and its file's name, with and without folders and extension.


class Catalogue:
    def __init__(self, sources: QuerySet[Source]) -> None:
        self._rows = sources.order_by("id").values_list("id", "title", "filename", "characters", "format")

    @cached_property
    def entries(self) -> list[Entry]:
        entries, taken = [], Counter[str]()
        for pk, title, filename, size, form in self._rows:
            name, spellings = _names(title, filename)
            taken[name] += 1
            own_name = name if taken[name] == 1 else f"{name} #{taken[name]}"
            entries.append(Entry(str(pk), own_name, size, form in FORMATS, spellings))
        return entries

    def called(self, name: str) -> Entry:
        """The one that a model means."""
        words = _words(name)
        found = [entry for entry in self.entries if entry.name == name.strip()]
        found = found or [entry for entry in self.entries if words in entry.spellings]
        found = found or [entry for entry in self.entries if words and words in _words(entry.name)]
        if len(found) == 1:
            return found[0]
        names = [entry.name for entry in found or self.entries]
        close = get_close_matches(name[:NAME_CHARACTERS], names, MOST_OFFERED, cutoff=0)
        problem = "Several sources have that name" if found else "No source has that name"
        raise NoSuchSource(f"{problem}. Give one as it is listed, such as:\n" + "\n".join(close))

    def named_in(self, text: str) -> dict[Entry, bool]:
        """Those that it mentions, each with whether that is beyond doubt: among many sources, one word may be chance.

        "Report 2024" names that source, and not the one called "Report" as well.
        """
        words = _words(text)
        by_spelling: dict[str, list[Entry]] = {}
        for entry in self.entries:
            for spelling in entry.spellings:
                if spelling in words and len(spelling.encode()) >= LEAST_NAME_BYTES:
                    by_spelling.setdefault(spelling, []).append(entry)
        named: dict[Entry, bool] = {}
        for spelling in sorted(by_spelling, key=lambda spelling: (-len(spelling), spelling)):
            # Scripts that are written without spaces have no ends of words to look for.
            words, count = re.subn(rf"(?<![a-z\d]){re.escape(spelling)}(?![a-z\d])", "|", words)
            for entry in by_spelling[spelling][: MOST_NAMED - len(named)] if count else ():
                named.setdefault(entry, len(self.entries) <= FEW_SOURCES or not spelling.isalpha())
        return named

    def read_whole(self, shares: Shares) -> Iterator[str]:
        """The sources are loaded only if it is gone through."""
        yield from (entry.name for entry in self.entries if shares.get(entry.id) == 1)

    def listed(self, tokens: int, shown: Shares | None = None) -> str:
        """As many as fit, one to a line, with how much of each is `shown` if that is known."""
        lines: list[str] = []
        for entry in self.entries:
            share = None if shown is None else shown.get(entry.id, 0)
            line = f"“{entry.name}”: {entry.characters:,} characters{_state(share)}"
            if (tokens := tokens - estimate_tokens(line)) < 0:
                return "\n".join([*lines, f"({len(self.entries) - len(lines):,} sources are not listed.)"])
            lines.append(line)
        return "\n".join(lines)


def _state(share: float | None) -> str:
    if share is None:
        return ""
    if share == 1:
        return ", shown whole"
    return f", {percent(share)} shown" if share else ", not shown"


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", folded(text)))


@lru_cache(maxsize=limits.BATCH_SOURCES)
def _names(title: str, filename: str) -> tuple[str, frozenset[str]]:
    """As it is listed, and its spellings."""
    listed = title if filename in ("", title) else f"{one_line(title, NAME_CHARACTERS // 2)} ({filename})"
    names = {title, filename, filename.rpartition("/")[2]}
    spellings = map(_words, names | {_EXTENSION.sub("", name) for name in names})
    return unmarked(one_line(listed, NAME_CHARACTERS)), frozenset(filter(None, spellings))
