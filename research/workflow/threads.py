"""An unfinished text, as the step logs of its thread tell it.

A step that leaves a draft to be checked has in its log's `data`, beside what a `Reading` keeps there:

draft     the claims so far, with what is known against each
numbers   the sentences that they may cite
notes     what is to be stored with the text
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db.models.functions import Left

from engine.models import Outcome, StepExecutionLog, StepKind
from engine.workflow import digest
from knowledge.claims.checks import stage_due
from knowledge.claims.drafts import Draft
from knowledge.reading import Reading
from research.models import Cell
from research.sheet import Sheet

NAME_CHARACTERS = 16

Notes = dict[str, Any]


class Drafting:
    def __init__(self, sheet: Sheet, cell: Cell, logs: Sequence[StepExecutionLog]) -> None:
        self.name, self.logs = _name_of(sheet, cell), logs
        self.reading = Reading(sheet.run, self.name, logs)
        newest: dict[str, Any] = next((log.data for log in reversed(logs) if log.data and "draft" in log.data), {})
        self.numbers: list[int] = newest.get("numbers", [])
        self.notes: Notes = newest.get("notes", {})
        self._draft = newest.get("draft")

    @property
    def stage(self) -> str:
        """What comes next: "write", then "search" and "read" in turn, then "check", "mend" and "check"."""
        if not self.logs:
            return "write"
        last = self.logs[-1]
        if last.kind == StepKind.TOOL_REQUEST:
            return "search"
        return stage_due(self.draft()) if "draft" in (last.data or {}) else "read"

    def draft(self) -> Draft:
        assert self._draft
        shown = {number: self.reading.quotes[number] for number in self.numbers}
        return replace(Draft.from_json(self._draft), shown=shown)


def keep(log: StepExecutionLog, draft: Draft, notes: Notes) -> None:
    kept = {"draft": replace(draft, shown={}).to_json(), "numbers": sorted(draft.shown), "notes": notes}
    log.data = (log.data or {}) | kept


class Threads:
    """For a workflow. It knows which threads have any log, since most steps have none until they are done."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet

    @cached_property
    def _begun(self) -> set[str]:
        return set(self._sheet.run.logs.values_list(Left("key", NAME_CHARACTERS), flat=True))

    def absorb(self, log: StepExecutionLog) -> None:
        self._begun.add(log.key[:NAME_CHARACTERS])

    def logs_of(self, cells: Iterable[Cell]) -> dict[Cell, list[StepExecutionLog]]:
        begun = [cell for cell in cells if _name_of(self._sheet, cell) in self._begun]
        return logs_of(self._sheet, begun) if begun else defaultdict(list)


def logs_of(sheet: Sheet, cells: Iterable[Cell]) -> dict[Cell, list[StepExecutionLog]]:
    """Those of each cell's thread, oldest first, in one query."""
    names = {_name_of(sheet, cell): cell for cell in cells}
    found: dict[Cell, list[StepExecutionLog]] = defaultdict(list)
    # A page reads with no lock. The log that has finished a text since then holds no draft.
    logs = sheet.run.logs.filter(number__lte=sheet.run.last_log)
    logs = logs.annotate(thread=Left("key", NAME_CHARACTERS)).defer("prompt", "reasoning")
    for log in logs.filter(thread__in=names, outcome=Outcome.SUCCEEDED).order_by("number"):
        found[names[log.thread]].append(log)
    return found


def _name_of(sheet: Sheet, cell: Cell) -> str:
    """It changes with the cell's inputs. If an edit is undone, the work that was begun on them goes on."""
    return digest(sheet.key(cell))[:NAME_CHARACTERS]
