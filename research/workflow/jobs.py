"""One text, from its first call to being stored. Each stage is a durable step, and its `Drafting` says which is due."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from engine.events import emit
from engine.models import StepExecutionLog
from engine.steering import remarks_to
from engine.workflow import Call, Result, Step, Work, make_key
from knowledge.citations import Cited, Quote
from knowledge.claims import checks
from knowledge.claims.checking import checking_step
from knowledge.claims.drafts import Draft
from knowledge.reading.citable import citable
from research.events import StepRerunCompleted, StepRerunFailed, StepRerunStarted
from research.models import Cell, ResearchStep
from research.sheet import Sheet, is_rerun
from research.sheet.refreshes import end_refresh
from research.workflow.threads import Drafting, Notes, keep


class Job:
    phase: ClassVar[str]  # Whose model writes.

    def __init__(self, sheet: Sheet, cell: Cell, logs: Sequence[StepExecutionLog], step_id: str, title: str) -> None:
        self.sheet, self.session, self.cell = sheet, sheet.session, cell
        self.step_id, self.title, self.model = step_id, title, self.session.phase_models.get(self.phase, "")
        self.thread = Drafting(sheet, cell, logs)
        self.reading = self.thread.reading

    def write(self) -> Step:
        """The next step towards a draft. The last one's `save` ends with `go_on`."""
        raise NotImplementedError

    def finish(self, draft: Draft, notes: Notes) -> str:
        """Store the text, and give it."""
        raise NotImplementedError

    def step(self) -> Step:
        if self.thread.stage not in ("check", "mend"):
            return self.write()

        def go_on(draft: Draft, result: Result) -> None:
            self.go_on(draft, self.thread.notes, result)

        judge = self.session.phase_models.get("verify", "")
        step = checking_step(self.thread.draft(), self._key, judge, self.model, go_on)
        return self.named(step, step.step_id, step.title.lower())

    def plain_step(self, prepare: Callable[[], Call | Work], save: Callable[[Result], None]) -> Step:
        return Step(self.step_id, self._key, prepare, save, self.title, begin=self.begin, failed=self.fail)

    def named(self, step: Step, stage: str, doing: str) -> Step:
        step_id, title = f"{self.step_id}:{stage}", f"{self.title}: {doing}"
        return replace(step, step_id=step_id, title=title, begin=self.begin, failed=self.fail)

    @property
    def is_under_way(self) -> bool:
        return self.sheet.has_begun(self.cell) and not self.cell.error

    def begin(self) -> None:
        if not self.is_under_way:
            self._note_try("")

    def fail(self, cause: str) -> None:
        self._note_try(cause)

    def people_said(self) -> list[str]:
        return [remark.text for remark in remarks_to(self.sheet.run)]

    def go_on(self, draft: Draft, notes: Notes, result: Result, *, has_read: bool = False) -> None:
        """To the check, if the draft needs one. `has_read` is for a call whose prompt came from the reading."""
        draft.shown = self.citable(draft.shown.items())
        goals = (
            [self.cell.goal]
            if isinstance(self.cell, ResearchStep)
            else [step.goal for step in self.sheet.steps.values()]
        )
        draft.given = "\n".join([*goals, *self.people_said()])
        is_last = not (self.session.verify and checks.stage_due(draft))
        if has_read:
            self.reading.note(result, is_last=is_last)
        if is_last:
            text = self.finish(draft, notes)
            result.log.output = result.log.output or text
            end_refresh(self.sheet)
        else:
            keep(result.log, draft, notes)

    def citable(self, shown: Iterable[tuple[int, Quote]]) -> dict[int, Quote]:
        """Not the sentences of a source that was deleted or taken out meanwhile."""
        return citable(dict(sorted(dict(shown).items())), self.session.sources.all_versions())

    def _note_try(self, error: str) -> None:
        self.cell.attempt, self.cell.error = self.sheet.key(self.cell), error
        self.cell.save(update_fields=["attempt", "error"])

    @property
    def _key(self) -> str:
        return make_key(f"{self.thread.name}.step.{len(self.thread.logs)}")


class StepJob(Job):
    phase = "step"
    cell: ResearchStep

    def __init__(self, sheet: Sheet, step: ResearchStep, logs: Sequence[StepExecutionLog]) -> None:
        super().__init__(sheet, step, logs, str(step.step_id), f"Step {step.step_id}")

    def store(self, cited: Cited, claims: list[dict[str, Any]], notes: Notes) -> None:
        sheet, step = self.sheet, self.cell
        before, rerun = step.result, is_rerun(step)
        with sheet.announcing():
            sheet.write(step, cited, goal=step.goal, claims=claims, **notes)
            if rerun:
                emit(sheet.run, StepRerunCompleted(step.step_id, step.version, step.result != before))

    def begin(self) -> None:
        if not self.is_under_way and is_rerun(self.cell):
            emit(self.sheet.run, StepRerunStarted(self.cell.step_id))
        super().begin()

    def fail(self, cause: str) -> None:
        super().fail(cause)
        if is_rerun(self.cell):
            emit(self.sheet.run, StepRerunFailed(self.cell.step_id, cause))
