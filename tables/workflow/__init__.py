"""What a table does next. It holds a window of the rows that are due, so a step costs the same at any size."""

from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from engine.events import emit
from engine.llm import GiveUp
from engine.models import Decision, Gate, PauseReason, Run, StepExecutionLog
from engine.offered_models import find_model
from engine.workflow import Ask, End, Next, Pause, Step, Workflow, register
from knowledge.models import Batch, Source
from knowledge.reading import Shelf
from knowledge.uses import Use, register_use
from tables import limits
from tables.actions import start_as_child
from tables.actions.definition import define
from tables.estimates import estimate
from tables.events import RowsChanged
from tables.exports import as_data, as_markdown
from tables.lines import NAMES_A_FAILURE, lines_of, write
from tables.models import KIND, Cell, Row, Table
from tables.workflow.parts import SourceText
from tables.workflow.steps import QUICK_CHARACTERS, RowSteps

ROWS_PER_CALL = 3  # Held for each call that may be in flight, so that rows which wait to be tried again stop no others.


def _has_a_row(run: Run, source: Source) -> bool:
    """A table that is a part of another run leaves it to that one, which knows whether it still stands."""
    return not run.parent_id and Row.objects.filter(table=run.id, source_id=source.id).exists()


def _move(run: Run, old: Batch, new: Batch) -> None:
    Table.objects.filter(run=run).update(batch=new)


_REMEDY = "Remove its row from that table first."
register_use(KIND, Use("table", lambda batch: Q(table__batch=batch), _has_a_row, _REMEDY, _move))


@register
class TableWorkflow(Workflow):
    kind = KIND

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.table = table = Table.objects.get(run=run)
        table.run = run
        models = filter(None, (find_model(run.model_for(name)) for name in self.models()))
        self.at_once = at_once = min((model.at_once for model in models), default=1)
        flows = sum(bool(column.flow_id) for column in table.columns)
        self._size = max(min(at_once, limits.SESSIONS_AT_ONCE) // flows, 1) if flows else at_once * ROWS_PER_CALL
        self._window: dict[int, list[Step]] = {}  # By row, in the order in which they became due.
        self._changed: dict[int, RowSteps] = {}
        self._pause: Pause | None = None
        self._fill()

    @classmethod
    def check(cls, inputs: dict[str, Any]) -> None:
        define(Table(), inputs["columns"])

    @classmethod
    def start(cls, run: Run, inputs: dict[str, Any]) -> None:
        start_as_child(run, **inputs)

    def result(self) -> tuple[str, Any]:
        data = as_data(self.table)
        return as_markdown(data), data

    def models(self) -> list[str]:
        return list(dict.fromkeys(column.model for column in self.table.columns))

    def next(self) -> Next:
        table, steps = self.table, [step for steps in self._window.values() for step in steps]
        if self._pause or steps:
            return self._pause or steps
        if table.pilot and not table.rejected and table.rows.exclude(due=None).exists():
            return self._pilot_gate()
        return End(rejected=table.rejected)

    def absorb(self, log: StepExecutionLog) -> bool:
        """The end and the gate are worked out from the rows alone, which by then hold the last logs too."""
        return bool(self._window)

    def flush(self) -> None:
        changed, self._changed = self._changed, {}
        if not changed:
            return
        write([each.line for each in changed.values()])
        done = []
        for number, each in changed.items():
            self._window[number] = each.steps()
            if self._window[number]:
                each.line.row.save(update_fields=["progress"])
            else:
                del self._window[number]
                done.append(each.line.row.id)
        Row.objects.filter(id__in=done).update(due=None, progress={})
        emit(self.run, RowsChanged(sorted(changed)))
        if len(self._window) <= self._size * 2 // ROWS_PER_CALL:
            self._fill()

    def _note(self, steps: RowSteps, cause: str) -> None:
        self._changed[steps.line.row.number] = steps
        if cause or self.table.failures:
            self._set(failures=self.table.failures + 1 if cause else 0)

    def _set(self, **fields: Any) -> None:
        vars(self.table).update(fields)
        self.table.save(update_fields=list(fields))

    def _due(self) -> QuerySet[Row]:
        rows = self.table.rows.exclude(due=None)
        if self.table.pilot:
            rows = rows.filter(id__in=self.table.rows.order_by("number").values("id")[: self.table.pilot])
        return rows.order_by("due", "number")

    def _fill(self) -> None:
        table = self.table
        if table.rejected:
            return
        rows = list(self._due().exclude(number__in=list(self._window))[: self._size - len(self._window)])
        if (rows or self._window) and (cause := self._why_to_pause()):
            self._pause = Pause(PauseReason.STUCK, cause, partial(self._set, failures=0))
        else:
            short = [row.source_id for row in rows if row.source_id and row.characters <= QUICK_CHARACTERS]
            at_hand = SourceText.all_of(Source.objects.filter(id__in=short))
            for line in lines_of(table, rows):
                source_id = line.row.source_id
                document = partial(_document, source_id, at_hand.get(source_id) if source_id else None, short)
                self._window[line.row.number] = RowSteps(self.run, line, document, self._note).steps()

    def _why_to_pause(self) -> str:
        table = self.table
        if table.batch_id and not Shelf(self.run.owner_id, table.batch_id).is_open():
            return "This table's batch is no longer shared with its owner. Have it shared again, and resume."
        if table.failures < limits.FAILURES_IN_A_ROW:
            return ""
        failed = table.cells.filter(outcome=Cell.Outcome.FAILED).exclude(error=NAMES_A_FAILURE)
        last = failed.order_by("-id").values_list("error", flat=True).first()
        return f"The last {table.failures} rows all failed, so the table has paused. {last or ''}".strip()

    def _pilot_gate(self) -> Ask:
        def save(gate: Gate) -> None:
            self._set(**({"pilot": None} if gate.decision == Decision.APPROVE else {"rejected": True}))

        decisions = (Decision.APPROVE, Decision.REJECT)
        content = {"pilot": self.table.pilot} | estimate(self.table)
        return Ask("pilot", content, save, decisions, unused_feedback=decisions)


def _document(source_id: UUID | None, at_hand: SourceText | None, short: list[UUID]) -> SourceText:
    """A short one was read with its row, since its step runs on the event loop."""
    if source_id and source_id not in short:
        at_hand = SourceText.all_of(Source.objects.filter(id=source_id)).get(source_id)
    if at_hand is None:
        raise GiveUp("This row's source was deleted.")
    return at_hand
