"""The texts that an editor shows, and edits of a range in them."""

from engine.errors import BadInput
from research.actions.edits import Edited, StepEdit, apply_report_edit, apply_step_edits, change_session
from research.editor import Selection, Target, new_goal
from research.models import ResearchSession
from research.sheet import Sheet
from web.models import User


def read_document(sheet: Sheet, target: Target) -> str:
    if target.step_id is None:
        return sheet.plan_text.content if target.part == "plan" else sheet.report.cited.text
    step = sheet.step(target.step_id)
    return step.goal if target.part == "goal" else step.cited.text


def apply_selection(
    *,
    session: ResearchSession,
    user: User,
    target: Target,
    selection: Selection,
    step_id: int | None = None,
    revision: int | None = None,
    regenerate_report: bool = True,
    dry_run: bool = False,
) -> Edited:
    """Replace a range of a document. With `step_id`, the edit must be one of that step."""

    def change(sheet: Sheet) -> Edited:
        # Read under the lock: the selection is checked against the very text that it changes.
        document = read_document(sheet, target)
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

    return change_session(
        session, user, change, revision=revision, regenerate_report=regenerate_report, dry_run=dry_run
    )
