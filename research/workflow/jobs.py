"""One text, from its first call to being stored. Each stage is a durable step, and `Progress` is what lies between."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from engine.models import StepKind
from engine.workflow import Call, Result, Step, Work
from knowledge.citations import Quote
from knowledge.claims import checks
from knowledge.claims.drafts import Draft
from research.models import Task
from research.sheet import Sheet


@dataclass
class Progress:
    stage: str = "write"  # Then "search" and "write" in turn, "check", "mend" and "check".
    draft: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)  # To be stored with the text.
    look_up: dict[str, Any] = field(default_factory=dict)


class Job:
    phase: ClassVar[str]  # Whose model writes.

    def __init__(self, sheet: Sheet, task: Task, step_id: str, title: str) -> None:
        self.sheet, self.session, self.task = sheet, sheet.session, task
        self.step_id, self.title, self.key = step_id, title, sheet.key(task)
        self.model = self.session.phase_models.get(self.phase, "")
        self.progress = Progress(**sheet.progress_of(task))

    def prepare(self) -> Call | Work:
        """The call that writes the text. Its value is for `save`."""
        raise NotImplementedError

    def save(self, result: Result) -> None:
        """Ends with `go_on`."""
        raise NotImplementedError

    def finish(self, draft: Draft) -> str:
        """Store the text, and give it."""
        raise NotImplementedError

    def step(self) -> Step:
        if self.progress.stage == "check":
            return self.stage("check", self._prepare_check, self._save_check, "check the claims", StepKind.CHECK)
        if self.progress.stage == "mend":
            return self.stage("mend", self._prepare_mend, self._save_mend, "mend the claims that failed")
        return self.stage("", self.prepare, self.save)

    def stage(
        self,
        name: str,
        prepare: Callable[[], Call | Work],
        save: Callable[[Result], None],
        doing: str = "",
        kind: StepKind = StepKind.MESSAGE,
    ) -> Step:
        return Step(
            ":".join(filter(None, [self.step_id, name])),
            # A key succeeds once, and an edit that is undone brings back the key that a dropped draft began under.
            f"{self.key}:{self.task.turns}" if self.task.turns else self.key,
            prepare,
            save,
            ": ".join(filter(None, [self.title, doing])),
            begin=self.begin,
            failed=self.fail,
            kind=kind,
        )

    @property
    def has_begun(self) -> bool:
        return (self.task.attempt, self.task.error) == (self.key, "")

    def begin(self) -> None:
        if not self.has_begun:
            self._note_try("")

    def fail(self, cause: str) -> None:
        self._note_try(cause)

    def go_on(self, draft: Draft, result: Result) -> None:
        """To the next stage that the draft needs."""
        draft.shown = self.citable(draft.shown.items())
        if self.session.verify and (stage := checks.stage_due(draft)):
            self.keep(stage, draft)
        else:
            self.task.progress = {}
            text = self.finish(draft)
            result.log.output = result.log.output or text

    def keep(self, stage: str, draft: Draft, **look_up: Any) -> None:
        progress = Progress(stage, draft.to_json(), self.progress.notes, look_up)
        self.task.progress, self.task.turns = {"key": self.key, **vars(progress)}, self.task.turns + 1
        self.task.save(update_fields=["progress", "turns"])

    def draft(self) -> Draft:
        return Draft.from_json(self.progress.draft)

    def citable(self, shown: Iterable[tuple[int, Quote]]) -> dict[int, Quote]:
        """Not the sentences of a source that was deleted or taken out meanwhile."""
        quotes = dict(shown)
        sources = self.session.sources.filter(id__in={quote.source_id for quote in quotes.values()})
        kept = set(map(str, sources.values_list("id", flat=True)))
        return {number: quote for number, quote in quotes.items() if quote.source_id in kept}

    def _note_try(self, error: str) -> None:
        self.task.attempt, self.task.error = self.key, error
        self.task.save(update_fields=["attempt", "error"])

    def _prepare_check(self) -> Call:
        return checks.check_call(self.draft(), self.session.phase_models.get("verify", ""))

    def _save_check(self, result: Result) -> None:
        draft = self.draft()
        checks.take_verdicts(draft, result.value)
        self.go_on(draft, result)

    def _prepare_mend(self) -> Call:
        return checks.mend_call(self.draft(), self.model)

    def _save_mend(self, result: Result) -> None:
        draft = self.draft()
        checks.take_mends(draft, result.value)
        self.go_on(draft, result)


def notes_of(result: Result) -> Any:
    assert result.prompt
    return result.prompt.notes
