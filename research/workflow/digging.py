"""A job that reads the sources, and may ask for other searches or for more text, for a few rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, ClassVar

from pydantic import BaseModel

from engine.models import StepKind
from engine.offered_models import find_model
from engine.prompts import Flexible, Prompt
from engine.store.stored_prompts import sent_prompt
from engine.text.tidy import one_line
from engine.workflow import Call, Result, Step, Work
from knowledge.citations import Cited, Quote, unmarked
from knowledge.citations.evidence import heading_of
from knowledge.claims.drafts import Draft
from knowledge.search.index import Passage
from knowledge.search.stored import Search
from research import limits
from research.workflow.jobs import Job, notes_of
from research.workflow.sources import search_of
from research.writing import reading
from research.writing.briefing import FIRST_SHARE, briefed_prompt, grown_prompt
from research.writing.replies import LookUps

LEAST_ROOM_TO_DIG = 4_000
QUERY_CHARACTERS = 300
SAMPLE_TITLES = 20


class DiggingJob(Job):
    template: ClassVar[str]
    # For a model that is given no look-ups, for one that has used them up, and for one that has some left.
    schemas: ClassVar[tuple[type[BaseModel], type[BaseModel], type[BaseModel]]]
    goal: str
    findings: Mapping[str, Cited]

    def read(self, reply: Any, shown: dict[int, Quote]) -> Draft:
        raise NotImplementedError

    def is_worth_a_call(self) -> bool:
        """Although the first search found nothing."""
        return True

    def step(self) -> Step:
        if self.progress.stage == "search":
            return self.stage("search", lambda: Work(self._search), self._save_search, "look up", StepKind.SEARCH)
        return super().step()

    @property
    def searches(self) -> list[str]:
        """Those that the model asked for."""
        return self.progress.notes.get("searches", [])

    @property
    def rounds_left(self) -> int:
        model = find_model(self.sheet.run.model_for(self.model))
        if not model or model.is_starter or model.context - model.max_output < LEAST_ROOM_TO_DIG:
            return 0
        return limits.LOOK_UP_ROUNDS - self.progress.look_up.get("round", 0)

    def prepare(self) -> Call | Work:
        prompt: Any = self._next_prompt
        if not self.progress.look_up:
            search = search_of(self.session)
            passages = reading.first_reading(search, self.goal)
            if not passages and not self.is_worth_a_call():
                return Work(lambda: None)
            prompt = partial(self._first_prompt, passages, "" if passages else self._sample(search))
        plain, last, looking = self.schemas
        return Call(
            prompt, self.model, schema=looking if self.rounds_left else last if self.progress.look_up else plain
        )

    def save(self, result: Result) -> None:
        if result.value is None:
            self.go_on(Draft(self.session.question), result)
            return
        reply, shown, notes = result.value, notes_of(result), self.progress.notes
        notes["sources"] = sorted({*notes.get("sources", ()), *(quote.source_id for quote in shown.values())})
        draft = self.read(reply, shown)
        if not draft.claims and self.progress.draft and (earlier := self.draft()).claims:
            draft = earlier
        queries, around = self._wanted(reply, shown) if isinstance(reply, LookUps) else ([], [])
        if not queries and not around:
            self.go_on(draft, result)
            return
        # An earlier draft's numbers hold only in the prompt that it came from.
        if any(shown.get(number) != quote for number, quote in draft.shown.items()):
            draft = Draft(self.session.question)
        result.log.kind, draft.shown, notes["searches"] = StepKind.TOOL_REQUEST, shown, [*self.searches, *queries]
        rounds = self.progress.look_up.get("round", 0) + 1
        self.keep("search", draft, round=rounds, log=str(result.log.id), queries=queries, around=around)

    def _wanted(self, reply: LookUps, shown: Mapping[int, Quote]) -> tuple[list[str], list[int]]:
        asked = dict.fromkeys(one_line(query, QUERY_CHARACTERS) for query in reply.searches)
        queries = [query for query in asked if query and query not in (self.goal, *self.searches)]
        around = [number for number in dict.fromkeys(reply.around) if number in shown]
        return queries[: limits.SEARCHES_PER_ROUND], around[: limits.SEARCHES_PER_ROUND]

    def _search(self) -> list[Passage]:
        shown, look_up = self.draft().shown, self.progress.look_up
        around = [shown[number] for number in look_up["around"]]
        found = reading.looked_up(search_of(self.session), look_up["queries"], around)
        seen = set(shown.values())
        return [passage for passage in found if not seen.issuperset(passage.quotes())]

    def _save_search(self, result: Result) -> None:
        draft, look_up, passages = self.draft(), self.progress.look_up, result.value
        lines = [f"Searched for: {query}" for query in look_up["queries"]]
        lines += [f"Read around: {draft.shown[number].quote}" for number in look_up["around"]]
        places = dict.fromkeys(heading_of(quote) for passage in passages for quote in passage.quotes()[:1])
        result.log.output = "\n".join([*lines, f"New passages: {len(passages)}", *places])
        if draft.claims and not passages:
            self.go_on(draft, result)
        else:
            self.keep("write", draft, **look_up, passages=[asdict(passage) for passage in passages])

    def _first_prompt(self, passages: Sequence[Passage], sample: str, room: int) -> Prompt:
        context = {
            "question": unmarked(self.session.question),
            "goal": unmarked(self.goal),
            "wording": self.sheet.wording,
            "may_look_up": self.rounds_left > 0,
            "sample": Flexible(unmarked(sample), "the sample of the sources"),
        }
        share = FIRST_SHARE if self.rounds_left else 1
        return briefed_prompt(self.template, context, self.findings, passages, room, share=share)

    def _next_prompt(self, room: int) -> Prompt:
        look_up = self.progress.look_up
        log, found = self.sheet.run.logs.get(id=look_up["log"]), [Passage(**row) for row in look_up["passages"]]
        if prompt := grown_prompt(sent_prompt(log), log.output, self.draft().shown, found, room, self.rounds_left):
            return prompt
        search = search_of(self.session)
        passages = [*found, *reading.looked_up(search, self.searches), *reading.first_reading(search, self.goal)]
        prompt = self._first_prompt(passages, "", room)
        return replace(prompt, omitted=["the earlier rounds, whose passages are listed anew", *prompt.omitted])

    def _sample(self, search: Search) -> str:
        """Shows the sources' subjects and language."""
        titles = self.session.sources.order_by("id").values_list("title", flat=True)[:SAMPLE_TITLES]
        return "\n".join([*(f"- {title}" for title in titles), *(passage.text[:400] for passage in search.first(2))])
