"""The job that writes a step's findings. Its model reads the sources, and may look further with the document tools."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from engine.conversation import Conversation
from engine.conversation.tools import CallStatus
from engine.models import StepExecutionLog, StepKind
from engine.offered_models import find_model
from engine.optional import is_installed
from engine.prompts import Prompt
from engine.workflow import Call, Result, Step, Work
from knowledge.citations import Evidence, Listing, unmarked
from knowledge.claims.drafts import Draft
from knowledge.limits import LOOK_UPS
from knowledge.queries.database import Table
from knowledge.reading import SEARCH, Found, Shelf, can_search, document_tools, room_of
from knowledge.reading.catalogue import Catalogue
from knowledge.reading.coverage import has_gaps, is_whole, merged, shares_of, with_true_gaps
from knowledge.reading.sql import SqlTool
from research import limits
from research.models import ResearchStep
from research.sheet import Sheet
from research.workflow.jobs import StepJob
from research.workflow.sources import require_sources
from research.workflow.threads import Notes
from research.writing import grids, replies, reports
from research.writing.prompts import findings_of, with_findings

OPENING_PASSAGES = 2


class FindingsJob(StepJob):
    def __init__(self, sheet: Sheet, step: ResearchStep, logs: Sequence[StepExecutionLog], shelf: Shelf) -> None:
        super().__init__(sheet, step, logs)
        self.needed, self.shelf = [sheet.steps[step_id] for step_id in step.depends_on], shelf
        self.spec = find_model(sheet.run.model_for(self.model))
        self._tabled = [step for step in self.needed if "table" in step.notes]

    def write(self) -> Step:
        tables = self._tables if self._tabled else None
        steps = Conversation(
            self.sheet.run,
            self.thread.name,
            opening=self._call,
            finish=self._save_answer,
            tools=document_tools(self.reading, self.shelf, own_tables=tables) if can_search(self.spec) else [],
            limit=LOOK_UPS,
            noted=self._note_request,
            step_id=self.step_id,
            title=self.title,
            logs=self.thread.logs,
        ).next()
        assert isinstance(steps, list)
        (step,) = steps
        if step.step_id != self.step_id:
            return self.named(step, "search", "look up")
        prepare, save = partial(self._prepare, step.prepare), partial(self._save, step.save)
        return replace(step, prepare=prepare, save=save, begin=self.begin, failed=self.fail)

    def finish(self, draft: Draft, notes: Notes) -> str:
        sheet, step, cited, read_whole = self.sheet, self.cell, draft.cited(), False
        if has_gaps(cited) or not draft.claims:  # Only then does it matter what was read.
            sources, shares = self.session.sources.all_versions().current(), shares_of(notes.get("read", {}))
            read_whole, whole = is_whole(sources, shares), Catalogue(sources).read_whole(shares)
            cited = with_true_gaps(cited, sheet.wording, read_whole=read_whole, whole=whole)
        if not draft.claims:
            cited = reports.nothing_found(step.goal, notes.get("searches", ()), sheet.wording, read_whole=read_whole)
        claims = draft.records(cited)
        gaps = [claim["kind"] == "gap" for claim in claims] or [True]
        # `lacks`: it says that the sources lack something, which any new source may make untrue.
        notes = notes | {"gap": all(gaps) and not cited.quotes, "lacks": read_whole and any(gaps)}
        self.store(cited, claims, notes)
        return cited.text

    def _tables(self) -> list[Table]:
        return [grids.queryable(step, self.sheet.wording) for step in self._tabled]

    @cached_property
    def _found(self) -> Found:
        found = self.shelf.for_goal(self.cell.goal, room_of(self.spec, limits.READING_TOKENS))
        if not found.passages:
            require_sources(self.session)
        return found

    def _prepare(self, prepare_call: Callable[[], Any]) -> Call | Work:
        """With nothing to read and no way to look further, a model could only answer from memory."""
        has_findings = not all(step.notes.get("gap") for step in self.needed)
        if self.thread.logs or has_findings or self._found.passages or self._may_dig():
            return prepare_call()
        return Work(lambda: None)

    def _may_dig(self) -> bool:
        return can_search(self.spec) and (self.session.dig or SqlTool(self.reading, self.shelf).is_of_use())

    def _save(self, save_reply: Callable[[Result], Any], result: Result) -> None:
        if result.reply:
            save_reply(result)
        else:
            self.go_on(Draft(self.session.question), {"heard": result.said, "read": {}}, result)

    def _call(self) -> Call:
        return Call(self._prompt, self.model, schema=replies.FindingsAndGaps if self._names_gaps else replies.Findings)

    @property
    def _names_gaps(self) -> bool:
        """The starter would invent some."""
        return not (self.spec and self.spec.is_starter)

    def _prompt(self, room: int) -> Prompt:
        context = {
            "question": unmarked(self.session.question),
            "goal": unmarked(self.cell.goal),
            "may_look_up": can_search(self.spec),
            "names_gaps": self._names_gaps,
            "tables": [step.step_id for step in self._tabled]
            if can_search(self.spec) and is_installed("duckdb")
            else [],
        }
        passages = self._found.passages or self.shelf.opening(OPENING_PASSAGES).passages

        def documents(evidence: Evidence, room: int) -> Listing:
            most = limits.READING_TOKENS_BESIDE_A_TABLE if self._tabled else room
            return self.shelf.show(evidence, passages, min(room, most), self._found)

        return with_findings("research/step", context, self.reading, findings_of(self.needed), room, documents)

    def _note_request(self, result: Result) -> None:
        if result.log.kind == StepKind.TOOL_REQUEST:
            self.reading.note(result)

    def _save_answer(self, result: Result) -> None:
        assert result.prompt
        shown = self.reading.shown(result.prompt)
        given = [self.cell.goal, *(step.cited.text for step in self.needed), *self.people_said()]
        draft = replies.read_findings(self.session.question, result.value, shown, *given)
        quotes = [*self.reading.quotes.values(), *shown.values()]
        earlier = ((log.data or {}).get("read") for log in self.thread.logs)
        notes = {
            "heard": result.said,
            "searches": self._searches(),
            "read": merged([*earlier, self.reading.read_in(result.prompt)]),
            "sources": sorted({source_id for quote in quotes for source_id in quote.source_ids}),
            "queried": sorted({source_id for quote in quotes if quote.query for source_id in quote.source_ids}),
        }
        self.go_on(draft, notes, result, has_read=True)

    def _searches(self) -> list[str]:
        made = (log.data or {} for log in self.thread.logs if log.labels.get("status") == CallStatus.DONE)
        return list(dict.fromkeys(call["arguments"]["query"] for call in made if call["tool"] == SEARCH.name))
