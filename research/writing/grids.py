"""What a step found in each source: as cited Markdown for people and prompts, and as a table to query."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from knowledge.citations import Cited, Evidence, Quote, escape_markdown, mark, unmarked
from knowledge.queries.columns import Typed, typed
from knowledge.queries.database import Table
from knowledge.wording import Wording
from research import limits
from research.models import ResearchStep
from research.sheet.columns import Columns


@dataclass(frozen=True)
class Grid:
    columns: Columns
    rows: Sequence[Mapping[str, Any]]  # As a table's result has them.
    wording: Wording

    def written(self) -> tuple[Cited, list[dict[str, Any]]]:
        """With a claim for each answer."""
        evidence, wording, found = Evidence(), self.wording, []
        lines = [_line(map(_text, [wording.source, *(column["name"] for column in self.columns)]))]
        lines.append(_line(["---"] * (1 + len(self.columns))))
        for row in self.rows[: limits.SHOWN_ROWS]:
            texts = [_text(row["title"])]
            for column in self.columns:
                cell = row["cells"][column["name"]]
                if cell["status"] != "found":
                    texts.append(f"*{wording.unstated if cell['status'] == 'absent' else wording.unanswered}*")
                    continue
                quotes = list(map(Quote.from_json, cell["citations"]))
                value = {True: wording.yes, False: wording.no}[cell["value"]] if column["type"] == "boolean" else None
                value = value or _plain(cell["value"])
                texts.append(f"{_text(value)} {mark(*map(evidence.number, quotes))}")
                found.append((f"{row['title']}, {column['name']}: {value}", quotes))
            lines.append(_line(texts))
        if len(self.rows) > limits.SHOWN_ROWS:
            lines += ["", wording.first_rows.format(limits.SHOWN_ROWS, len(self.rows))]
        cited = evidence.cite("\n".join(lines))
        markers = cited.markers
        unjudged = {"kind": "fact", "support": None, "reason": None}
        return cited, [{"text": text, "markers": [markers[q] for q in quotes]} | unjudged for text, quotes in found]

    def kept(self) -> dict[str, Any]:
        """All its values, for a step's notes."""
        names = [column["name"] for column in self.columns]
        failed = {name: sum(row["cells"][name]["status"] == "failed" for row in self.rows) for name in names}
        return {
            "rows": [[row["title"], *(_plain(row["cells"][name]["value"]) for name in names)] for row in self.rows],
            "failed": {name: count for name, count in failed.items() if count},
        }

    def with_status(self, *statuses: str) -> list[str]:
        """The ids of the sources that have such a cell."""
        return [row["source_id"] for row in self.rows if any(c["status"] in statuses for c in row["cells"].values())]


def queryable(step: ResearchStep, wording: Wording) -> Table:
    columns, rows, failed = step.notes["columns"], step.notes["table"]["rows"], step.notes["table"]["failed"]
    kinds = [_kind(column["type"], {row[at] for row in rows} - {""}) for at, column in enumerate(columns, 1)]
    names = [wording.source, *(column["name"] for column in columns)]
    title = wording.step.format(step.step_id).rstrip(":： \u00a0")
    table = Table.of(f"step_{step.step_id}", title, sorted(step.source_ids), names, rows, [Typed(), *kinds])
    remarks = ["It has one row for each source. NULL: the source was read whole, and does not say."]
    remarks += [f"{column['name']}: {column['ask']} {' / '.join(column['choices'])}".strip() for column in columns]
    warnings = [f"{name} is also NULL in rows that could not be answered: {count}." for name, count in failed.items()]
    return replace(table, shape=replace(table.shape, remarks=remarks, warnings=warnings))


def _kind(column_type: str, values: Collection[str]) -> Typed:
    match column_type:
        case "boolean":
            return Typed("BOOLEAN")
        case "number":
            return typed(values, ".")._replace(note="") if values else Typed("BIGINT")
        case "date" if all(len(value) == len("2000-01-01") for value in values):
            return Typed("DATE")
    return Typed()


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{Decimal(repr(value)):f}" if isinstance(value, int | float) else value or ""


def _text(words: str) -> str:
    """Even escaped, backticks would hide the markers between them."""
    return escape_markdown(unmarked(words)).replace("\\`", "&#96;")


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
