"""A table's columns, and which of them name which."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from engine.errors import BadInput
from engine.workflow import digest

TYPES = ("text", "number", "boolean", "date", "choice")
TITLE = "title"  # `{title}` is the row's title, unless a column has that name.

_NAMED = re.compile(r"\{\{(?P<literal>[^{}\n]+)\}\}|\{(?P<name>[^{}\n]+)\}")
_LIKE_A_NAME = re.compile(r"\s*[^\W\d][\w -]*")


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


@dataclass(frozen=True, eq=False)
class Column:
    """It asks a question, or plays a flow."""

    id: int  # Never used again in its table.
    name: str
    ask: str = ""
    type: str = "text"
    choices: Sequence[str] = ()
    flow_id: str | None = None
    topic: str = ""
    model: str = ""

    @property
    def template(self) -> str:
        return self.topic if self.flow_id else self.ask

    @cached_property
    def manner(self) -> str:
        """All but its words that decides an answer."""
        return digest(self.type, self.choices, self.flow_id, self.model)


class Columns:
    def __init__(self, stored: Iterable[Mapping[str, Any]], inputs: Sequence[str] = ()) -> None:
        """`inputs` are the fields of given rows. Raises BadInput if the columns do not fit together."""
        self.listed, self.inputs = [Column(**column) for column in stored], inputs
        self.by_id = {column.id: column for column in self.listed}
        self._named: dict[str, Column | str] = {folded(name): name for name in inputs}
        for place, column in enumerate(self.listed):
            if self._named.setdefault(folded(column.name), column) is not column:
                raise BadInput(f"Two columns are named “{column.name}”.", field=f"columns.{place}.name")
        names = {column: list(self._names_in(column)) for column in self.listed}
        self.needs = {column: [each for each in names[column] if isinstance(each, Column)] for column in names}
        self.names_nothing = {column for column in names if not names[column]}
        try:
            self.in_order = list(TopologicalSorter(self.needs).static_order())
        except CycleError as error:
            circle = " names ".join(f"“{column.name}”" for column in reversed(error.args[1]))
            raise BadInput(f"These columns go in a circle: {circle}.", field="columns") from None

    def __iter__(self) -> Iterator[Column]:
        return iter(self.listed)

    def __len__(self) -> int:
        return len(self.listed)

    def has(self, name: str) -> bool:
        return folded(name) in self._named

    def find(self, name: str, field: str) -> Column | str:
        """A column, or an input's name."""
        if (found := self._named.get(folded(name))) is None:
            raise BadInput(f"There is no column “{name[:100]}”. The table has {self._listing()}.", field=field)
        return found

    def computed(self, name: str, field: str) -> Column:
        if isinstance(found := self.find(name, field), str):
            raise BadInput(f"“{found}” was given with the rows, and no model fills it.", field=field)
        return found

    def fill(self, column: Column, value_of: Callable[[Column | str | None], str]) -> str:
        """Its question or topic for one row. `value_of` gets a column, an input's name, or None for the title."""

        def replace(found: re.Match[str]) -> str:
            if found["literal"]:
                return found[0][1:-1]
            name = folded(found["name"])
            return value_of(self._named.get(name)) if name in self._named or name == TITLE else found[0]

        return _NAMED.sub(replace, column.template)

    def meaning(self, column: Column) -> tuple[str, str]:
        """It stays the same when this column, or one that it names, is only renamed."""
        return column.manner, self.fill(column, lambda named: f"\0{named.id if isinstance(named, Column) else named!r}")

    def downstream(self, columns: Collection[Column]) -> list[Column]:
        """These, and all that name them, however indirectly."""
        found: list[Column] = []
        for column in self.in_order:
            if column in columns or any(need in found for need in self.needs[column]):
                found.append(column)
        return found

    def _names_in(self, column: Column) -> Iterator[Column | str]:
        """Braces around anything that is not like a name, such as JSON, are text."""
        for name in filter(None, (found["name"] for found in _NAMED.finditer(column.template))):
            if folded(name) in self._named or folded(name) == TITLE:
                yield self._named.get(folded(name), TITLE)
            elif _LIKE_A_NAME.fullmatch(name):
                raise BadInput(
                    f"“{column.name}” names {{{name}}}, but the table has {self._listing()}. "
                    f"For the braces themselves, write {{{{{name}}}}}.",
                    field=f"columns.{self.listed.index(column)}.{'topic' if column.flow_id else 'ask'}",
                )

    def _listing(self) -> str:
        return ", ".join(f"“{name}”" for name in [*self.inputs, *(column.name for column in self.listed)])


def renamed(template: str, names: Mapping[str, str]) -> str:
    """`names` maps folded old names to new ones."""

    def replace(found: re.Match[str]) -> str:
        new = names.get(folded(found["name"] or ""))
        return f"{{{new}}}" if new else found[0]

    return _NAMED.sub(replace, template)
