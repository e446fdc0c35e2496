"""Suggests a rewrite of a selection, as a child of the research. It changes no step and no report."""

from functools import partial
from typing import Any

from engine.events import emit
from engine.llm.errors import CUT_OFF, NeedsRepair
from engine.models import Run
from engine.workflow import Call, End, Next, Result, Step, Workflow
from knowledge.citations import Cited
from knowledge.claims.checking import Checking
from knowledge.claims.drafts import Draft
from knowledge.claims.replies import read_prose
from research.events import SuggestionReady
from research.models import Suggestion
from research.workflow.subject import ResearchSubject
from research.writing.suggestions import replacement_of, suggestion_prompt


class SuggestionWorkflow(Workflow):
    kind = Suggestion.KIND
    is_follow_up = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        assert run.parent
        self.suggestion, self.research = Suggestion.objects.get(run=run), ResearchSubject(run.parent)
        self.selected = self.suggestion.selection["selected_text"]
        self.checking = Checking(run, self.research.judging_model, self._keep)

    @classmethod
    def start(cls, run: Run, inputs: dict[str, Any]) -> None:
        Suggestion.objects.create(run=run, asked_by=run.actor, **inputs)

    @classmethod
    def announce(cls, run: Run, parent: Run) -> None:
        emit(parent, SuggestionReady(run.id))

    def result(self) -> tuple[str, Any]:
        return self.suggestion.content, {"content": self.suggestion.content, "citations": self.suggestion.citations}

    def models(self) -> list[str]:
        return ["", self.checking.judge or ""]

    def next(self) -> Next:
        if not self.suggestion.document:
            return End()
        return self.checking.steps() or [Step("suggestion", "suggestion", self._call, self._save, "Suggest a rewrite")]

    def _call(self) -> Call:
        span, instruction = self.suggestion.selection["selected_range"], self.suggestion.instruction
        document = Cited.from_citations(**self.suggestion.document)
        prompt = partial(suggestion_prompt, self.research.goal, instruction, document, span["start"], span["end"])
        return Call(prompt, parse=self._read)

    def _read(self, result: Result) -> Draft:
        assert result.reply and result.prompt
        if result.reply.cut:
            raise NeedsRepair("Your reply was cut off. Send a shorter one.", CUT_OFF)
        given = self.selected, self.suggestion.instruction
        draft = read_prose(self.research.goal, result.text, result.prompt.notes, *given)
        # A selection may be half a sentence, whose marks stand outside it.
        draft.must_cite, draft.given = False, "\n".join(given)
        return draft

    def _save(self, result: Result) -> None:
        self.checking.take(result.value, result)

    def _keep(self, draft: Draft) -> None:
        self.suggestion.document, cited = {}, replacement_of(draft, self.selected)
        self.suggestion.keep(cited, draft.records(cited))
