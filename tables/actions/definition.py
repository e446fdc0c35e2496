"""Columns as a person or a planner gives them, turned into a table's definition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from engine.errors import BadInput
from engine.offered_models import choose_model
from tables import limits
from tables.columns import TYPES, Column, Columns, folded, renamed
from tables.models import Table
from web.access import SHAREABLE


def define(table: Table, given: Sequence[Mapping[str, Any]]) -> None:
    """A column keeps its cells if it has an old one's id or name, or differs from one only by its name."""
    if not 0 < len(given) <= limits.COLUMNS:
        raise BadInput(f"A table has 1 to {limits.COLUMNS} columns.", field="columns")
    old = table.columns
    columns = [_column(fields, f"columns.{place}", old) for place, fields in enumerate(given)]
    free = dict(old.by_id)
    for place, column in enumerate(columns):
        if column.id and not free.pop(column.id, None):
            raise BadInput(f"No other column of this table has the id {column.id}.", field=f"columns.{place}.id")
    for likeness in (lambda column: folded(column.name), lambda column: (column.template, column.manner)):
        for place, column in enumerate(columns):
            same = (each for each in free.values() if likeness(each) == likeness(column))
            if not column.id and (earlier := next(same, None)):
                columns[place] = replace(column, id=free.pop(earlier.id).id)
    names = {folded(old.by_id[column.id].name): column.name for column in columns if column.id}
    for column in columns:
        names.pop(folded(column.name), None)
    definition = []
    for place, column in enumerate(columns):
        _check_flow(table, column, old, f"columns.{place}.flow_id")
        table.last_column += not column.id
        words = {"ask": renamed(column.ask, names), "topic": renamed(column.topic, names)}
        definition.append(asdict(column) | words | {"id": column.id or table.last_column})
    table.definition, table.columns = definition, Columns(definition, table.inputs)


def _column(fields: Mapping[str, Any], place: str, old: Columns) -> Column:
    given = {name: value for name, value in fields.items() if value}
    choices = list(dict.fromkeys(given.get("choices", ())))
    defaults: dict[str, Any] = {"id": 0, "name": "", "type": "choice" if choices else "text"}
    column = replace(Column(**defaults | given), choices=choices)
    for field, problem in _problems(column):
        raise BadInput(f"Column “{column.name[: limits.NAME_CHARACTERS]}”: {problem}", field=f"{place}.{field}")
    # A model that has since been withdrawn blocks no change to another column.
    if column.model and column.model not in {each.model for each in old}:
        column = replace(column, model=choose_model(column.model, field=f"{place}.model").id)
    return replace(column, name=" ".join(column.name.split()), flow_id=column.flow_id and str(column.flow_id))


def _problems(column: Column) -> Iterator[tuple[str, str]]:
    if not column.name.strip() or len(column.name) > limits.NAME_CHARACTERS or {"{", "}"} & {*column.name}:
        yield "name", f"a name has 1 to {limits.NAME_CHARACTERS} characters, and no braces."
    if column.flow_id and (column.ask or column.type != "text"):
        yield "ask", "one that plays a flow takes a topic, and no ask, type or choices."
    if not column.template.strip() or (column.topic and not column.flow_id):
        yield "topic" if column.flow_id else "ask", "give it a question as ask, or a flow_id and a topic."
    if len(column.template) > limits.ASK_CHARACTERS:
        yield "topic" if column.flow_id else "ask", f"its text has over {limits.ASK_CHARACTERS:,} characters."
    if column.type not in TYPES:
        yield "type", f"the types are {', '.join(TYPES)}."
    if (column.type == "choice") != bool(column.choices):
        yield "choices", "the type choice needs choices, and no other type takes them."
    if len(column.choices) > limits.CHOICES or any(not 0 < len(c) <= limits.NAME_CHARACTERS for c in column.choices):
        yield "choices", f"it takes up to {limits.CHOICES} choices of 1 to {limits.NAME_CHARACTERS} characters."


def _check_flow(table: Table, column: Column, old: Columns, field: str) -> None:
    """The sessions are the owner's, and a colleague must not reach the owner's other flows through them."""
    if not column.flow_id or column.flow_id in {each.flow_id for each in old}:
        return
    run = table.run
    for user_id in {run.owner_id, run.actor.pk if run.actor else run.owner_id}:
        if not SHAREABLE["flow"].visible_to(user_id).filter(pk=column.flow_id).exists():
            message = f"Column “{column.name}”: there is no such flow that you and the table's owner may both play."
            raise BadInput(message, field=field)
