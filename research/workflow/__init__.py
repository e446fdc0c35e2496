"""What a session does next: index the sources, propose a plan, run the steps that are due, write the report."""

from typing import Any

from django.db.models import Q

from engine.models import Run, StepExecutionLog
from engine.workflow import End, Next, Step, Workflow, register
from knowledge.answers import register_subject
from knowledge.models import Batch, Source
from knowledge.reading import Shelf
from knowledge.uses import Use, register_use
from research.actions.sessions import start_as_child
from research.export import export_of
from research.models import KIND, PHASES, ResearchSession, ResearchStep
from research.sheet import Sheet, Stage
from research.workflow.findings import FindingsJob
from research.workflow.jobs import Job
from research.workflow.plan import plan_gate, plan_step
from research.workflow.report import ReportJob
from research.workflow.sources import index_step, needs_web_search, shelf_of, web_step
from research.workflow.subject import ResearchSubject
from research.workflow.suggestion import SuggestionWorkflow
from research.workflow.table import TableJob
from research.workflow.threads import Threads

STEPS_AHEAD = 4  # As many as the engine starts at once.


def _cites(run: Run, source: Source) -> bool:
    """A table's row rests on its source even if it quotes nothing."""
    sheet = Sheet.load(run)
    rows = (step.source_ids for step in sheet.steps.values() if "table" in step.notes)
    return any(str(source.id) in ids for ids in (*rows, *(cell.cited.source_ids for cell in sheet.cells)))


def _holds(run: Run) -> set[str]:
    """What a refresh compares the new versions with, and what each version of a text read."""
    sheet, session = Sheet.load(run), run.research
    held = {str(pk) for own in (session.sources, session.taken_out) for pk in own.values_list("id", flat=True)}
    held.update(*(ids or () for ids in run.artifacts.values_list("data__sources", flat=True)))
    return held.union(*(cell.source_ids for cell in sheet.cells))


def _job(sheet: Sheet, step: ResearchStep, logs: list[StepExecutionLog], shelf: Shelf) -> Job:
    return TableJob(sheet, step, logs) if step.columns else FindingsJob(sheet, step, logs, shelf)


def _move(run: Run, old: Batch, new: Batch) -> None:
    ResearchSession.objects.filter(run=run).update(batch=new)


def _hand_on(run: Run, old: Source) -> None:
    """A source that was taken out stays out."""
    if run.research.taken_out.filter(id=old.id).exists():
        run.research.taken_out.add(*old.batch.sources.filter(lineage=old.lineage).only("id", "batch"))


_REMEDY = "Take the source out of that research first, and rerun any pinned text that cites it."
register_use(KIND, Use("research", lambda batch: Q(research__batch=batch), _cites, _REMEDY, _move, _hand_on, _holds))
register_subject(KIND, ResearchSubject)
register(SuggestionWorkflow)


@register
class ResearchWorkflow(Workflow):
    kind = KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.sheet = Sheet.load(run)
        self.session, self._threads = self.sheet.session, Threads(self.sheet)

    @classmethod
    def start(cls, run: Run, inputs: dict[str, Any]) -> None:
        start_as_child(run, inputs["question"], inputs["batch_id"])

    def result(self) -> tuple[str, Any]:
        """The report with its references. The data is for a parent that cites: the bare text, and its quotes."""
        cited = self.sheet.report.cited
        return export_of(self.sheet).markdown(), {"content": cited.text, "citations": cited.citations}

    def absorb(self, log: StepExecutionLog) -> bool:
        """Findings change only rows that are in memory. A source that was taken out may go with no command."""
        self._threads.absorb(log)
        number = log.step_id.partition(":")[0]
        step = self.sheet.steps.get(int(number)) if number.isdecimal() else None
        return step is not None and not step.columns and not self.sheet.taken_out

    def models(self) -> list[str]:
        phases = [phase for phase in PHASES if phase != "verify" or self.session.verify]
        return [self.session.phase_models.get(phase, "") for phase in phases]

    def next(self) -> Next:
        sheet, session = self.sheet, self.session
        if needs_web_search(session, session.question):
            return [web_step(session, session.question)]
        if not session.indexed:
            return [index_step(session)]
        if session.stage == Stage.PROPOSING:
            return [plan_step(sheet)]
        if steps := self._due():
            return steps
        return plan_gate(sheet) if session.stage == Stage.PROPOSED else End(rejected=session.stage == Stage.REJECTED)

    def _due(self) -> list[Step]:
        sheet = self.sheet
        if not sheet.plan.due and sheet.is_ready(sheet.report):
            return [ReportJob(sheet, self._threads.logs_of([sheet.report])[sheet.report]).step()]
        ready = sheet.ready_steps()
        queries = [step.goal for step in ready if needs_web_search(self.session, step.goal)]
        ready = [step for step in ready if step.goal not in queries]
        # Listing a step is slow, and is done after each commit. A table must be listed for its child to start.
        unbegun = [step for step in ready if not (step.columns or sheet.has_begun(step))]
        later = {step.step_id for step in unbegun[STEPS_AHEAD:]}
        ready = [step for step in ready if step.step_id not in later]
        logs, shelf = self._threads.logs_of(ready), shelf_of(self.session)
        # One search at a time: each holds a thread, and search engines block bursts.
        return [
            *(web_step(self.session, query) for query in queries[:1]),
            *(_job(sheet, step, logs[step], shelf).step() for step in ready),
        ]
