"""Holds what was written against the new versions of its sources."""

from collections import defaultdict
from collections.abc import Mapping

from knowledge.citations import Cited
from knowledge.revisions import Revision
from research.models import Cell


def has_read_changes(cell: Cell, revision: Revision) -> bool:
    """Whether the text that it was shown or cites of the old version is otherwise in the new one."""
    old_id, notes = str(revision.old.id), cell.notes
    quotes = [quote for quote in cell.cited.quotes.values() if old_id in quote.source_ids]
    if old_id in notes.get("queried", ()) or not all(map(revision.carried, quotes)):
        return True
    # With no record of the parts, it may have read any.
    read = notes["read"].get(old_id, ()) if "read" in notes else [(0, revision.old.characters)]
    return any(revision.alters(start, end) for start, end in read)


def carry(cell: Cell, revisions: Mapping[str, Revision]) -> None:
    """Move its quotes, and the record of what it read, to the new versions. A quote that changed stays with the old."""
    cited, notes = cell.cited, cell.notes
    quotes = {
        marker: revisions[quote.source_id].carried(quote) or quote if quote.source_id in revisions else quote
        for marker, quote in cited.quotes.items()
    }
    sources = {revisions[key].new_id if key in revisions else key for key in cell.source_ids}
    cell.carried = {"citations": Cited("", quotes).citations, "sources": sorted(sources)}
    if "read" in notes:
        read: dict[str, list[list[int]]] = defaultdict(list)
        for key, spans in notes["read"].items():
            if revision := revisions.get(key):
                read[revision.new_id] += [list(moved) for span in spans if (moved := revision.moved(*span))]
            else:
                read[key] += spans
        cell.carried["read"] = dict(read)
    cell.save(update_fields=["carried"])
