"""Answers one question: a conversation that may search the documents, and then the check of its claims."""

from typing import Any

from django.db.models import Q, Sum

from engine.conversation import Conversation
from engine.events import QuestionAnswered, Warned, emit
from engine.llm.errors import NeedsRepair
from engine.models import Outcome, Run, StepKind
from engine.offered_models import find_model
from engine.prompts import Prompt
from engine.text.tidy import unfence
from engine.workflow import Call, End, Next, Result, Step, Workflow, register
from knowledge import limits
from knowledge.answers import briefing
from knowledge.answers.subjects import subject_for
from knowledge.claims.checking import Checking
from knowledge.claims.drafts import Draft
from knowledge.claims.proposals import with_doubts
from knowledge.claims.replies import read_prose
from knowledge.models import Answer, Batch, Source
from knowledge.reading import Reading, can_search, document_tools
from knowledge.reading.catalogue import Catalogue
from knowledge.reading.coverage import is_whole, merged, read_by, shares_of, with_true_gaps
from knowledge.search.readiness import is_indexed
from knowledge.uses import Use, register_use

THREAD = "answerer"
FEW_PAGES = 20_000  # Characters.


def _cites(run: Run, source: Source) -> bool:
    return any(citation["source_id"] == str(source.id) for citation in run.answer.citations)


def _move(run: Run, old: Batch, new: Batch) -> None:
    Answer.objects.filter(run=run).update(batch=new, source_ids=None)


register_use(Answer.KIND, Use("answer", lambda batch: Q(answer__batch=batch), _cites, move=_move))


@register
class AnswerWorkflow(Workflow):
    kind = Answer.KIND
    is_follow_up = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.answer = Answer.objects.get(run=run)
        self.answer.run = run
        self.subject = subject_for(self.answer)
        self.reading, self.shelf = Reading(run, THREAD), self.subject.shelf()
        self.checking = Checking(run, self.subject.judging_model, self._keep_draft)
        tools = document_tools(self.reading, self.shelf) if self.shelf and can_search(find_model(run.model)) else []
        self.talk = Conversation(
            run, THREAD, self._opening, self._save, tools, limits.LOOK_UPS, noted=self.reading.note, title="Answer"
        )
        self._awaits_index = not (run.parent_id or self.talk.so_far.last or self._is_searchable())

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
        if self._awaits_index and self.shelf:
            title = "Waiting for the documents' index"
            return [Step("index", "index", self.shelf.wait, self._save_wait, title, quick=True, kind=StepKind.SEARCH)]
        return self.checking.steps() or (End() if self.talk.is_done else self.talk.next())

    def _is_searchable(self) -> bool:
        """A few pages are shown whole, and need no search by meaning."""
        assert self.shelf and self.answer.batch_id
        if self.shelf.versions().aggregate(size=Sum("characters", default=0))["size"] <= FEW_PAGES:
            return True
        return is_indexed(self.answer.batch_id) or self.run.logs.filter(key="index", outcome=Outcome.SUCCEEDED).exists()

    def _save_wait(self, result: Result) -> None:
        if result.value:
            emit(self.run, Warned(result.value))

    def _opening(self) -> Call:
        def prompt(room: int) -> Prompt:
            return briefing.opening(self.answer, self.subject, self.reading.evidence(), bool(self.talk.tools), room)

        return Call(prompt, parse=self._read)

    def _read(self, result: Result) -> Draft | None:
        assert result.prompt
        if not result.text.strip():
            raise NeedsRepair(
                "Your reply was empty. Answer the question, or say that the material does not.",
                "The model's reply was empty.",
            )
        if not self.subject.keeps_to_sources:
            return None
        given = (message.content for message in result.prompt.messages() if message.role != "assistant")
        asked = briefing.asked_in(self.answer, self.subject)
        return read_prose(asked, result.text, self.reading.shown(result.prompt), *given)

    def _save(self, result: Result) -> None:
        self.answer.cut = result.log.cut
        self.answer.shares = shares_of(merged([read_by(self.run), (result.log.data or {}).get("read")]))
        self.answer.save(update_fields=["cut", "shares"])
        if result.value:
            self.checking.take(result.value, result)
        else:
            cited = self.reading.cite(unfence(result.text), result.prompt)
            self.answer.keep(with_doubts(briefing.asked_in(self.answer, self.subject), cited), [])

    def _keep_draft(self, draft: Draft) -> None:
        shares = self.answer.shares or {}
        sources = self.shelf.as_read(shares) if self.shelf else Source.objects.none()
        read_whole, whole = self.shelf is not None and is_whole(sources, shares), Catalogue(sources).read_whole(shares)
        cited = with_true_gaps(draft.cited(), draft.wording, read_whole=read_whole, whole=whole)
        self.answer.keep(cited, draft.records(cited))
