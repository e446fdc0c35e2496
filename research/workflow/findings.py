"""The job that writes a step's findings. Its model reads the sources, and may look further for a few rounds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from engine.conversation import Conversation
from engine.events import emit
from engine.models import StepExecutionLog, StepKind
from engine.offered_models import find_model
from engine.prompts import Flexible, Prompt
from engine.workflow import Call, Result, Step, Work
from knowledge.citations import unmarked
from knowledge.claims.drafts import Draft
from knowledge.reading.shelf import Sentences
from knowledge.reading.tools import can_search
from knowledge.search.stored import Search
from research import limits
from research.events import StepRerunCompleted, StepRerunFailed, StepRerunStarted
from research.models import ResearchStep
from research.sheet import Sheet, is_rerun
from research.workflow.jobs import Job
from research.workflow.look_ups import LookUp
from research.workflow.sources import require_sources, shelf_of
from research.workflow.threads import Notes, keep
from research.writing import replies, reports
from research.writing.briefing import FIRST_SHARE, briefed_prompt, findings_of, with_passages

SAMPLE_TITLES = 20


class FindingsJob(Job):
    phase = "step"
    cell: ResearchStep

    def __init__(self, sheet: Sheet, step: ResearchStep, logs: Sequence[StepExecutionLog]) -> None:
        super().__init__(sheet, step, logs, str(step.step_id), f"Step {step.step_id}")
        self.needed, self.shelf = [sheet.steps[step_id] for step_id in step.depends_on], shelf_of(sheet.session)
        self.searches: list[str] = self.thread.notes.get("searches", [])  # Those that the model asked for.

    def write(self) -> Step:
        tool = LookUp(self.reading, self.shelf, [self.cell.goal, *self.searches], self.thread.numbers)
        steps = Conversation(
            self.sheet.run,
            self.thread.name,
            opening=self._call,
            finish=self._save_answer,
            tools=[tool] if self._rounds_left or self.thread.round else [],
            limit=limits.LOOK_UP_ROUNDS,
            written=tool.written,
            noted=self._note_request,
            closing=self._with_found,
            retell=self._prompt,
            step_id=self.step_id,
            title=self.title,
            begin=self.begin,
            failed=self.fail,
            logs=self.thread.logs,
        ).next()
        assert isinstance(steps, list)
        (step,) = steps
        if self.thread.stage == "search":
            return self.named(replace(step, save=partial(self._save_search, step.save)), "search", "look up")
        return replace(step, prepare=partial(self._prepare, step.prepare), save=partial(self._save, step.save))

    def finish(self, draft: Draft, notes: Notes) -> str:
        sheet, step = self.sheet, self.cell
        before, rerun, gap = step.result, is_rerun(step), not draft.claims
        cited = reports.nothing_found(step.goal, self.searches, sheet.wording) if gap else draft.cited()
        with sheet.announcing():
            sheet.write(step, cited, goal=step.goal, gap=gap, claims=draft.records(cited), **notes)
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

    @property
    def _rounds_left(self) -> int:
        if not can_search(find_model(self.sheet.run.model_for(self.model))):
            return 0
        return limits.LOOK_UP_ROUNDS - self.thread.round

    @cached_property
    def _passages(self) -> list[Sentences]:
        """For a prompt that is written anew: what the model has asked for, the newest first, and then for the goal."""
        require_sources(self.session)
        around = [self.reading.quotes[number] for number in self.thread.around]
        asked = self.shelf.look_up(self.searches[::-1], around).passages if self.thread.round else []
        return [*asked, *self.shelf.for_goal(self.cell.goal).passages]

    def _prepare(self, prepare_call: Callable[[], Any]) -> Call | Work:
        """With nothing to read and no way to look further, a model could only answer from memory."""
        may_dig = self.session.dig and self._rounds_left > 0
        if self.thread.round or may_dig or not all(step.notes.get("gap") for step in self.needed) or self._passages:
            return prepare_call()
        return Work(lambda: None)

    def _save(self, save_reply: Callable[[Result], Any], result: Result) -> None:
        if result.reply:
            save_reply(result)
        else:
            self.go_on(Draft(self.session.question), {"heard": result.said}, result)

    def _call(self) -> Call:
        schema = replies.FindingsAndGaps if self.thread.round else replies.Findings
        return Call(self._prompt, self.model, schema=replies.FindingsOrLookUps if self._rounds_left else schema)

    def _prompt(self, room: int) -> Prompt:
        context = {
            "question": unmarked(self.session.question),
            "goal": unmarked(self.cell.goal),
            "wording": self.sheet.wording,
            "may_look_up": self._rounds_left > 0,
            "sample": Flexible("" if self._passages else unmarked(self._sample()), "the sample of the sources"),
        }
        findings, share = findings_of(self.needed), FIRST_SHARE if self._rounds_left else 1
        return briefed_prompt("research/step", context, self.reading, findings, self._passages, room, share=share)

    def _sample(self) -> str:
        """Shows the sources' subjects and language."""
        sources = self.shelf.sources()
        titles = sources.order_by("id").values_list("title", flat=True)[:SAMPLE_TITLES]
        excerpts = (passage.text[:400] for passage in Search(sources).first(2))
        return "\n".join([*(f"- {title}" for title in titles), *excerpts])

    def _with_found(self, prompt: Prompt, room: int) -> Prompt:
        found = self.reading.passages(self.thread.logs[-1].data or {})
        return with_passages(prompt, self.reading, found, room, self._rounds_left)

    def _read(self, result: Result) -> tuple[Draft, Notes]:
        """A reply with no claims leaves those of the one before it."""
        shown = self.reading.shown(result.prompt)
        given = [self.cell.goal, *(step.cited.text for step in self.needed), *self.people_said()]
        draft = replies.read_findings(self.session.question, result.value, shown, *given)
        notes = self.thread.notes
        sources = sorted({*notes.get("sources", ()), *(quote.source_id for quote in shown.values())})
        if not draft.claims and self.thread.round and (earlier := self.thread.draft()).claims:
            return replace(earlier, shown=earlier.shown | shown), notes | {"sources": sources}
        return draft, notes | {"sources": sources, "heard": result.said}

    def _note_request(self, result: Result) -> None:
        log = result.log
        if log.kind == StepKind.TOOL_REQUEST and log.data:
            asked, (draft, notes) = log.data["tool_calls"][0]["arguments"], self._read(result)
            self.reading.note(result)
            notes["searches"] = [*self.searches, *asked["searches"]]
            keep(log, draft, notes, round=self.thread.round + 1, around=asked["around"])

    def _save_search(self, save_result: Callable[[Result], Any], result: Result) -> None:
        """If the model gave claims as it asked, and there is nothing new, another call could add nothing."""
        save_result(result)
        if not result.value.passages and (draft := self.thread.draft()).claims:
            self.go_on(draft, self.thread.notes, result)

    def _save_answer(self, result: Result) -> None:
        self.go_on(*self._read(result), result, has_read=True)
