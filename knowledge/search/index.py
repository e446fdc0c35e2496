"""A passage, and a search by words over texts that are not stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knowledge.citations import Quote
from knowledge.search.shards import Piece, Text, pieces_of
from knowledge.sentences import sentences

PASSAGES_PER_GOAL = 12
# A passage that scores less than this share of the best one only shares a word with the goal.
RELEVANT_SHARE = 0.3


class SourceText(NamedTuple):
    id: str
    title: str
    text: str
    page_starts: Sequence[int] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    source_id: str
    source_title: str
    page: int | None
    text: str
    start: int
    end: int
    section: str | None = None

    @classmethod
    def of(cls, source_id: str, source_title: str, piece: Piece) -> "Passage":
        return cls(source_id, source_title, piece.page, piece.text, piece.start, piece.end, piece.section)

    def quotes(self) -> list[Quote]:
        source = self.source_id, self.source_title, self.page
        return [
            Quote(*source, self.text[a:b], self.start + a, self.start + b, self.section)
            for a, b in sentences(self.text)
        ]


class Corpus:
    def __init__(self, sources: Iterable[SourceText]) -> None:
        from engine.text.search import Index

        self.passages = [
            Passage.of(s.id, s.title, piece) for s in sources for piece in pieces_of(Text(s.text, s.page_starts))
        ]
        self.characters = sum(len(passage.text) for passage in self.passages)
        self._index = Index([passage.text for passage in self.passages])

    def search(self, query: str, limit: int) -> list[tuple[Passage, float]]:
        return [(self.passages[position], score) for position, score in self._index.search(query, limit)]

    def relevant(self, goal: str) -> list[Passage]:
        """What a step with this goal reads, best first."""
        found = self.search(goal, PASSAGES_PER_GOAL)
        return [passage for passage, score in found if score >= found[0][1] * RELEVANT_SHARE]
