"""The report, ready to be made a file."""

from engine.errors import Conflict
from knowledge.citations.exports import Export
from knowledge.versions import replaced_notices, urls_of
from research.coverage import coverage_of
from research.sheet import Sheet


def export_of(sheet: Sheet) -> Export:
    report, wording = sheet.report, sheet.wording
    if report.artifact is None:
        raise Conflict(f"There is no report yet: this research is {sheet.run.status}.")
    notices = [wording.stale] if sheet.is_outdated(report) else []
    notices += replaced_notices(sheet.replaced(report), wording)
    if report.notes.get("cut"):
        notices.append(wording.cut)
    cited = coverage_of(sheet).stated_after(report.cited, wording)
    return Export(sheet.session.question, cited, wording, urls_of(cited), notices)
