"""One call for one row: all its ready questions, about as much of its source as fits."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, FiniteFloat

from engine.llm import GiveUp
from engine.prompts import Prompt, Shared, render_prompt
from engine.text.tokens import estimate_tokens
from engine.workflow import Call, Result
from knowledge.citations import Cited, Evidence, Quote, cite, mark, unmarked
from knowledge.citations.marks import numbers_in
from knowledge.reading.shelf import Sentences
from tables import limits
from tables.columns import Column, folded
from tables.values import as_text, form_of, typed, unquoted_figures
from tables.workflow.parts import SourceText

TOKENS_PER_ANSWER = 100  # A model that cannot write that much for each is asked in several calls.

Value = bool | int | FiniteFloat | str | None


class Answer(BaseModel):
    question: int
    value: Value


class CitedAnswer(BaseModel):
    question: int
    cite: list[int | str] = []
    value: Value


class Answers(BaseModel):
    answers: list[Answer]


class CitedAnswers(BaseModel):
    answers: list[CitedAnswer]


@dataclass(frozen=True)
class Question:
    column: Column
    text: str
    basis: str
    # What the earlier parts of a long source gave:
    value: Any = None
    citations: Sequence[dict[str, Any]] = ()

    @property
    def quotes(self) -> list[Quote]:
        return list(Cited.from_citations("", self.citations).quotes.values())


@dataclass(frozen=True)
class Answered:
    question: Question
    value: Any = None
    citations: Sequence[dict[str, Any]] = ()
    problem: str = ""  # Ends a sentence that begins "The answer".


@dataclass(frozen=True)
class Replied:
    answers: list[Answered]  # By number.
    rest: int | None = None  # Where the part of the source begins that is still to be read.


@dataclass
class Asking:
    """Of a row that was given."""

    questions: list[Question]
    model: str
    most: int  # Questions in one call.
    row: str = ""

    def call(self) -> Call:
        return Call(self.prompt, self.model, schema=Answers, parse=self.parse)

    def prompt(self, room: int) -> Prompt:
        questions = self._fitting(room - estimate_tokens(self.row) - 200)
        return render_prompt("tables/given", {"document": Shared(self.row), "questions": questions}, room)

    def _fitting(self, room: int) -> Shared:
        """The others wait for the row's next call."""
        lines: list[str] = []
        for number, question in enumerate(self.questions[: self.most], 1):
            line = f"{number}. {unmarked(question.text)}\n   Form: {form_of(question.column)}"
            room -= estimate_tokens(line)
            if room < 0 and lines:
                break
            lines.append(line)
        self.questions = self.questions[: len(lines)]
        return Shared("\n".join(lines))

    def parse(self, result: Result) -> Replied:
        given = {answer.question: answer for answer in result.value.answers}
        return Replied(
            [
                self._read(question, given[number]) if number in given else Answered(question, problem="is missing")
                for number, question in enumerate(self.questions, 1)
            ]
        )

    def _read(self, question: Question, answer: Any) -> Answered:
        value = typed(question.column, answer.value)
        if value is None and as_text(answer.value).strip():
            return Answered(question, problem=f"“{as_text(answer.value)[:100]}” is not {form_of(question.column)}")
        return Answered(question, value)


@dataclass(kw_only=True)
class AskingOfSource(Asking):
    """A long source is read a part at a time, and each part is shown the answers so far, to reconcile with its own."""

    document: Callable[[], SourceText]
    start: int
    evidence: Evidence
    caches: bool
    _rest: int | None = field(default=None, init=False)

    def call(self) -> Call:
        return Call(self.prompt, self.model, schema=CitedAnswers, parse=self.parse)

    def prompt(self, room: int) -> Prompt:
        nothing = Shared(" ")
        context: dict[str, Any] = {"document": nothing, "earlier": nothing, "is_part": True, "is_last": False}
        context["questions"] = self._fitting(room // 3)
        left = room - render_prompt("tables/source", context, room).tokens
        # Numbered first, so that they keep their numbers in a repair, which has room for less of the part.
        earlier = self._earlier(left // 3)
        left, numbered = left - estimate_tokens(earlier), len(self.evidence.quotes)
        sentences, are_all = self.document().sentences(self.start, left)
        listing = self.evidence.show([Sentences(sentences)], left)
        if not (shown := len(self.evidence.quotes) - numbered) and sentences:
            raise GiveUp("The model has no room for the source beside the questions. Use one with a larger context.")
        if shown < len(sentences) or not are_all:
            self._rest = sentences[shown - 1].end if sentences else self.start + left
        context |= {"is_part": bool(self.start or self._rest), "is_last": self._rest is None}
        context |= {"document": Shared(listing.text), "earlier": Shared(earlier)}
        prompt = render_prompt("tables/source", context, room, notes=self.evidence)
        # Where a part ends depends on the questions, so other questions would not find it cached.
        return replace(prompt, reused=len(listing.text)) if self.caches and not context["is_part"] else prompt

    def _earlier(self, room: int) -> str:
        lines, behind = [], []
        for number, question in enumerate(self.questions, 1):
            if quotes := question.quotes[-limits.QUOTES :]:
                value = unmarked(json.dumps(question.value, ensure_ascii=False))
                lines.append(f"{number}. {value} {mark(*map(self.evidence.number, quotes))}")
                behind += quotes
        answers = "\n".join(lines)
        return f"{answers}\n\n{self.evidence.show_quotes(behind, room - estimate_tokens(answers) - 2).text}".strip()

    def parse(self, result: Result) -> Replied:
        return Replied(super().parse(result).answers, self._rest)

    def _read(self, question: Question, answer: Any) -> Answered:
        named = "".join(each if "[" in str(each) else f"[cite:{each}]" for each in answer.cite)
        if isinstance(answer.value, str) and (inside := numbers_in(answer.value)):
            named, answer.value = named + mark(*inside), cite(answer.value, {}).text
        if (read := super()._read(question, answer)).problem:
            return read
        shown = self.evidence.quotes
        quotes = list(dict.fromkeys(shown[number] for number in numbers_in(named) if number in shown))
        # A "no" that nothing shows is the document's silence.
        value = None if read.value is False and not quotes else read.value
        if question.value is not None:
            return _reconciled(question, value, quotes)
        if value is None:
            hints = list(dict.fromkeys([*question.quotes, *quotes]))[-limits.QUOTES :]
            return Answered(question, None, _citations(hints) if self._rest else ())
        if not quotes:
            return Answered(question, problem="cites no sentence of the document")
        return _checked(question, value, quotes[: limits.QUOTES])


def _reconciled(question: Question, value: Any, cited: list[Quote]) -> Answered:
    """An earlier part's quotes always stay, and its value gives way only to an answer that has weighed them."""
    earlier = question.quotes
    new = [quote for quote in cited if quote not in earlier][: limits.QUOTES]
    if value is None and not new:
        return Answered(question, question.value, question.citations)
    if value is not None and folded(as_text(value)) == folded(as_text(question.value)):
        return Answered(question, question.value, _citations([*earlier, *new[: max(limits.QUOTES - len(earlier), 0)]]))
    if set(cited).isdisjoint(earlier):
        now, before = ("null" if each is None else f"“{as_text(each)[:100]}”" for each in (value, question.value))
        problem = f"is {now}, but an earlier part gave {before}. It must weigh the two, and cite the sentences of both"
        return Answered(question, None, _citations([*earlier, *new]), problem)
    if value is None:  # Such as a clause that a later one strikes out.
        return Answered(question, None, _citations([*earlier, *new]))
    return _checked(question, value, [*earlier, *new])


def _checked(question: Question, value: Any, quotes: list[Quote]) -> Answered:
    held = [*(quote.quote for quote in quotes), *{quote.section or "" for quote in quotes}]
    if stray := unquoted_figures(question.column, value, held, question.text):
        return Answered(question, problem=f"gives {', '.join(stray)}, which no sentence that it cites gives for that")
    return Answered(question, value, _citations(quotes))


def _citations(quotes: list[Quote]) -> list[dict[str, Any]]:
    return Cited("", dict(enumerate(sorted(quotes, key=lambda quote: quote.start), 1))).citations
