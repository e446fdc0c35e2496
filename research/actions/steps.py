"""Changes to the plan's steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

from engine.errors import BadInput, Conflict
from knowledge.claims.drafts import written_claims
from research import limits
from research.actions.cells import pin, write_cell
from research.actions.changes import Edited, Options, change_session, checked, require_approval, require_plan
from research.models import ResearchSession, ResearchStep
from research.sheet import Sheet
from research.sheet.columns import Columns, checked_columns
from research.sheet.graph import order
from web.models import User


@dataclass(frozen=True)
class StepEdit:
    """None leaves a part as it is."""

    step_id: int
    goal: str | None = None
    depends_on: Sequence[int] | None = None
    findings: str | None = None
    version: int | None = None  # Of the findings that the person started from.
    inputs: str | None = None  # As the step had them then.
    columns: Columns | None = None


def edit_steps(
    *, session: ResearchSession, user: User, edits: Sequence[StepEdit], **options: Unpack[Options]
) -> Edited:
    change = partial(apply_step_edits, edits=edits)
    return change_session(session, user, change, **options)


def apply_step_edits(sheet: Sheet, edits: Sequence[StepEdit]) -> Edited:
    if len({edit.step_id for edit in edits}) < len(edits):
        raise BadInput("Each step can be edited once in a request.", field="steps")
    steps = [sheet.step(edit.step_id) for edit in edits]
    # If the person saw the inputs as they are, their findings answer to all that this same request changes.
    has_seen = {step.step_id for step, edit in zip(steps, edits, strict=True) if edit.inputs == sheet.inputs(step)}
    outcomes, written = [], {}
    for step, edit in zip(steps, edits, strict=True):
        old_goal, replanned = step.goal, _replan(sheet, step, edit)
        # A client that sends whole steps back has not written their findings. Sent alone, the same text is pinned.
        seen, _ = sheet.at(step, edit.version)
        echoed = (edit.goal, edit.depends_on, edit.columns) != (None, None, None) and edit.findings == seen.text
        findings = None if echoed else edit.findings
        if findings is not None:
            written[step.step_id] = findings, edit
        changed = replanned or findings is not None
        outcomes.append(Edited(changed=changed, step_id=step.step_id, old_goal=old_goal, new_goal=step.goal))
    for step_id in order({key: step.depends_on for key, step in sheet.steps.items()}):
        if step_id in written:
            step, (text, edit) = sheet.steps[step_id], written[step_id]
            inputs = sheet.inputs(step) if step_id in has_seen else edit.inputs
            write_cell(sheet, step, text, "findings", edit.version, inputs)
    return next((outcome for outcome in outcomes if outcome.changed), outcomes[0])


def add_step(
    *,
    session: ResearchSession,
    user: User,
    goal: str,
    depends_on: Sequence[int] | None = None,
    columns: Columns | None = None,
    step_id: int | None = None,
    **options: Unpack[Options],
) -> Edited:
    def change(sheet: Sheet) -> Edited:
        require_plan(sheet)
        new_id = max(sheet.steps) + 1 if step_id is None else step_id
        if new_id in sheet.steps:
            raise Conflict(f"The plan already has a step {new_id}.")
        step = sheet.new_step(new_id)
        _replan(sheet, step, StepEdit(new_id, goal, depends_on, columns=columns))
        return Edited(step_id=new_id, new_goal=step.goal)

    return change_session(session, user, change, **options)


def delete_step(*, session: ResearchSession, user: User, step_id: int, **options: Unpack[Options]) -> Edited:
    def change(sheet: Sheet) -> Edited:
        step = sheet.step(step_id)
        require_plan(sheet)
        if dependents := [str(other.step_id) for other in sheet.steps.values() if step_id in other.depends_on]:
            raise Conflict(f"Step {step_id} is needed by step {' and '.join(dependents)}. Change that first.")
        if len(sheet.steps) == 1:
            raise Conflict("A plan needs at least one step. Edit this one instead.")
        sheet.steps.pop(step_id).delete()
        sheet.recalculate()
        return Edited(step_id=step_id, old_goal=step.goal)

    return change_session(session, user, change, **options)


def restore_version(
    *, session: ResearchSession, user: User, step_id: int | None, version: int, **options: Unpack[Options]
) -> Edited:
    """An earlier version of a step's findings, with its goal and columns, or of the report, becomes the newest.

    It is pinned, and is stale unless what it was made from is as it was.
    """

    def change(sheet: Sheet) -> Edited:
        cell = sheet.cell(step_id)
        require_approval(sheet)
        cited, notes = sheet.at(cell, version)
        checked(cited.text, "version", limits.WRITTEN_CHARACTERS)
        if len(cited.quotes) < len(notes["citations"]):  # Their source was deleted.
            notes = notes | {"claims": written_claims(session.question, cited, notes.get("claims", ()))}
        edited = Edited(needs_no_call=True)
        if isinstance(cell, ResearchStep):
            edited = Edited(step_id=step_id, old_goal=cell.goal, new_goal=notes["goal"])
            columns = notes.get("columns", [])
            _replan(sheet, cell, StepEdit(cell.step_id, notes["goal"], [] if columns else None, columns=columns))
        pin(sheet, cell, cited, {"basis": "", "heard": 0} | notes)
        return edited

    return change_session(session, user, change, **options)


def _replan(sheet: Sheet, step: ResearchStep, edit: StepEdit) -> bool:
    goal = step.goal if edit.goal is None else checked(edit.goal.strip(), "goal", limits.GOAL_CHARACTERS)
    depends_on = step.depends_on if edit.depends_on is None else sorted(set(edit.depends_on))
    columns = checked_columns(step.columns if edit.columns is None else edit.columns, depends_on)
    if (goal, depends_on, columns) == (step.goal, step.depends_on, step.columns):
        return False
    require_plan(sheet)
    step.goal, step.depends_on, step.columns = goal, depends_on, columns
    step.requests += sheet.approved
    step.save()
    sheet.recalculate()
    return True
