"""The released address of `knowledge.search.index.Corpus`."""

from knowledge.search.index import Corpus, Passage, SourceText

__all__ = ["Corpus", "Passage", "SourceText"]
