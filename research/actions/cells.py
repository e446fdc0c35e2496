"""What a person can do to findings and to the report alike: write them, or have them written again."""

from functools import cache, partial
from typing import Any, Unpack

from engine.errors import BadInput
from engine.events import emit
from knowledge.citations import Cited
from knowledge.claims.drafts import written_claims
from research import limits
from research.actions.changes import Edited, Options, change_session, checked, require_approval
from research.events import ReportReady
from research.models import Cell, ResearchSession, ResearchStep
from research.sheet import Sheet
from research.sheet.pasted import with_named, with_pasted
from web.models import User

PASTED_VERSIONS = 10  # A sentence may also come from its history.
ENDING_CHARACTERS = 40  # A report that was cut short is so until its end is changed.


def edit_report(
    *,
    session: ResearchSession,
    user: User,
    content: str,
    version: int | None = None,
    inputs: str | None = None,
    **options: Unpack[Options],
) -> Edited:
    change = partial(apply_report_edit, content=content, version=version, inputs=inputs)
    return change_session(session, user, change, **options)


def apply_report_edit(sheet: Sheet, content: str, version: int | None = None, inputs: str | None = None) -> Edited:
    write_cell(sheet, sheet.report, content, "content", version, inputs)
    return Edited(needs_no_call=True)


def rerun(*, session: ResearchSession, user: User, step_id: int | None, **options: Unpack[Options]) -> Edited:
    """Replaces a step's findings, or with no step the report. Pinned text stays pinned until the new text lands."""

    def change(sheet: Sheet) -> Edited:
        cell = sheet.cell(step_id)
        require_approval(sheet)
        cell.redo, cell.requests = True, cell.requests + 1
        cell.save()
        sheet.recalculate()
        if isinstance(cell, ResearchStep):
            return Edited(step_id=step_id, old_goal=cell.goal, new_goal=cell.goal)
        return Edited()

    return change_session(session, user, change, is_edit=False, **options)


def write_cell(sheet: Sheet, cell: Cell, text: str, field: str, version: int | None, inputs: str | None) -> None:
    """A person's text. Its markers cite what they did in `version`, or in the text that they were pasted from.

    It answers to the `inputs` that the person saw. Without them, it is as fresh as the version that it began from,
    or, if that is the newest, it answers to the inputs as they are.
    """
    require_approval(sheet)
    seen, earlier = sheet.at(cell, version)
    others = [other.cited for other in sheet.cells]
    others += [sheet.at(cell, number)[0] for number in range(cell.version - 1, 0, -1)[:PASTED_VERSIONS]]
    cited = with_pasted(seen, checked(text, field, limits.WRITTEN_CHARACTERS), others)
    cited = with_named(cited, cache(partial(_named_text, sheet, field)))
    notes: dict[str, Any] = {name: earlier[name] for name in ("sources", "searches", "read") if name in earlier}
    notes["claims"] = written_claims(sheet.session.question, cited, earlier.get("claims", ()))
    if isinstance(cell, ResearchStep):
        notes |= {"goal": cell.goal} | ({"columns": cell.columns} if cell.columns else {})
        if cited == seen:  # Otherwise a query would count values that the person has corrected.
            notes |= {name: earlier[name] for name in ("columns", "table", "table_id") if name in earlier}
    elif earlier.get("cut") and cited.text.rstrip().endswith(seen.text.rstrip()[-ENDING_CHARACTERS:]):
        notes["cut"] = True
    is_overtaken = version not in (None, cell.version) or (cell is sheet.report and _is_being_rewritten(sheet))
    if inputs != sheet.inputs(cell) and (inputs or is_overtaken):
        notes |= {"basis": inputs or earlier.get("basis", ""), "heard": earlier.get("heard", 0)}
    pin(sheet, cell, cited, notes)


def _named_text(sheet: Sheet, field: str, step_id: int | None, version: int | None) -> Cited:
    if step_id is not None and step_id not in sheet.steps:
        raise BadInput(f"A marker names step {step_id}, which is not in the plan.", field=field)
    return sheet.at(sheet.cell(step_id), version)[0]


def pin(sheet: Sheet, cell: Cell, cited: Cited, notes: dict[str, Any]) -> None:
    artifact = sheet.write(cell, cited, by_person=True, **notes)
    if cell is sheet.report:
        emit(sheet.run, ReportReady(artifact.version, artifact))


def _is_being_rewritten(sheet: Sheet) -> bool:
    return sheet.report.artifact is not None and sheet.is_due(sheet.report) and not sheet.is_stopped
