"""The job that writes the report."""

from collections.abc import Sequence
from functools import cached_property, partial

from engine.events import Warned, emit
from engine.models import StepExecutionLog
from engine.workflow import Call, Result, Step, Work
from knowledge.citations import unmarked
from knowledge.claims.drafts import Draft
from knowledge.claims.replies import read_prose
from knowledge.reading.coverage import is_whole, named_by_gaps, shares_of, with_true_gaps
from research.events import ReportReady
from research.sheet import Sheet
from research.workflow.jobs import Job
from research.workflow.threads import Notes
from research.writing import reports
from research.writing.prompts import FINDINGS, findings_of, with_findings


class ReportJob(Job):
    phase = "report"

    def __init__(self, sheet: Sheet, logs: Sequence[StepExecutionLog]) -> None:
        super().__init__(sheet, sheet.report, logs, "report", "Write the report")
        steps = [step for _, step in sorted(sheet.steps.items())]
        self.findings = findings_of(steps)
        self.tables = [(step.goal, step.cited) for step in steps if step.has_table]
        self.found = [step.cited for step in steps if not (step.notes.get("gap") or step.has_table)]
        self.gaps = [step.cited for step in steps if step.notes.get("gap")]

    def write(self) -> Step:
        return self.plain_step(self._prepare, self._save)

    def finish(self, draft: Draft, notes: Notes) -> str:
        texts = [*self.found, *(cited for _, cited in self.tables)]
        quotes = dict.fromkeys(quote for cited in texts for quote in cited.quotes.values())
        reports.complete_report(draft, self.found, self.gaps, self.tables, self.citable(enumerate(quotes)).values())
        whole = [name for step in self.sheet.steps.values() for name in named_by_gaps(step.cited)]
        cited = with_true_gaps(draft.cited(), self.sheet.wording, read_whole=self._may_say_lacks, whole=whole)
        artifact = self.sheet.write(self.sheet.report, cited, claims=draft.records(cited), **notes)
        emit(self.sheet.run, ReportReady(artifact.version, artifact))
        return cited.text

    @cached_property
    def _may_say_lacks(self) -> bool:
        """Only if a step says so too, since that one runs again when a source joins."""
        steps, sources = self.sheet.steps.values(), self.session.sources.all_versions().current()
        if not any(step.notes.get("lacks") for step in steps):
            return False
        return all(is_whole(sources, shares_of(step.notes.get("read", {}))) for step in steps)

    def _prepare(self) -> Call | Work:
        question, style, wording = self.session.question, self.session.style, self.sheet.wording
        if not (self.found or self.tables):
            return Work(lambda: Draft(question))
        context = {"question": unmarked(question), "style": unmarked(style), "wording": wording}
        context["gap"] = wording.gap if self._may_say_lacks else wording.unfound
        context["read_whole"] = self._may_say_lacks
        context["has_tables"] = bool(self.tables)
        prompt = partial(with_findings, "research/report", context, self.reading, self.findings)
        return Call(prompt, self.model, parse=self._read)

    def _read(self, result: Result) -> Draft:
        given = [*(cited.text for cited in self.findings.values()), *self.people_said()]
        return read_prose(self.session.question, result.text, self.reading.shown(result.prompt), *given)

    def _save(self, result: Result) -> None:
        if result.prompt and result.prompt.cuts(FINDINGS):
            warning = "Some findings did not fit the model's context, so the report leaves them out."
            emit(self.sheet.run, Warned(warning))
        notes = {"cut": result.log.cut, "heard": result.said}
        written = "\n".join(cited.text for cited in self.findings.values())
        titles = self.session.sources.values_list("title", flat=True)
        result.value.named = [title for title in titles if title in written]
        self.go_on(result.value, notes, result, has_read=result.prompt is not None)
