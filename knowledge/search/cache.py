"""Search indexes, kept in each process's memory. Sources never change, so their ids say which index to use."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from uuid import UUID

from django.db.models import QuerySet

from knowledge.models import Source
from knowledge.search.index import Corpus, SourceText

KEPT_CHARACTERS = 50_000_000
KEPT_INDEXES = 32


class _Slot:
    """Steps that start together wait for one index to be built."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.corpus: Corpus | None = None


_slots: OrderedDict[tuple[UUID, ...], _Slot] = OrderedDict()
_slots_lock = threading.Lock()


def corpus_of(sources: QuerySet[Source]) -> Corpus:
    """The first call for a set of sources indexes them, which takes time: make it outside any transaction."""
    ids = tuple(sources.order_by("id").values_list("id", flat=True))
    with _slots_lock:
        slot = _slots.setdefault(ids, _Slot())
        _slots.move_to_end(ids)
    with slot.lock:
        if slot.corpus is None:
            slot.corpus = Corpus(_texts(ids))
            _evict()
        return slot.corpus


def _texts(ids: tuple[UUID, ...]) -> Iterator[SourceText]:
    for start in range(0, len(ids), 200):
        rows = Source.objects.filter(id__in=ids[start : start + 200]).order_by("id")
        for source_id, title, text, page_starts in rows.values_list("id", "title", "text", "page_starts"):
            yield SourceText(str(source_id), title, text, page_starts)


def _evict() -> None:
    with _slots_lock:
        while len(_slots) > KEPT_INDEXES or (
            len(_slots) > 1 and sum(slot.corpus.characters for slot in _slots.values() if slot.corpus) > KEPT_CHARACTERS
        ):
            _slots.popitem(last=False)
