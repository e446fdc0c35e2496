from dataclasses import dataclass

from engine.events import RunEvent


@dataclass(frozen=True)
class RowsChanged(RunEvent):
    """These rows' cells have changed."""

    type = "rows_changed"
    rows: list[int]


@dataclass(frozen=True)
class TableChanged(RunEvent):
    """Its columns or its list of rows have changed, so any cell may have."""

    type = "table_changed"
    revision: int
