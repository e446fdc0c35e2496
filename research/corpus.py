"""The released address of `knowledge.search.index.Corpus`."""

from knowledge.search.index import Corpus, SourceText

__all__ = ["Corpus", "SourceText"]
