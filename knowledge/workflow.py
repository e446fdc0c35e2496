"""Answers one question: a conversation that may search the documents, and then the check of its claims."""

from typing import Any

from engine.conversation import Conversation
from engine.events import QuestionAnswered, emit
from engine.llm.errors import NeedsRepair
from engine.models import Run
from engine.offered_models import find_model
from engine.prompts import Prompt
from engine.text.tidy import unfence
from engine.workflow import Call, End, Next, Result, Workflow, register
from knowledge.answers import briefing
from knowledge.answers.subjects import subject_of
from knowledge.claims.checking import Checking
from knowledge.claims.drafts import Draft
from knowledge.claims.replies import read_prose
from knowledge.models import Answer
from knowledge.reading import Reading, can_search, document_tools

THREAD = "answerer"
LOOK_UPS = 9


@register
class AnswerWorkflow(Workflow):
    kind = Answer.KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        assert run.parent
        self.answer, self.subject = Answer.objects.get(run=run), subject_of(run.parent)
        self.answer.run = run
        self.reading, shelf = Reading(run, THREAD), self.subject.shelf()
        self.checking = Checking(run, self.subject.judging_model, self._keep_draft)
        tools = document_tools(self.reading, shelf) if shelf and can_search(find_model(run.model)) else []
        self.talk = Conversation(
            run, THREAD, self._opening, self._save, tools, LOOK_UPS, noted=self.reading.note, title="Answer"
        )

    @classmethod
    def start(cls, run: Run, inputs: dict[str, Any]) -> None:
        Answer.objects.create(run=run, question=inputs["question"], asked_by=run.actor)

    @classmethod
    def announce(cls, run: Run, parent: Run) -> None:
        emit(parent, QuestionAnswered(run.answer.question, run.answer.content))

    def result(self) -> tuple[str, Any]:
        return self.answer.content, {"content": self.answer.content, "citations": self.answer.citations}

    def models(self) -> list[str]:
        return ["", self.checking.judge or ""]

    def next(self) -> Next:
        return self.checking.steps() or (End() if self.talk.is_done else self.talk.next())

    def _opening(self) -> Call:
        def prompt(room: int) -> Prompt:
            return briefing.opening(self.answer, self.subject, self.reading.evidence(), bool(self.talk.tools), room)

        return Call(prompt, parse=self._read)

    def _read(self, result: Result) -> Draft | None:
        assert result.prompt
        if not result.text.strip():
            raise NeedsRepair("Your reply was empty. Answer the question, or say that the material does not.")
        if not self.subject.keeps_to_sources:
            return None
        given = (message.content for message in result.prompt.messages() if message.role != "assistant")
        asked = briefing.asked_in(self.answer, self.subject)
        return read_prose(asked, result.text, self.reading.shown(result.prompt), *given)

    def _save(self, result: Result) -> None:
        self.answer.cut = result.log.cut
        self.answer.save(update_fields=["cut"])
        if result.value:
            self.checking.take(result.value, result)
        else:
            self.answer.keep(self.reading.cite(unfence(result.text), result.prompt), [])

    def _keep_draft(self, draft: Draft) -> None:
        cited = draft.cited()
        self.answer.keep(cited, draft.records(cited))
