"""A passage that search has found."""

from dataclasses import dataclass

from knowledge.citations import Quote
from knowledge.search.shards import Piece
from knowledge.sentences import sentences

PASSAGES_PER_GOAL = 12
# A passage that scores less than this share of the best one only shares a word with the goal.
RELEVANT_SHARE = 0.3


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
