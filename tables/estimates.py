"""What it takes to fill every cell that is pending or stale."""

import math
from collections import defaultdict
from typing import Any

from django.db.models import Avg, F

from engine.llm import Usage
from engine.models import Outcome, Status
from engine.offered_models import find_model
from engine.text.tokens import ASCII_PER_TOKEN, estimate_tokens
from tables.columns import Column
from tables.lines import unsettled_columns
from tables.models import SETTLED, Table

PROMPT_TOKENS = 350  # The instructions and the schema.
ANSWER_TOKENS = 40
LEAST_CACHED = 1024  # Providers cache nothing shorter.
MARKED = 1.1  # A source with its sentences' numbers, against its bare text.


def estimate(table: Table) -> dict[str, Any]:
    """A stale cell counts even if it may turn out to need no call. Sessions count once one has been measured."""
    columns, due = table.columns, table.rows.exclude(due=None)
    settled: dict[int, set[int]] = defaultdict(set)
    lacking = unsettled_columns(table)
    cells = table.cells.filter(SETTLED, column__in=lacking, row__in=due.values("id"))
    for row_id, column_id in cells.values_list("row", "column"):
        settled[row_id].add(column_id)
    sizes: dict[frozenset[int], list[int]] = defaultdict(list)  # Of the rows that lack the same cells.
    for row_id, size in due.values_list("id", "characters"):
        sizes[frozenset(settled.get(row_id, ()))].append(size)
    total = _Total(table)
    for done, characters in sizes.items():
        rounds: dict[Column, int] = {}
        calls: dict[tuple[int, str, bool], list[Column]] = defaultdict(list)
        for column in (column for column in columns.in_order if column.id in lacking and column.id not in done):
            rounds[column] = 1 + max((rounds.get(need, 0) for need in columns.needs[column]), default=0)
            total.cells += len(characters)
            if column.flow_id:
                total.add_sessions(column, len(characters))
            else:
                calls[rounds[column], column.model, not table.batch_id and column in columns.names_nothing].append(
                    column
                )
        for together in calls.values():
            total.add_calls(together, characters)
    counts = {"rows": sum(map(len, sizes.values())), "cells": total.cells, "sessions": total.sessions}
    cost = None if total.cost is None else round(total.cost, 6)
    return counts | {"calls": round(total.calls), "estimated_tokens": round(total.tokens), "estimated_cost": cost}


class _Total:
    def __init__(self, table: Table) -> None:
        self.table, self.cells, self.sessions = table, 0, 0
        self.calls, self.tokens = 0.0, 0.0
        self.cost: float | None = 0

    def _add(self, calls: float, tokens: float, cost: float | None) -> None:
        self.calls, self.tokens = self.calls + calls, self.tokens + tokens
        self.cost = None if cost is None or self.cost is None else self.cost + cost

    def add_calls(self, columns: list[Column], sizes: list[int]) -> None:
        run = self.table.run
        if (model := find_model(run.model_for(columns[0].model))) is None:
            self._add(len(sizes), 0, None)
            return
        # Reasoning can be most of the bill, and only the model's own replies tell.
        made = run.logs.filter(step_id="row", outcome=Outcome.SUCCEEDED, model=model.id).order_by("-number")[:100]
        reply = round(made.aggregate(mean=Avg("output_tokens"))["mean"] or ANSWER_TOKENS * len(columns))
        fixed = PROMPT_TOKENS + sum(estimate_tokens(column.ask) + 10 for column in columns)
        room = max(model.context - model.max_output - fixed, 100)
        read = [size * MARKED / ASCII_PER_TOKEN for size in sizes]
        calls = sum(math.ceil(tokens / room) or 1 for tokens in read)
        cached = sum(tokens for tokens in read if LEAST_CACHED <= tokens <= room)
        written = round(cached / calls) if self.table.batch_id and self.table.caches_sources else 0
        usage = Usage(round(sum(read) / calls) + fixed, reply, cache_write_tokens=written)
        cost = model.cost(usage)
        self._add(calls, calls * (usage.input_tokens + reply), None if cost is None else calls * cost)

    def add_sessions(self, column: Column, count: int) -> None:
        self.sessions += count
        played = self.table.cells.filter(column=column.id, stale=False).values("session_id")
        sessions = self.table.run.children.filter(id__in=played, status=Status.COMPLETED)
        tokens = Avg(F("input_tokens") + F("output_tokens"))
        mean = sessions.aggregate(made=Avg("calls"), tokens=tokens, dollars=Avg("priced_cost"))
        is_priced = mean["made"] is not None and not sessions.filter(cost_known=False).exists()
        self._add(
            count * (mean["made"] or 0), count * (mean["tokens"] or 0), count * mean["dollars"] if is_priced else None
        )
