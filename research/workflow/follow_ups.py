"""The jobs that answer a question about the research, and suggest a rewrite. Neither changes a step or the report."""

from functools import partial

from engine.events import QuestionAnswered, emit
from engine.llm.errors import NeedsRepair
from engine.text.tidy import one_line
from engine.workflow import Call, Result
from knowledge.citations import Cited, Quote
from knowledge.claims.drafts import Draft
from knowledge.claims.replies import read_prose
from research.events import SuggestionReady
from research.models import FollowUp
from research.sheet import Sheet
from research.workflow.cells import findings_of, texts_of
from research.workflow.digging import DiggingJob
from research.workflow.jobs import Job, notes_of
from research.writing import replies, reports
from research.writing.suggestions import replacement_of, suggestion_prompt

REMEMBERED_ANSWERS = 5


class AnswerJob(DiggingJob):
    phase, template = "report", "research/answer"
    schemas = replies.Answer, replies.Answer, replies.AnswerOrLookUps

    def __init__(self, sheet: Sheet, question: FollowUp) -> None:
        super().__init__(sheet, question, "answer", "Answer a question")
        self.question, self.goal = question, question.request
        self.findings = findings_of(step for _, step in sorted(sheet.steps.items()))
        if sheet.report.artifact:
            self.findings["The report"] = sheet.report.cited
        answered = [earlier for earlier in sheet.questions if earlier.is_answered]
        for earlier in answered[-REMEMBERED_ANSWERS:]:
            self.findings[f"Your answer to “{one_line(earlier.request, 200)}”"] = earlier.cited

    def read(self, reply: replies.Answer, shown: dict[int, Quote]) -> Draft:
        return replies.read_answer(f"{self.goal}\n{self.session.question}", reply, shown, *texts_of(self.findings))

    def finish(self, draft: Draft) -> str:
        cited = draft.cited() if draft.marked() else reports.nothing_found(self.goal, self.searches, self.sheet.wording)
        emit(self.sheet.run, QuestionAnswered(self.goal, cited.text))
        return _store(self, self.question, draft, cited)


class SuggestionJob(Job):
    phase = "report"

    def __init__(self, sheet: Sheet, suggestion: FollowUp) -> None:
        super().__init__(sheet, suggestion, "suggestion", "Suggest a rewrite")
        self.suggestion, self.selection = suggestion, suggestion.selection

    def prepare(self) -> Call:
        span, instruction = self.selection["selected_range"], self.suggestion.request
        document = Cited.from_citations(**self.suggestion.document)
        prompt = partial(suggestion_prompt, self.session.question, instruction, document, span["start"], span["end"])
        return Call(prompt, self.model, parse=self._read)

    def _read(self, result: Result) -> Draft:
        if result.reply and result.reply.cut:
            raise NeedsRepair("Your reply was cut off. Send a shorter one.")
        given = self.selection["selected_text"], self.suggestion.request
        draft = read_prose(self.session.question, result.text, notes_of(result), *given)
        # A selection may be half a sentence, whose marks stand outside it.
        draft.must_cite = False
        return draft

    def save(self, result: Result) -> None:
        self.go_on(result.value, result)

    def finish(self, draft: Draft) -> str:
        self.suggestion.document = {}
        emit(self.sheet.run, SuggestionReady(self.suggestion.id))
        return _store(self, self.suggestion, draft, replacement_of(draft, self.selection["selected_text"]))


def _store(job: Job, follow_up: FollowUp, draft: Draft, cited: Cited) -> str:
    follow_up.content, follow_up.is_answered = cited.text, True
    follow_up.notes = job.progress.notes | {"citations": cited.citations, "claims": draft.records(cited)}
    follow_up.save()
    return cited.text
