"""The job of a step that is for each source. A table reads them, as a child, and its cells become the findings."""

from collections.abc import Sequence

from django.db.models import Max, QuerySet

from engine.llm import GiveUp
from engine.models import Run, Status, StepExecutionLog
from engine.workflow import Child, Ended, Result, Step, make_key
from research.models import ResearchStep
from research.sheet import Sheet
from research.sheet.columns import TABLE
from research.sheet.refreshes import end_refresh
from research.workflow.jobs import StepJob
from research.workflow.sources import require_sources, shelf_of
from research.writing.grids import Grid


class TableJob(StepJob):
    def __init__(self, sheet: Sheet, step: ResearchStep, logs: Sequence[StepExecutionLog]) -> None:
        super().__init__(sheet, step, logs)
        # A table takes over the cells of the last one whose key begins so. A rerun has a line of its own.
        self._line = f"{TABLE}.{step.pk}." + (f"again{step.version}." if step.asks_afresh else "")

    def write(self) -> Step:
        key = make_key(self._line, self.sheet.key(self.cell))
        return Step(self.step_id, key, self._prepare, self._save, self.title, begin=self.begin, failed=self.fail)

    @property
    def _tables(self) -> QuerySet[Run]:
        """Oldest first. One that an edit cancelled has passed on what it had."""
        return self.sheet.run.children.filter(parent_key__startswith=self._line).order_by("created_at")

    def _prepare(self) -> Child:
        require_sources(self.session)
        inputs = {
            "batch_id": str(self.session.batch_id),
            "columns": self.cell.columns,
            "source_ids": list(map(str, shelf_of(self.session).sources().values_list("id", flat=True))),
            "after": self._tables.values_list("id", flat=True).last(),
        }
        return Child(TABLE, self.cell.goal, inputs, self.model)

    def _save(self, result: Result) -> None:
        ended: Ended = result.value
        if ended.status != Status.COMPLETED:
            raise GiveUp(ended.error or "Its table was cancelled.")
        step = self.cell
        # One may have been deleted meanwhile. A new version keeps its source's place.
        own = self.session.sources.all_versions().order_by("lineage")
        sizes = {str(pk): size for pk, size in own.values_list("id", "characters")}
        by_id = {row["source_id"]: row for row in ended.data["rows"]}
        grid = Grid(step.columns, [by_id[key] for key in sizes if key in by_id], self.sheet.wording)
        if not grid.rows:
            raise GiveUp("The sources that its table read were deleted. Add others to the batch, and refresh.")
        cited, claims = grid.written()
        notes = {
            "heard": self._heard(),
            "columns": step.columns,
            "table": grid.kept(),
            "table_id": str(ended.run_id),
            "sources": sorted(row["source_id"] for row in grid.rows),
            "read": {key: [[0, sizes[key]]] for key in grid.with_status("found", "absent")},
            "lacks": bool(grid.with_status("absent")),
        }
        self.store(cited, claims, notes)
        result.log.output = cited.text
        end_refresh(self.sheet)

    def _heard(self) -> int:
        """What people had said before the oldest of its cells could be asked."""
        if "table" in self.cell.notes and not self.cell.asks_afresh:
            return self.cell.heard
        before = self.sheet.run.logs.filter(created_at__lte=self._tables[0].created_at)
        return before.aggregate(last=Max("number", default=0))["last"]
