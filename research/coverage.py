"""How much of each source the steps were shown for their present findings."""

from knowledge.reading.coverage import Coverage, merged, shares_of
from research.sheet import Sheet


def coverage_of(sheet: Sheet) -> Coverage:
    """Empty if some findings drew on sources and nothing records which parts."""
    notes = [step.notes for step in sheet.steps.values()]
    if any(each.get("sources") and "read" not in each for each in notes):
        return Coverage([])
    shares = shares_of(merged(each.get("read") for each in notes))
    # A step that ran since a source was replaced has read its new version.
    own = sheet.session.sources
    read = own.all_versions().filter(id__in=shares)
    return Coverage.of(read | own.all_versions().filter(id__in=own.exclude(lineage__in=read.values("lineage"))), shares)
