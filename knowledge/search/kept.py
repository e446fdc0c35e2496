"""What this process keeps in memory of the indexes that it has searched lately."""

import threading
from collections import OrderedDict
from typing import TYPE_CHECKING
from uuid import UUID

from knowledge.models import SearchIndex

if TYPE_CHECKING:
    from knowledge.search.blocks import Block

KEPT_BYTES = 400 * 2**20

_kept: "OrderedDict[UUID, list[Block]]" = OrderedDict()
_lock = threading.Lock()


def kept(index_id: UUID) -> "list[Block]":
    with _lock:
        return list(_kept.get(index_id, ()))


def keep(index_id: UUID, blocks: "list[Block]") -> None:
    with _lock:
        _kept[index_id] = blocks
        _kept.move_to_end(index_id)
        while len(_kept) > 1 and sum(block.nbytes for blocks in _kept.values() for block in blocks) > KEPT_BYTES:
            _kept.popitem(last=False)


def forget(index_id: UUID) -> None:
    with _lock:
        _kept.pop(index_id, None)


def forget_deleted() -> bool:
    """Those that went with their owner, or that another process deleted."""
    with _lock:
        ids = set(_kept)
    for index_id in ids - set(SearchIndex.objects.filter(id__in=ids).values_list("id", flat=True)):
        forget(index_id)
    return False
