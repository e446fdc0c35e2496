"""What a session does next: index the sources, propose a plan, run the steps that are due, write the report."""

import json
from functools import partial

from django.conf import settings
from django.db.models import Q

from engine.artifacts import add_artifact
from engine.errors import Refused
from engine.events import Warned, emit
from engine.llm.errors import GiveUp
from engine.models import Decision, Gate, Run, StepKind
from engine.prompts import Flexible, render_prompt
from engine.workflow import Ask, Call, End, Next, Result, Step, Work, Workflow, make_key, register
from knowledge.actions import add_source
from knowledge.citations import Cited, Quote
from knowledge.models import Source
from knowledge.readers.document import Unreadable
from knowledge.readers.searxng import Found, search_web
from knowledge.search.cache import corpus_of
from knowledge.uses import Use, register_use
from research import replies
from research.briefing import CUT_FINDINGS, briefed_prompt
from research.events import PlanReady, ReportReady, StepRerunCompleted, StepRerunFailed, StepRerunStarted
from research.models import KIND, Cell, ResearchStep
from research.sheet import Sheet, Stage, is_rerun

PLAN_EXCERPTS = 6
SEARCH = StepKind.SEARCH


def _cites(run: Run, source: Source) -> bool:
    sheet = Sheet.load(run)
    cells = (sheet.report, *sheet.steps.values())
    return any(quote.source_id == str(source.id) for cell in cells for quote in cell.cited.quotes.values())


register_use(KIND, Use("research", lambda batch: Q(research__batch=batch), _cites))


@register
class ResearchWorkflow(Workflow):
    kind = KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.sheet = Sheet.load(run)
        self.session = self.sheet.session

    def next(self) -> Next:
        sheet, session = self.sheet, self.session
        if self._needs_search(session.question):
            return [self._web_step(session.question)]
        if not session.indexed:
            return [
                Step("index", "index", lambda: Work(self._index), self._save_index, "Index the sources", kind=SEARCH)
            ]
        if session.stage == Stage.PROPOSING:
            return [
                Step("plan", f"plan:{len(session.feedback)}", self._prepare_plan, self._save_plan, "Propose a plan")
            ]
        if session.stage == Stage.PROPOSED:
            content = {"question": session.question, "steps": sheet.outline}
            return Ask("research_plan", content, self._decide, (Decision.APPROVE, Decision.ADJUST, Decision.REJECT))
        if session.stage == Stage.REJECTED:
            return End(rejected=True)
        ready = [step for _, step in sorted(sheet.steps.items()) if sheet.is_ready(step)]
        queries = [step.goal for step in ready if self._needs_search(step.goal)]
        if ready:
            # One search at a time: each holds a thread, and search engines block bursts.
            return [
                *map(self._web_step, queries[:1]),
                *(self._step(step) for step in ready if step.goal not in queries),
            ]
        return [self._report_step()] if sheet.is_ready(sheet.report) else End()

    # Sources

    def _needs_search(self, query: str) -> bool:
        return self.session.web_search and query not in self.session.web_queries

    def _web_step(self, query: str) -> Step:
        work = Work(partial(self._search_web, query))
        title = f"Search the web: {query}"
        return Step(
            "web_search", make_key("web", query), lambda: work, partial(self._save_pages, query), title, kind=SEARCH
        )

    def _search_web(self, query: str) -> Found:
        if not settings.SEARXNG_URL:
            raise GiveUp("This session searches the web. Set LOOPWRIGHT_SEARXNG_URL, then retry.")
        known = set(self.session.sources.values_list("url", flat=True))
        try:
            return search_web(settings.SEARXNG_URL, query, known=known, allow=settings.FETCH_ALLOW)
        except Unreadable as error:
            raise GiveUp(str(error)) from error

    def _save_pages(self, query: str, result: Result) -> None:
        found: Found = result.value
        problems = list(found.problems)
        for document in found.documents:
            try:
                self.session.sources.add(add_source(batch=self.session.batch, user=self.run.owner, document=document))
            except Refused as error:
                problems.append(error.message)
        for problem in problems:
            emit(self.run, Warned(problem))
        self.session.web_queries.append(query)
        self.session.save(update_fields=["web_queries"])
        result.log.output = "\n".join(document.url for document in found.documents)

    def _index(self) -> int:
        return len(corpus_of(self.session.sources.all()).passages)

    def _save_index(self, result: Result) -> None:
        self.session.indexed = True
        self.session.save(update_fields=["indexed"])
        result.log.output = f"Passages: {result.value:,}"

    # The plan

    def _prepare_plan(self) -> Call:
        session = self.session
        corpus = corpus_of(session.sources.all())
        passages = (corpus.relevant(session.question) or corpus.passages)[:PLAN_EXCERPTS]
        titles = session.sources.order_by("id").values_list("title", flat=True)[:200]
        context = {
            "question": session.question,
            "sources": Flexible("\n".join(f"- {title}" for title in titles), "the source titles"),
            "excerpts": Flexible("\n\n".join(passage.text for passage in passages), "the excerpts"),
            "plan": Flexible(json.dumps(self.sheet.outline, ensure_ascii=False), "the last plan"),
            "feedback": Flexible("\n".join(f"- {text}" for text in session.feedback), "the feedback", keep="end"),
        }
        return Call(
            partial(render_prompt, "research/plan", context),
            schema=replies.Proposal,
            parse=lambda result: replies.read_proposal(result.value.steps),
        )

    def _save_plan(self, result: Result) -> None:
        self.sheet.replace_steps(result.value)
        self.session.stage = Stage.APPROVED if self.session.auto_approve else Stage.PROPOSED
        self.session.save(update_fields=["stage"])
        add_artifact(self.run, "plan", self.sheet.plan_text.content, data={"steps": result.value})
        emit(self.run, PlanReady(result.value))

    def _decide(self, gate: Gate) -> None:
        session = self.session
        if gate.decision == Decision.ADJUST:
            session.stage = Stage.PROPOSING
            session.feedback.append(gate.feedback)
            # An edit that was made against the old plan must not land on the new one.
            session.revision += 1
        else:
            session.stage = Stage.APPROVED if gate.decision == Decision.APPROVE else Stage.REJECTED
        session.save()

    # The steps

    def _step(self, step: ResearchStep) -> Step:
        return Step(
            str(step.step_id),
            key := self.sheet.key(step),
            partial(self._prepare_step, step, self._findings(step.depends_on)),
            partial(self._save_findings, step),
            f"Step {step.step_id}",
            begin=partial(self._begin, step, key),
            failed=partial(self._fail, step, key),
        )

    def _prepare_step(self, step: ResearchStep, findings: dict[int, Cited]) -> Call | Work:
        passages = corpus_of(self.session.sources.all()).relevant(step.goal)
        if not passages and self._found_nothing(step.depends_on):
            # With nothing to read, a model could only answer from memory.
            return Work(lambda: None)
        context = {"question": self.session.question, "goal": step.goal}
        prompt = partial(briefed_prompt, "research/step", context, findings, passages)
        return Call(prompt, schema=replies.Findings)

    def _save_findings(self, step: ResearchStep, result: Result) -> None:
        sheet, shown, before, rerun = self.sheet, self._shown(result), step.result, is_rerun(step)
        cited = replies.read_findings(result.value.claims if result.value else [], shown, sheet.wording)
        gap = not cited.text
        read = sorted({quote.source_id for quote in shown.values()})
        with sheet.announcing():
            cited = replies.nothing_found(step.goal, sheet.wording) if gap else cited
            sheet.write(step, cited, goal=step.goal, gap=gap, sources=read)
            if rerun:
                emit(self.run, StepRerunCompleted(step.step_id, step.version, step.result != before))
        result.log.output = result.text or cited.text

    def _begin(self, cell: Cell, key: str) -> None:
        if (cell.attempt, cell.error) != (key, ""):
            cell.attempt, cell.error = key, ""
            cell.save(update_fields=["attempt", "error"])
            if isinstance(cell, ResearchStep) and is_rerun(cell):
                emit(self.run, StepRerunStarted(cell.step_id))

    def _fail(self, cell: Cell, key: str, cause: str) -> None:
        cell.attempt, cell.error = key, cause
        cell.save(update_fields=["attempt", "error"])
        if isinstance(cell, ResearchStep) and is_rerun(cell):
            emit(self.run, StepRerunFailed(cell.step_id, cause))

    # The report

    def _report_step(self) -> Step:
        report = self.sheet.report
        return Step(
            "report",
            key := self.sheet.key(report),
            self._prepare_report,
            self._save_report,
            "Write the report",
            begin=partial(self._begin, report, key),
            failed=partial(self._fail, report, key),
        )

    def _prepare_report(self) -> Call | Work:
        step_ids = sorted(self.sheet.steps)
        if self._found_nothing(step_ids):
            return Work(lambda: None)
        context = {"question": self.session.question, "style": self.session.style}
        return Call(partial(briefed_prompt, "research/report", context, self._findings(step_ids), []))

    def _save_report(self, result: Result) -> None:
        sheet = self.sheet
        steps = [step for _, step in sorted(sheet.steps.items())]
        findings = [step.cited for step in steps if not step.notes.get("gap")]
        gaps = [step.cited for step in steps if step.notes.get("gap")]
        cited = replies.read_report(result.text, self._shown(result), findings, gaps, sheet.wording)
        artifact = sheet.write(sheet.report, cited, cut=result.log.cut)
        if any(CUT_FINDINGS in note for note in result.log.omitted):
            emit(self.run, Warned("Some findings did not fit the model's context, so the report leaves them out."))
        emit(self.run, ReportReady(artifact.version, artifact))
        result.log.output = result.text or cited.text

    def _findings(self, step_ids: list[int]) -> dict[int, Cited]:
        return {step_id: self.sheet.steps[step_id].cited for step_id in step_ids}

    def _found_nothing(self, step_ids: list[int]) -> bool:
        return all(self.sheet.steps[step_id].notes.get("gap") for step_id in step_ids)

    def _shown(self, result: Result) -> dict[int, Quote]:
        """The sentences that the model saw, except those of a source that was deleted during the call."""
        shown: dict[int, Quote] = result.prompt.notes if result.prompt else {}
        sources = self.session.sources.filter(id__in={quote.source_id for quote in shown.values()})
        kept = set(map(str, sources.values_list("id", flat=True)))
        return {number: quote for number, quote in shown.items() if quote.source_id in kept}
