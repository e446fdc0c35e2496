"""The texts that an editor shows, and edits of a range in them."""

from typing import Unpack

from engine.errors import BadInput, Conflict
from knowledge.citations import Cited
from research.actions.cells import apply_report_edit
from research.actions.changes import Edited, Options, change_session
from research.actions.steps import StepEdit, apply_step_edits
from research.models import ResearchSession
from research.sheet import Sheet
from research.sheet.selections import Selection, Target, new_goal
from web.models import User


def read_document(sheet: Sheet, target: Target) -> tuple[Cited, int | None]:
    """With its version, if it is findings or the report."""
    if target.part in ("findings", "report"):
        cell = sheet.cell(target.step_id)
        return cell.cited, cell.version
    return Cited(sheet.plan_text.content if target.step_id is None else sheet.step(target.step_id).goal), None


def read_version(sheet: Sheet, target: Target, version: int | None) -> tuple[Cited, int | None]:
    """As `read_document`, unless it was written anew since `version`, which numbered its quotes otherwise."""
    document, current = read_document(sheet, target)
    if None not in (version, current) and version != current:
        message = f"This text is at version {current}, not {version}. Load it again, then select the words anew."
        raise Conflict(message, code="stale_selection")
    return document, current


def apply_selection(
    *,
    session: ResearchSession,
    user: User,
    target: Target,
    selection: Selection,
    step_id: int | None = None,
    version: int | None = None,
    **options: Unpack[Options],
) -> Edited:
    """Replace a range of a document. With `step_id`, the edit must be one of that step."""

    def change(sheet: Sheet) -> Edited:
        # Read under the lock: the selection is checked against the very text that it changes.
        document = read_version(sheet, target, version)[0].text
        if target.part == "report":
            return apply_report_edit(sheet, selection.apply(document))
        if target.step_id is None:
            edits = [StepEdit(key, goal) for key, goal in sheet.plan_text.new_goals(selection).items()]
        elif target.part == "goal":
            edits = [StepEdit(target.step_id, new_goal(target.step_id, document, selection))]
        else:
            edits = [StepEdit(target.step_id, findings=selection.apply(document))]
        # A selection may run over other steps' lines, if it leaves them as they are.
        edits = [
            edit for edit in edits if edit.step_id == step_id or edit.goal != sheet.step(edit.step_id).goal
        ] or edits
        if step_id is not None and [edit.step_id for edit in edits] != [step_id]:
            raise BadInput(f"The edit is not within step {step_id}.", field="step_id")
        return apply_step_edits(sheet, edits)

    return change_session(session, user, change, **options)
