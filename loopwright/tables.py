"""A table as the server last showed it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from loopwright.runs import KINDS, Exported, given

Column = Mapping[str, Any]


class Table(Exported):
    """Each edit gives the table with `run["preview"]`, the calls and cost that it leaves. `dry_run` gives only that."""

    _route, formats = "/api/tables", ("csv", "xlsx", "json", "md")

    @property
    def columns(self) -> list[dict[str, Any]]:
        return self.data["columns"]

    def rows(self, **query: Any) -> Iterator[dict[str, Any]]:
        """Each with `id`, `title`, `source_id` and `cells`. `query` sorts and filters, as `sort="Law"` does."""
        return self._connection.rows(f"{self._path}/rows", **query)

    def set_columns(self, columns: Sequence[Column], *, dry_run: bool = False) -> Self:
        """All of them: one that is left out goes. An ApiError if they have changed since this was read."""
        body = {"revision": self.data["revision"], "columns": columns, "dry_run": dry_run}
        return self._after("PATCH", self._path, json=body)

    def pin(self, row: int, cells: Mapping[str, Any]) -> Self:
        """Your own values, by column. No model replaces them."""
        self._connection.send("PATCH", f"{self._path}/rows/{row}", json={"cells": cells})
        return self.refresh()

    def unpin(self, row: int, *columns: str) -> Self:
        self._connection.send("PATCH", f"{self._path}/rows/{row}", json={"unpin": columns})
        return self.refresh()

    def add_rows(self, rows: Sequence[Mapping[str, Any]], *, dry_run: bool = False) -> Self:
        return self._edit("rows", rows=rows, dry_run=dry_run)

    def take_in_sources(self, *, dry_run: bool = False) -> Self:
        """The batch's new and replaced sources."""
        return self._edit("refresh", dry_run=dry_run)

    def retry_failed(self) -> Self:
        return self._edit("retry")

    def rerun(
        self, *, columns: Sequence[str] | None = None, rows: Sequence[int] | None = None, dry_run: bool = False
    ) -> Self:
        return self._edit("rerun", columns=columns, rows=rows, dry_run=dry_run)

    def compare(self, a: str, b: str) -> dict[str, Any]:
        """The `rows` in which two columns disagree, and each one's cost and time."""
        return self._connection.json("GET", f"{self._path}/compare", params={"a": a, "b": b})

    @property
    def _path(self) -> str:
        return f"{self._route}/{self.id}"

    def _edit(self, action: str, **fields: Any) -> Self:
        return self._after("POST", f"{self._path}/{action}", json=given(**fields))


KINDS["table"] = Table
