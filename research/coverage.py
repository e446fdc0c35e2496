"""How much of each source the steps were shown for their present findings."""

from knowledge.reading import Shelf
from knowledge.reading.coverage import Coverage, merged, shares_of
from research.sheet import Sheet


def coverage_of(sheet: Sheet) -> Coverage:
    """Empty if some findings drew on sources and nothing records which parts."""
    notes = [step.notes for step in sheet.steps.values()]
    if any(each.get("sources") and "read" not in each for each in notes):
        return Coverage([])
    shares = shares_of(merged(each.get("read") for each in notes))
    shelf = Shelf(sheet.run.owner_id, sheet.session.batch_id, sheet.session.sources.all())
    return Coverage.of(shelf.as_read(shares), shares)
