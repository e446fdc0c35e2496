"""Shows a table: its progress, its pilot and its result. It has too many steps to show each."""

import json
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from loopwright.tables import Table
from loopwright.terminal.amounts import amounts
from loopwright.terminal.results import deliver_document
from loopwright.terminal.screen import Screen

LOOK_SECONDS = 1
MOST_ROWS_SHOWN = 20
MOST_CAUSES = 5
VALUE_CHARACTERS = 200


def wait_for(table: Table, show: Callable[[str], None]) -> Table:
    while table.is_busy:
        rows, left = table["progress"]["rows"], table["progress"]["rows_left"]
        show(f"Filled {rows - left:,} of {rows:,} rows")
        table = table.wait(LOOK_SECONDS)
    return table


def show_pilot(screen: Screen, table: Table, content: dict[str, Any]) -> None:
    count = min(content["pilot"], MOST_ROWS_SHOWN)
    for row in islice(table.rows(limit=count), count):
        screen.say(row["title"], "bold cyan")
        for name in (column["name"] for column in table.columns):
            cell = row["cells"][name]
            value = cell["value"] if isinstance(cell["value"], str) else json.dumps(cell["value"], ensure_ascii=False)
            words = value if cell["status"] == "found" else f"({cell['status']}) {cell['error'] or ''}"
            screen.say(f"  {name}: {_short(words)}", "yellow" if cell["error"] else "")
            for citation in cell["citations"][:1]:
                screen.note(f"    “{_short(citation['quote'])}”")
    takes = amounts(content["calls"], content["estimated_tokens"], content["estimated_cost"])
    screen.say(f"Rows left: {content['rows']:,}, which take about {takes}.")


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= VALUE_CHARACTERS else f"{text[:VALUE_CHARACTERS]}…"


def deliver_table(screen: Screen, table: Table, path: Path | None) -> tuple[bool, dict[str, Any]]:
    """Says whether no cell failed."""
    more = deliver_document(screen, table, path)
    if screen.as_json and not path:
        more["rows"] = list(table.rows())
    counts = table["progress"]["cells"]
    cells = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    screen.note(f"Rows: {table['progress']['rows']:,}. Cells: {cells}.")
    if counts["failed"]:
        failed = (cell["error"] for row in table.rows(status="failed") for cell in row["cells"].values())
        for cause, count in Counter(filter(None, failed)).most_common(MOST_CAUSES):
            screen.warn(f"{count:,} failed: {cause}")
    return not counts["failed"], more
