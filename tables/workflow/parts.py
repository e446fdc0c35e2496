"""A source's sentences, from some place on and as far as a prompt has room."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from engine.text.tokens import ASCII_PER_TOKEN
from knowledge.citations import Quote
from knowledge.models import Source
from knowledge.search.index import Passage
from knowledge.search.shards import Text, pieces_of


@dataclass(frozen=True)
class SourceText:
    id: UUID
    title: str
    text: str
    page_starts: list[int]
    sections: list[Any]

    @classmethod
    def all_of(cls, sources: QuerySet[Source]) -> "dict[UUID, SourceText]":
        return {row[0]: cls(*row) for row in sources.values_list("id", "title", "text", "page_starts", "sections")}

    def sentences(self, start: int, tokens: int) -> tuple[list[Quote], bool]:
        """More than fit in so many tokens, or else all that are left, and whether they are all."""
        end = start + int(max(tokens, 1000) * ASCII_PER_TOKEN * 2)
        pages_before = bisect_right(self.page_starts, start)
        open_section = [[0, *rest] for at, *rest in self.sections if at <= start][-1:]
        sections = [[at - start, *rest] for at, *rest in self.sections if start < at < end]
        pages = [at - start for at in self.page_starts if start < at < end]
        quotes: list[Quote] = []
        for piece in pieces_of(Text(self.text[start:end], pages, [*open_section, *sections])):
            passage = Passage.of(str(self.id), self.title, piece)
            if start or pages_before:
                page = pages_before + (piece.page or 0) or None
                passage = replace(passage, start=start + piece.start, end=start + piece.end, page=page)
            quotes += passage.quotes()
        # The cut may have fallen inside the last one.
        return (quotes, True) if end >= len(self.text) else (quotes[:-1] or quotes, False)
