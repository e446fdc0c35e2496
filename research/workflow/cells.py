"""The jobs that write a step's findings and the report."""

from collections.abc import Iterable, Mapping
from functools import partial

from engine.events import Warned, emit
from engine.workflow import Call, Result, Work
from knowledge.citations import Cited, Quote, unmarked
from knowledge.claims.drafts import Draft
from knowledge.claims.replies import read_prose
from research.events import ReportReady, StepRerunCompleted, StepRerunFailed, StepRerunStarted
from research.models import ResearchStep
from research.sheet import Sheet, is_rerun
from research.workflow.digging import DiggingJob
from research.workflow.jobs import Job, notes_of
from research.writing import replies, reports
from research.writing.briefing import CUT_FINDINGS, briefed_prompt


def findings_of(steps: Iterable[ResearchStep]) -> dict[str, Cited]:
    return {f"The findings of step {step.step_id}": step.cited for step in steps if step.artifact}


def texts_of(findings: Mapping[str, Cited]) -> list[str]:
    return [cited.text for cited in findings.values()]


class FindingsJob(DiggingJob):
    phase, template = "step", "research/step"
    schemas = replies.Findings, replies.FindingsAndGaps, replies.FindingsOrLookUps

    def __init__(self, sheet: Sheet, step: ResearchStep) -> None:
        super().__init__(sheet, step, str(step.step_id), f"Step {step.step_id}")
        self.cell, self.needed = step, [sheet.steps[step_id] for step_id in step.depends_on]
        self.goal, self.findings = step.goal, findings_of(self.needed)

    def is_worth_a_call(self) -> bool:
        # With nothing to read and no way to look further, a model could only answer from memory.
        return (self.session.dig and self.rounds_left > 0) or not all(step.notes.get("gap") for step in self.needed)

    def read(self, reply: replies.Findings, shown: dict[int, Quote]) -> Draft:
        return replies.read_findings(self.session.question, reply, shown, self.goal, *texts_of(self.findings))

    def finish(self, draft: Draft) -> str:
        sheet, step = self.sheet, self.cell
        before, rerun, gap = step.result, is_rerun(step), not draft.claims
        cited = reports.nothing_found(step.goal, self.searches, sheet.wording) if gap else draft.cited()
        with sheet.announcing():
            sheet.write(step, cited, goal=step.goal, gap=gap, claims=draft.records(cited), **self.progress.notes)
            if rerun:
                emit(sheet.run, StepRerunCompleted(step.step_id, step.version, step.result != before))
        return cited.text

    def begin(self) -> None:
        if not self.has_begun and is_rerun(self.cell):
            emit(self.sheet.run, StepRerunStarted(self.cell.step_id))
        super().begin()

    def fail(self, cause: str) -> None:
        super().fail(cause)
        if is_rerun(self.cell):
            emit(self.sheet.run, StepRerunFailed(self.cell.step_id, cause))


class ReportJob(Job):
    phase = "report"

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet, sheet.report, "report", "Write the report")
        steps = [step for _, step in sorted(sheet.steps.items())]
        self.findings = findings_of(steps)
        self.found = [step.cited for step in steps if not step.notes.get("gap")]
        self.gaps = [step.cited for step in steps if step.notes.get("gap")]

    def prepare(self) -> Call | Work:
        question, style = self.session.question, self.session.style
        if not self.found:
            return Work(lambda: Draft(question))
        context = {"question": unmarked(question), "style": unmarked(style), "wording": self.sheet.wording}
        return Call(
            partial(briefed_prompt, "research/report", context, self.findings, []),
            self.model,
            parse=lambda result: read_prose(question, result.text, notes_of(result), *texts_of(self.findings)),
        )

    def save(self, result: Result) -> None:
        self.progress.notes["cut"] = result.log.cut
        if any(CUT_FINDINGS in note for note in result.log.omitted):
            warning = "Some findings did not fit the model's context, so the report leaves them out."
            emit(self.sheet.run, Warned(warning))
        self.go_on(result.value, result)

    def finish(self, draft: Draft) -> str:
        quotes = dict.fromkeys(quote for cited in self.found for quote in cited.quotes.values())
        reports.complete_report(draft, self.found, self.gaps, self.citable(enumerate(quotes)).values())
        cited = draft.cited()
        artifact = self.sheet.write(self.sheet.report, cited, claims=draft.records(cited), **self.progress.notes)
        emit(self.sheet.run, ReportReady(artifact.version, artifact))
        return cited.text
