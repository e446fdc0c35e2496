"""Changes to a session. Each validates, saves, marks what is stale and queues the rerun in one transaction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.db import transaction

from engine.actions import command, take_edit
from engine.artifacts import add_artifact
from engine.errors import BadInput, Conflict
from engine.events import emit
from engine.models import Status
from knowledge.actions import lock_batch
from knowledge.citations import Cited
from knowledge.search.cache import corpus_of
from knowledge.search.index import Corpus
from research import limits
from research.access import RESEARCH
from research.events import ReportReady, ResearchEdited
from research.graph import order
from research.models import Cell, ResearchSession, ResearchStep
from research.sheet import Sheet, Stage
from web.access import Verb
from web.models import User


@dataclass(frozen=True)
class StepEdit:
    """None leaves a part as it is."""

    step_id: int
    goal: str | None = None
    depends_on: Sequence[int] | None = None
    findings: str | None = None
    version: int | None = None  # Of the findings that the person started from.


@dataclass(kw_only=True)
class Edited:
    """What an edit did, or with `dry_run` would do. The step named is the first that it changed."""

    changed: bool = True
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
    step_rerun_status: str | None = None
    step_rerun_error: str | None = None

    @property
    def step_rerun_required(self) -> bool:
        return bool(self.stale_steps)

    @property
    def estimated_calls(self) -> int:
        return len(self.stale_steps) + self.report_rerun_required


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
    """The one way to change a session. A dry run is the same change, rolled back, so it cannot disagree with it."""
    RESEARCH.find(user, session.pk, Verb.EDIT)
    with transaction.atomic():
        with command(session.pk, user) as run:
            sheet = Sheet.load(run)
            current, outline, status = sheet.session.revision, sheet.outline, run.status
            if revision not in (None, current):
                message = (
                    f"This research is at revision {current}, not {revision}. Load it again, then repeat the edit."
                )
                raise Conflict(message, code="stale_revision")
            with sheet.announcing():
                edited = change(sheet)
                order({step_id: step.depends_on for step_id, step in sheet.steps.items()})  # Refuses a cycle.
                if edited.changed and is_edit:
                    _record_edit(sheet, plan_changed=sheet.outline != outline)
            if edited.changed:
                sheet.report.held = not regenerate_report
                sheet.report.save(update_fields=["held"])
                _queue(sheet, replanned=is_edit)
            edited.session_id, edited.dry_run = run.id, dry_run
            edited.revision, edited.status = (current, status) if dry_run else (sheet.session.revision, run.status)
            if sheet.approved:
                edited.stale_steps, edited.flagged_steps = sheet.plan.due, sheet.plan.flagged
                edited.report_rerun_required = sheet.is_due(sheet.report)
            if not dry_run:
                edited.step_rerun_status, edited.step_rerun_error = sheet.progress(edited.stale_steps)
        transaction.set_rollback(dry_run)
    return edited


def edit_steps(
    *,
    session: ResearchSession,
    user: User,
    revision: int | None,
    edits: Sequence[StepEdit],
    regenerate_report: bool = True,
    dry_run: bool = False,
) -> Edited:
    change = partial(apply_step_edits, edits=edits)
    return change_session(
        session, user, change, revision=revision, regenerate_report=regenerate_report, dry_run=dry_run
    )


def apply_step_edits(sheet: Sheet, edits: Sequence[StepEdit]) -> Edited:
    if len({edit.step_id for edit in edits}) < len(edits):
        raise BadInput("Each step can be edited once in a request.", field="steps")
    steps = [sheet.step(edit.step_id) for edit in edits]
    outcomes, written = [], []
    for step, edit in zip(steps, edits, strict=True):
        old_goal, replanned = step.goal, _replan(sheet, step, edit)
        # A client that sends whole steps back has not written their findings. Sent alone, the same text is pinned.
        seen = sheet.cited_at(step, edit.version)
        echoed = (edit.goal is not None or edit.depends_on is not None) and edit.findings == seen.text
        findings = None if echoed else edit.findings
        if findings is not None:
            written.append((step, seen, findings))
        changed = replanned or findings is not None
        outcomes.append(Edited(changed=changed, step_id=step.step_id, old_goal=old_goal, new_goal=step.goal))
    for step, seen, text in written:
        _write(sheet, step, seen, text, "findings")
    # Findings written together answer to each other as they are now.
    for step, *_ in written:
        sheet.settle(step)
    return next((outcome for outcome in outcomes if outcome.changed), outcomes[0])


def add_step(
    *,
    session: ResearchSession,
    user: User,
    goal: str,
    depends_on: Sequence[int] | None = None,
    step_id: int | None = None,
    revision: int | None = None,
    regenerate_report: bool = True,
    dry_run: bool = False,
) -> Edited:
    def change(sheet: Sheet) -> Edited:
        _require_plan(sheet)
        new_id = max(sheet.steps) + 1 if step_id is None else step_id
        if new_id in sheet.steps:
            raise Conflict(f"The plan already has a step {new_id}.")
        sheet.steps[new_id] = step = ResearchStep(session=sheet.session, step_id=new_id)
        _replan(sheet, step, StepEdit(new_id, goal, depends_on))
        return Edited(step_id=new_id, new_goal=step.goal)

    return change_session(
        session, user, change, revision=revision, regenerate_report=regenerate_report, dry_run=dry_run
    )


def delete_step(
    *,
    session: ResearchSession,
    user: User,
    step_id: int,
    revision: int | None = None,
    regenerate_report: bool = True,
    dry_run: bool = False,
) -> Edited:
    def change(sheet: Sheet) -> Edited:
        step = sheet.step(step_id)
        _require_plan(sheet)
        if dependents := [str(other.step_id) for other in sheet.steps.values() if step_id in other.depends_on]:
            raise Conflict(f"Step {step_id} is needed by step {' and '.join(dependents)}. Change that first.")
        if len(sheet.steps) == 1:
            raise Conflict("A plan needs at least one step. Edit this one instead.")
        sheet.steps.pop(step_id).delete()
        sheet.recalculate()
        return Edited(step_id=step_id, old_goal=step.goal)

    return change_session(
        session, user, change, revision=revision, regenerate_report=regenerate_report, dry_run=dry_run
    )


def edit_report(
    *,
    session: ResearchSession,
    user: User,
    revision: int | None,
    content: str,
    version: int | None = None,
    dry_run: bool = False,
) -> Edited:
    change = partial(apply_report_edit, content=content, version=version)
    return change_session(session, user, change, revision=revision, dry_run=dry_run)


def apply_report_edit(sheet: Sheet, content: str, version: int | None = None) -> Edited:
    _write(sheet, sheet.report, sheet.cited_at(sheet.report, version), content, "content")
    assert sheet.report.artifact
    emit(sheet.run, ReportReady(sheet.report.version, sheet.report.artifact))
    return Edited()


def rerun_step(
    *, session: ResearchSession, user: User, step_id: int, regenerate_report: bool = True, dry_run: bool = False
) -> Edited:
    """Replaces the step's findings, even if they are pinned."""

    def change(sheet: Sheet) -> Edited:
        step = sheet.step(step_id)
        _ask_again(sheet, step)
        return Edited(step_id=step_id, old_goal=step.goal, new_goal=step.goal)

    return change_session(session, user, change, regenerate_report=regenerate_report, dry_run=dry_run, is_edit=False)


def rerun_report(*, session: ResearchSession, user: User, dry_run: bool = False) -> Edited:
    """Replaces the report, even if it is pinned."""

    def change(sheet: Sheet) -> Edited:
        _ask_again(sheet, sheet.report)
        return Edited()

    return change_session(session, user, change, dry_run=dry_run, is_edit=False)


def refresh_sources(
    *, session: ResearchSession, user: User, regenerate_report: bool = True, dry_run: bool = False
) -> Edited:
    """Take in the batch's new sources, and rerun each step that would now read one of them."""
    # Indexing is slow, so it comes before the lock. A source that arrives meanwhile waits for the next refresh.
    corpus = corpus_of(session.batch.sources.all())
    change = partial(_take_in, corpus=corpus, indexed={passage.source_id for passage in corpus.passages})
    return change_session(session, user, change, regenerate_report=regenerate_report, dry_run=dry_run, is_edit=False)


def _take_in(sheet: Sheet, corpus: Corpus, indexed: set[str]) -> Edited:
    session = sheet.session
    lock_batch(session.batch_id)
    new = {str(source.id): source for source in sheet.new_sources().only("id") if str(source.id) in indexed}
    if not new:
        return Edited(changed=False)
    session.sources.add(*new.values())
    session.refreshes += 1
    session.save(update_fields=["refreshes"])
    for step in sheet.steps.values():
        # By the goal that its findings answer: an edit may yet return to it.
        if any(passage.source_id in new for passage in corpus.relevant(step.notes.get("goal", ""))):
            step.basis = ""
            step.save(update_fields=["basis"])
    sheet.recalculate()
    return Edited()


def _replan(sheet: Sheet, step: ResearchStep, edit: StepEdit) -> bool:
    goal = step.goal if edit.goal is None else _checked(edit.goal.strip(), "goal", limits.GOAL_CHARACTERS)
    depends_on = step.depends_on if edit.depends_on is None else sorted(set(edit.depends_on))
    if (goal, depends_on) == (step.goal, step.depends_on):
        return False
    _require_plan(sheet)
    step.goal, step.depends_on = goal, depends_on
    step.requests += sheet.approved
    step.save()
    sheet.recalculate()
    return True


def _write(sheet: Sheet, cell: Cell, seen: Cited, text: str, name: str) -> None:
    _require_approval(sheet)
    cited = seen.rewritten(_checked(text, name, limits.WRITTEN_CHARACTERS))
    notes = {"goal": cell.goal, "sources": cell.notes.get("sources", [])} if isinstance(cell, ResearchStep) else {}
    sheet.write(cell, cited, by_person=True, **notes)


def _ask_again(sheet: Sheet, cell: Cell) -> None:
    _require_approval(sheet)
    cell.basis, cell.pinned, cell.requests = "", False, cell.requests + 1
    cell.save()
    sheet.recalculate()


def _queue(sheet: Sheet, *, replanned: bool) -> None:
    """Wake the run if the change leaves it work. Before approval that is only to ask about a new plan."""
    is_settled = sheet.run.status == Status.COMPLETED and not sheet.plan.due and not sheet.is_due(sheet.report)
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


def _checked(text: str, name: str, limit: int) -> str:
    if not text.strip():
        raise BadInput(f"The {name} cannot be empty.", field=name)
    if len(text) > limit:
        raise BadInput(f"The {name} can have up to {limit:,} characters.", field=name)
    return text


def _require_plan(sheet: Sheet) -> None:
    if sheet.session.stage == Stage.PROPOSING:
        raise Conflict("The model is writing the plan. Edit it once it is proposed.")


def _require_approval(sheet: Sheet) -> None:
    if not sheet.approved:
        raise Conflict("The plan is not approved yet. Approve it first.")
