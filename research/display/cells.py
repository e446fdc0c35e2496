"""Steps and the report as a page shows them: each with its state in words."""

from dataclasses import dataclass

from research.graph import order
from research.models import Cell
from research.sheet import Sheet, State

_LABELS = {"pending": "To do", "stale": "Stale", "running": "Running", "completed": "Done", "failed": "Failed"}


@dataclass(frozen=True)
class Shown:
    cell: Cell
    state: State
    due: bool  # It will run without being asked.
    step_id: int | None = None  # None for the report.
    goal: str = ""
    depends_on: tuple[int, ...] = ()
    may_depend_on: tuple[tuple[int, str], ...] = ()  # The steps that would make no cycle, with their goals.

    @property
    def label(self) -> str:
        return _LABELS[self.state.status]


def steps_of(sheet: Sheet) -> list[Shown]:
    needs: dict[int, set[int]] = {}
    for step_id in order({step_id: tuple(step.depends_on) for step_id, step in sheet.steps.items()}):
        direct = sheet.steps[step_id].depends_on
        needs[step_id] = {step_id}.union(*(needs[other] for other in direct))
    goals = [(step_id, step.goal[:120]) for step_id, step in sorted(sheet.steps.items())]
    return [
        Shown(
            step,
            sheet.state(step),
            sheet.is_due(step),
            step_id,
            step.goal,
            tuple(step.depends_on),
            tuple(pair for pair in goals if step_id not in needs[pair[0]]),
        )
        for step_id, step in sorted(sheet.steps.items())
    ]


def report_of(sheet: Sheet) -> Shown:
    return Shown(sheet.report, sheet.state(sheet.report), sheet.is_due(sheet.report))
