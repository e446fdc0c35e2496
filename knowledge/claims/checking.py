"""Takes a draft through its check, the mending, and the check of what was mended."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.models import Outcome, Run, StepKind
from engine.workflow import Result, Step, make_key
from knowledge.claims import checks
from knowledge.claims.drafts import Draft
from knowledge.reading.citable import citable


def checking_step(draft: Draft, key: str, judge: str, writer: str, go_on: Callable[[Draft, Result], None]) -> Step:
    """The stage that is due. `go_on` gets the draft after it, to finish or to keep for the next."""
    is_check = checks.stage_due(draft) == "check"

    def save(result: Result) -> None:
        changed = deepcopy(draft)
        if is_check:
            checks.take_verdicts(changed, result.value)
        else:
            checks.take_mends(changed, result.value)
        go_on(changed, result)

    if is_check:
        return Step(
            "check", key, partial(checks.check_call, draft, judge), save, "Check the claims", kind=StepKind.CHECK
        )
    return Step("mend", key, partial(checks.mend_call, draft, writer), save, "Mend the claims that failed")


@dataclass
class Checking:
    """For a run that writes one text. An unfinished draft is in the log of the run's last call.

    Make one when the workflow is loaded.
    """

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
        return [
            checking_step(
                Draft.from_json(self._draft), make_key(f"check.{self._number}"), self.judge or "", "", self.take
            )
        ]

    def take(self, draft: Draft, result: Result) -> None:
        """From the `save` of the call that wrote it. A source that was deleted meanwhile is not cited."""
        draft.shown = citable(draft.shown)
        if self.judge is not None and checks.stage_due(draft):
            result.log.data = (result.log.data or {}) | {"draft": draft.to_json()}
        else:
            self.finish(draft)
