"""Steps and the report as a page shows them: each with its state in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.models import Artifact
from knowledge.citations import Cited, labels
from knowledge.claims.drafts import SUPPORTED
from research import limits
from research.models import Cell
from research.sheet import Sheet, State
from research.sheet.graph import order
from research.workflow.threads import Drafting, logs_of

SPARE_COLUMNS = 3
COLUMN_TYPES = {
    "text": "Text",
    "number": "A number",
    "boolean": "Yes or no",
    "date": "A date",
    "choice": "One of a list",
}
_LABELS = {"pending": "To do", "stale": "Stale", "running": "Running", "completed": "Done", "failed": "Failed"}
_STAGES = {
    "search": "Looking further in the sources",
    "read": "Reading what it looked up",
    "check": "Checking each claim against its quotes",
    "mend": "Mending the claims that failed the check",
}


@dataclass(frozen=True)
class Shown:
    cell: Cell
    state: State
    due: bool  # It will run without being asked.
    outdated: bool  # What it was made from has changed.
    stage: str  # Of its job, while that runs.
    missed_messages: int
    inputs: str
    replaced: bool  # It rests on a source that has a newer version.
    cites_removed: bool
    step_id: int | None = None  # None for the report.
    goal: str = ""
    depends_on: tuple[int, ...] = ()
    columns: Sequence[dict[str, Any]] = ()
    may_depend_on: tuple[tuple[int, str], ...] = ()  # The steps that would make no cycle, with their goals.

    @property
    def label(self) -> str:
        return _LABELS[self.state.status]

    @property
    def column_fields(self) -> list[dict[str, Any]]:
        return column_fields(self.columns)

    @property
    def doubts(self) -> list[dict[str, Any]]:
        return [claim for claim in self.cell.notes.get("claims", ()) if claim["support"] in labels.DOUBTS]

    @property
    def mended(self) -> list[dict[str, Any]]:
        return [claim for claim in self.cell.notes.get("claims", ()) if claim.get("was")]

    @property
    def passed(self) -> int:
        return sum(claim["support"] == SUPPORTED for claim in self.cell.notes.get("claims", ()))


def column_fields(columns: Sequence[dict[str, Any]] = ()) -> list[dict[str, Any]]:
    """For a form: these, and some empty ones to fill."""
    return [*columns, *[{}] * SPARE_COLUMNS][: limits.COLUMNS]


def steps_of(sheet: Sheet) -> list[Shown]:
    needs: dict[int, set[int]] = {}
    for step_id in order({step_id: tuple(step.depends_on) for step_id, step in sheet.steps.items()}):
        direct = sheet.steps[step_id].depends_on
        needs[step_id] = {step_id}.union(*(needs[other] for other in direct))
    goals = [(step_id, step.goal[:120]) for step_id, step in sorted(sheet.steps.items())]
    return [
        replace(
            _shown(sheet, step),
            step_id=step_id,
            goal=step.goal,
            columns=step.columns,
            depends_on=tuple(step.depends_on),
            may_depend_on=tuple(pair for pair in goals if step_id not in needs[pair[0]]),
        )
        for step_id, step in sorted(sheet.steps.items())
    ]


def report_of(sheet: Sheet) -> Shown:
    return _shown(sheet, sheet.report)


def _shown(sheet: Sheet, cell: Cell) -> Shown:
    return Shown(
        cell,
        sheet.state(cell),
        due=sheet.is_due(cell),
        outdated=sheet.is_outdated(cell),
        stage=stage_of(sheet, cell),
        missed_messages=sheet.missed_messages(cell),
        inputs=sheet.inputs(cell),
        replaced=bool(sheet.replaced(cell)),
        cites_removed=bool(sheet.taken_out & cell.cited.source_ids),
    )


def changes_of(refresh: Artifact) -> list[dict[str, Any]]:
    """Each claim that a refresh changed: its step, and its old and new sides, each with its quotes by marker."""

    def side(said: dict[str, Any] | None) -> Cited | None:
        return Cited.from_citations(said["text"], said["citations"]) if said else None

    return [row | {"sides": [("old", side(row["old"])), ("new", side(row["new"]))]} for row in refresh.data["claims"]]


def stage_of(sheet: Sheet, cell: Cell) -> str:
    """Empty until its first call has ended."""
    if sheet.state(cell).status != "running":
        return ""
    return _STAGES.get(Drafting(sheet, cell, logs_of(sheet, [cell])[cell]).stage, "")
