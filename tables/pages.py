"""A table's page, and the form that starts one."""

import json
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from engine.models import BUSY
from knowledge.citations import Cited
from knowledge.pages import sources_context
from tables import display, grid, limits
from tables.access import TABLES
from tables.grid import Heading
from tables.models import KIND, Table
from tables.values import as_text
from web.access import SHAREABLE, Verb, may
from web.choices import choices
from web.kinds import Kind, register_kind
from web.shell import PageRequest, list_page, number_in, page

MOST_FLOWS = 500

register_kind(
    Kind(
        name=KIND,
        label="Table",
        section="Tables",
        icon="table",
        pitch="The same questions of every document, or one flow on every input.",
        start_label="New table",
        list_page="table-list",
        start_page="new-table",
        run_page="table",
        paths=("/tables",),
    )
)


@page
def new_table(request: PageRequest) -> HttpResponse:
    context = {"is_given": request.GET.get("from") == "rows"} | _editor(request, None)
    return render(request, "tables/new.html", context)


@page
def table_page(request: PageRequest, table_id: UUID) -> HttpResponse:
    table = TABLES.find(request.user, table_id, Verb.VIEW)
    run, headings, progress = table.run, grid.headings_of(table), display.progress(table)
    batch = table.batch if table.batch and may(request.user, Verb.VIEW, table.batch) else None
    may_edit = not run.parent_id and may(request.user, Verb.EDIT, run)
    cells = sum(progress["cells"].values())
    context = {
        "run": run,
        "table": table,
        "batch": batch,
        "gate": run.open_gate,
        "may_edit": may_edit,
        "headings": headings.values(),
        "progress": progress,
        "cells": cells,
        "filled": cells - progress["cells"]["pending"] - progress["cells"]["stale"],
        "opened": _opened(request, table, headings),
    }
    view = request.GET.get("view")
    if view == "sources" and batch:
        context |= {"view": view} | sources_context(request, batch)
    elif view == "compare" and len(headings) > 1:
        context |= {"view": view} | _comparison(request, table, headings)
    else:
        context |= {"view": "grid"} | _filtered(request, table, headings)
    if may_edit:
        context |= _editor(request, table)
        # A table that is filling is fetched every second, and is spared this count.
        if batch and (view == "sources" or run.status not in BUSY):
            read = table.rows.exclude(source_id=None).values("source_id")
            context["unread"] = batch.sources.exclude(id__in=read).count()
    return render(request, "tables/table.html", context)


def _editor(request: PageRequest, table: Table | None) -> dict[str, Any]:
    """The context of `tables/columns.html`. A table's sessions are its owner's, so both must have the flow."""
    flows = SHAREABLE["flow"].visible_to(request.user)
    if table and table.run.owner_id != request.user.pk:
        flows = flows.filter(pk__in=SHAREABLE["flow"].visible_to(table.run.owner_id).values("pk"))
    return {
        "flows": choices(flows.order_by("name").defer("roles", "steps")[:MOST_FLOWS]),
        "columns": json.dumps(display.shown_columns(table) if table else [{}]),
        "most_columns": limits.COLUMNS,
    }


def _filtered(request: PageRequest, table: Table, headings: dict[str, Heading]) -> dict[str, Any]:
    choice = grid.choice_in(request.GET, headings)
    return {
        "choice": choice,
        "statuses": grid.STATUS_NAMES,
        "options": headings[choice["column"]].options if choice["column"] else [],
        "grid": grid.window(table, list(headings.values()), choice, number_in(request, "start") or 0),
    }


def _comparison(request: PageRequest, table: Table, headings: dict[str, Heading]) -> dict[str, Any]:
    a, b = list(headings)[-2:]
    a, b = (request.GET[key] if request.GET.get(key) in headings else last for key, last in (("a", a), ("b", b)))
    order = grid.choice_in(request.GET, headings)
    choice = {"sort": order["sort"], "descending": order["descending"], "column": a, "differ": b}
    shown = [headings[name] for name in dict.fromkeys([*table.inputs[:1], a, b])]
    return {
        "choice": choice,
        "comparison": display.compare(table, a, b),
        "grid": grid.window(table, shown, choice, number_in(request, "start") or 0),
    }


def _opened(request: PageRequest, table: Table, headings: dict[str, Heading]) -> dict[str, Any] | None:
    """The row that the address names, and the cell if it names one."""
    number = number_in(request, "row")
    if not number or not (rows := display.shown_rows(table, [number])):
        return None
    [row] = rows
    if (heading := headings.get(request.GET.get("cell", ""))) is None:
        values = [
            (name, grid.in_words(cell["value"]), grid.STATUS_NAMES[cell["status"]])
            for name, cell in row["cells"].items()
        ]
        return {"key": number, "row": row, "values": values}
    cell = row["cells"][heading.name]
    return {
        "key": f"{number}-{list(headings).index(heading.name)}",
        "row": row,
        "heading": heading,
        "cell": cell,
        "status": grid.STATUS_NAMES[cell["status"]],
        "words": grid.in_words(cell["value"]),
        "has_parts": isinstance(cell["value"], dict | list),
        "option": as_text(cell["value"]),
        "quotes": Cited.from_citations("", cell["citations"]).quotes.items(),
        "is_named": heading.column is None or len(table.columns.downstream([heading.column])) > 1,
    }


urlpatterns = [
    path("tables", list_page(KIND, "tables/list.html"), name="table-list"),
    path("tables/new", new_table, name="new-table"),
    path("tables/<uuid:table_id>", table_page, name="table"),
]
