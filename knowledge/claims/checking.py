"""Takes a run's one draft through its check, the mending, and the check of what was mended."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.models import Outcome, Run, StepKind
from engine.workflow import Result, Step, make_key
from knowledge.claims import checks
from knowledge.claims.drafts import Draft
from knowledge.reading.citable import citable


@dataclass
class Checking:
    """An unfinished draft is in the log of the run's last call. Make one when the workflow is loaded."""

    run: Run
    judge: str | None  # The model that checks. None: only what needs no model is checked.
    finish: Callable[[Draft], None]

    def __post_init__(self) -> None:
        calls = self.run.logs.filter(outcome=Outcome.SUCCEEDED).exclude(model="").order_by("number")
        last: tuple[int, Any] = calls.values_list("number", "data__draft").last() or (0, None)
        self._number, self._draft = last

    def steps(self) -> list[Step]:
        """None, unless a draft is unfinished."""
        if not self._draft:
            return []
        draft, key = Draft.from_json(self._draft), make_key(f"check.{self._number}")
        if checks.stage_due(draft) == "check":
            call, save = checks.check_call(draft, self.judge or ""), partial(self._save, checks.take_verdicts)
            return [Step("check", key, lambda: call, save, "Check the claims", kind=StepKind.CHECK)]
        call, save = checks.mend_call(draft, ""), partial(self._save, checks.take_mends)
        return [Step("mend", key, lambda: call, save, "Mend the claims that failed")]

    def take(self, draft: Draft, result: Result) -> None:
        """From the `save` of the call that wrote it. A source that was deleted meanwhile is not cited."""
        draft.shown = citable(draft.shown)
        if self.judge is not None and checks.stage_due(draft):
            result.log.data = (result.log.data or {}) | {"draft": draft.to_json()}
        else:
            self.finish(draft)

    def _save(self, apply: Callable[..., None], result: Result) -> None:
        draft = Draft.from_json(self._draft)
        apply(draft, result.value)
        self.take(draft, result)
