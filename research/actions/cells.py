"""What a person can do to findings and to the report alike: write them, restore a version, have them written again."""

from functools import partial
from typing import Unpack

from engine.events import emit
from knowledge.claims.drafts import written_claims
from research import limits
from research.actions.changes import Edited, Options, change_session, checked, require_approval
from research.events import ReportReady
from research.models import Cell, ResearchSession, ResearchStep
from research.sheet import Sheet
from web.models import User


def edit_report(
    *, session: ResearchSession, user: User, content: str, version: int | None = None, **options: Unpack[Options]
) -> Edited:
    change = partial(apply_report_edit, content=content, version=version)
    return change_session(session, user, change, **options)


def apply_report_edit(sheet: Sheet, content: str, version: int | None = None) -> Edited:
    write_cell(sheet, sheet.report, content, version, "content")
    return _edited(sheet.report, written=True)


def restore_version(
    *, session: ResearchSession, user: User, step_id: int | None, version: int, **options: Unpack[Options]
) -> Edited:
    """An earlier version of a step's findings, or with no step of the report, becomes the newest. It is pinned."""

    def change(sheet: Sheet) -> Edited:
        cell = sheet.cell(step_id)
        write_cell(sheet, cell, sheet.at(cell, version)[0].text, version, "version")
        return _edited(cell, written=True)

    return change_session(session, user, change, **options)


def rerun(*, session: ResearchSession, user: User, step_id: int | None, **options: Unpack[Options]) -> Edited:
    """Replaces a step's findings, or with no step the report. Pinned text stays pinned until the new text lands."""

    def change(sheet: Sheet) -> Edited:
        cell = sheet.cell(step_id)
        require_approval(sheet)
        cell.redo, cell.requests = True, cell.requests + 1
        cell.save()
        sheet.recalculate()
        return _edited(cell, written=False)

    return change_session(session, user, change, is_edit=False, **options)


def write_cell(sheet: Sheet, cell: Cell, text: str, version: int | None, field: str) -> None:
    """A person's text, word for word. Its markers cite what they did in `version`."""
    require_approval(sheet)
    seen, earlier = sheet.at(cell, version)
    cited = seen.rewritten(checked(text, field, limits.WRITTEN_CHARACTERS))
    notes: dict[str, object] = {"claims": written_claims(sheet.session.question, cited, earlier.get("claims", ()))}
    if isinstance(cell, ResearchStep):
        notes |= {"goal": cell.goal, **{name: earlier.get(name, []) for name in ("sources", "searches")}}
    artifact = sheet.write(cell, cited, by_person=True, **notes)
    if cell is sheet.report:
        emit(sheet.run, ReportReady(artifact.version, artifact))


def _edited(cell: Cell, *, written: bool) -> Edited:
    if isinstance(cell, ResearchStep):
        return Edited(step_id=cell.step_id, old_goal=cell.goal, new_goal=cell.goal)
    return Edited(needs_no_call=written)
