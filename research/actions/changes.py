"""The one way to change a session: it validates, saves, marks what is stale and queues the rerun in one transaction."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypedDict
from uuid import UUID

from django.db import transaction

from engine.actions import command, take_edit
from engine.artifacts import add_artifact
from engine.errors import BadInput, Conflict
from engine.events import emit
from engine.models import Status
from engine.workflow import digest
from knowledge.limits import LOOK_UPS
from research.access import RESEARCH
from research.events import ResearchEdited
from research.models import ResearchSession, ResearchStep
from research.sheet import Sheet, Stage
from research.sheet.columns import Columns
from research.sheet.graph import order
from research.sheet.refreshes import end_refresh
from web.access import Verb
from web.models import User

CHECKING_CALLS = 3  # The check, the mending, and the check of what was mended.


class Options(TypedDict, total=False):
    """What every change takes, and passes on to `change_session`."""

    revision: int | None
    regenerate_report: bool
    dry_run: bool


@dataclass(kw_only=True)
class Edited:
    """What an edit did, or with `dry_run` would do. The step named is the first that it changed."""

    changed: bool = True
    needs_no_call: bool = False  # Nothing reads what it changed, so it is no reason to restart a stopped run.
    session_id: UUID | None = None
    step_id: int | None = None
    old_goal: str | None = None
    new_goal: str | None = None
    revision: int = 0
    status: str = ""  # Of the run.
    dry_run: bool = False
    stale_steps: list[int] = field(default_factory=list)
    flagged_steps: list[int] = field(default_factory=list)
    report_rerun_required: bool = False
    report_flagged: bool = False
    estimated_calls: int = 0
    report_calls: int = 0
    look_up_calls: int = 0
    step_rerun_status: str | None = None
    step_rerun_error: str | None = None

    @property
    def step_rerun_required(self) -> bool:
        return bool(self.stale_steps)


def change_session(
    session: ResearchSession,
    user: User,
    change: Callable[[Sheet], Edited],
    *,
    revision: int | None = None,
    regenerate_report: bool = True,
    dry_run: bool = False,
    is_edit: bool = True,
) -> Edited:
    """A dry run is the same change, rolled back, so it cannot disagree with it."""
    RESEARCH.find(user, session.pk, Verb.EDIT)
    with transaction.atomic():
        with command(session.pk, user) as run:
            sheet = Sheet.load(run)
            current, outline, status = sheet.session.revision, sheet.outline, run.status
            require_revision(sheet, revision)
            _drop_stopped_requests(sheet)
            with sheet.announcing():
                edited = change(sheet)
                order({step_id: step.depends_on for step_id, step in sheet.steps.items()})  # Refuses a cycle.
                if edited.changed and is_edit:
                    _record_edit(sheet, plan_changed=sheet.outline != outline)
            stays_stopped = edited.needs_no_call and sheet.is_stopped and (sheet.has_work or status == Status.CANCELLED)
            if edited.changed:
                sheet.report.held = not regenerate_report
                sheet.report.redo &= regenerate_report
                sheet.report.save(update_fields=["held", "redo"])
                end_refresh(sheet)
            if edited.changed and not stays_stopped:
                _queue(sheet, replanned=is_edit)
            edited.session_id, edited.dry_run = run.id, dry_run
            edited.revision, edited.status = (current, status) if dry_run else (sheet.session.revision, run.status)
            if sheet.approved and not stays_stopped:
                _foretell(sheet, edited)
            if not dry_run:
                edited.step_rerun_status, edited.step_rerun_error = sheet.rerun_progress(edited.stale_steps)
        transaction.set_rollback(dry_run or not edited.changed)
    return edited


def _drop_stopped_requests(sheet: Sheet) -> None:
    """What was asked of a run that was then cancelled, or failed, goes on by a retry, and by no later change."""
    if not sheet.is_stopped:
        return
    for cell in sheet.cells:
        if cell.redo and cell.pinned:
            cell.redo = False
            cell.save(update_fields=["redo"])
    sheet.recalculate()


def require_revision(sheet: Sheet, revision: int | None) -> None:
    if revision not in (None, current := sheet.session.revision):
        message = f"This research is at revision {current}, not {revision}. Load it again, then repeat the edit."
        raise Conflict(message, code="stale_revision")


def require_plan(sheet: Sheet) -> None:
    if sheet.session.stage == Stage.PROPOSING:
        raise Conflict("The model is writing the plan. Edit it once it is proposed.")


def require_approval(sheet: Sheet) -> None:
    if not sheet.approved:
        raise Conflict("The plan is not approved yet. Approve it first.")


def checked(text: str, name: str, limit: int) -> str:
    if not text.strip():
        raise BadInput(f"The {name} cannot be empty.", field=name)
    if len(text) > limit:
        raise BadInput(f"The {name} can have up to {limit:,} characters.", field=name)
    return text


def _foretell(sheet: Sheet, edited: Edited) -> None:
    report = sheet.report
    edited.stale_steps, edited.flagged_steps = sheet.plan.due, sheet.plan.flagged
    edited.report_rerun_required = sheet.is_due(report)
    edited.report_flagged = report.pinned and sheet.is_stale(report) and not edited.report_rerun_required
    steps, each = [sheet.steps[key] for key in edited.stale_steps], 1 + CHECKING_CALLS if sheet.session.verify else 1
    texts = sum(not step.columns for step in steps)
    edited.report_calls, edited.look_up_calls = each if edited.report_rerun_required else 0, texts * LOOK_UPS
    edited.estimated_calls = texts * each + edited.report_calls
    edited.estimated_calls += sum(_rows_to_ask(sheet, step) for step in steps if step.columns)


def _rows_to_ask(sheet: Sheet, step: ResearchStep) -> int:
    def questions(columns: Columns) -> set[str]:
        return {digest(column["ask"], column["type"], column["choices"]) for column in columns}

    current, notes = sheet.session.sources.all_versions().current(), step.notes
    sources = set(map(str, current.values_list("id", flat=True)))
    if step.asks_afresh or "table" not in notes or not questions(step.columns) <= questions(notes["columns"]):
        return len(sources)
    assert step.artifact
    # Its own notes name the versions that it read, wherever a refresh has carried them since.
    return min(len(sources), len(sources - set(step.artifact.data["sources"])) + sum(notes["table"]["failed"].values()))


def _queue(sheet: Sheet, *, replanned: bool) -> None:
    """Wake the run if the change leaves it work. Before approval that is only to ask about a new plan."""
    is_settled = sheet.run.status == Status.COMPLETED and not sheet.has_work
    if (sheet.approved or replanned) and not is_settled:
        take_edit(sheet.run)


def _record_edit(sheet: Sheet, *, plan_changed: bool) -> None:
    session = sheet.session
    session.revision += 1
    if session.stage == Stage.REJECTED:
        session.stage = Stage.PROPOSED
    session.save(update_fields=["revision", "stage"])
    if plan_changed:
        add_artifact(sheet.run, "plan", sheet.plan_text.content, data={"steps": sheet.outline}, by_person=True)
    emit(sheet.run, ResearchEdited(session.revision))
