"""The table of tasks in a plan's text. It is their one source, so an edit of the text is an edit of the tasks."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import takewhile

from knowledge.citations import Cited

COLUMNS = ("#", "Task", "Done when", "Owner", "Due", "After")
HEADER = f"| {' | '.join(COLUMNS)} |"
MAX_TASKS = 500
# The line that the generator writes in place of the executor's table.
_PLACE = re.compile(r"^[ \t`*]*\[tasks\][ \t`*]*$", re.MULTILINE | re.IGNORECASE)
# That line translated, which then repeats a word of its heading: "[tareas]" under "## 5. Tareas".
_TRANSLATED = re.compile(r"^(#.{0,40}?\b([^\W\d]{2,20})\b.{0,60}\n+)\[\2\] *$", re.MULTILINE | re.IGNORECASE)
_RULE = re.compile(r":?-+:?")
_NUMBER = re.compile(r"(?<!\d)\d{1,6}(?!\d)")
_RANGE = re.compile(r"(\d{1,6})(?:\s*[-–]\s*(\d{1,6}))?")


@dataclass(frozen=True)
class TaskRow:
    number: int
    title: str
    done_when: str
    owner: str
    due: str
    depends_on: list[int]


def with_header(text: str, titles: Collection[str] | None = None) -> str:
    """The executor is asked for these columns in this order, and anyone may name them in the plan's language.

    The tasks are in the first table of that shape, or the first with one of `titles`, and in those headed alike.
    """
    lines, theirs = text.split("\n"), None
    for first, last in _tables(lines):
        header, rows = _cells(lines[first]), filter(_number_of, lines[first + 2 : last])
        if theirs is None and len(header) == len(COLUMNS):
            has_task = any(titles is None or any(cell in titles for cell in _cells(row)[1:2]) for row in rows)
            theirs = header if has_task else None
        if header == theirs:
            lines[first] = HEADER
    return "\n".join(lines)


def table_in(text: str) -> str:
    """Empty if it has none."""
    lines = text.splitlines()
    ours = [(first, last) for first, last in _tables(lines) if _is_header(lines[first])]
    if not ours:
        return ""
    # A person or a model may have divided it, as by phase.
    return "\n".join(
        [*lines[ours[0][0] : ours[0][0] + 2], *(row for first, last in ours for row in lines[first + 2 : last])]
    )


def put_in_place(plan: Cited, deliverables: Cited) -> Cited:
    table = deliverables.rewritten(table_in(deliverables.text))
    placed = plan.text if _PLACE.search(plan.text) else _TRANSLATED.sub(r"\1[tasks]", plan.text, count=1)
    if not (table.text and _PLACE.search(placed)):
        return plan
    shift = max((int(number) for number in re.findall(r"\[(\d{1,9})\]", plan.text + table.text)), default=0)
    known = {quote: marker for marker, quote in plan.quotes.items()}
    moved = {marker: known.get(quote, marker + shift) for marker, quote in table.quotes.items()}
    before, *after = _PLACE.split(placed)
    rows = table.replace_markers(lambda marker: f"[{moved[marker]}]")
    text = f"{before.rstrip()}\n\n{rows}\n\n{''.join(after).lstrip()}".strip()
    return Cited(text, {**plan.quotes, **{moved[marker]: quote for marker, quote in table.quotes.items()}})


def checked_by_cell(text: Cited, check: Callable[[Cited], Cited]) -> Cited:
    """A task's number and dates are the team's own, so only a cell that cites is checked, by its own quotes."""

    def checked(cell: Cited) -> str:
        return check(cell).text if cell.quotes else cell.text

    lines, parts, start = text.text.split("\n"), [], 0
    for first, last in _tables(lines):
        if _is_header(lines[first]):
            cells = (_cells(row, raw=True) for row in lines[first + 2 : last])
            rows = [f"| {' | '.join(checked(text.rewritten(cell)) for cell in row)} |" for row in cells]
            parts.append(check(text.rewritten("\n".join(lines[start:first]).strip("\n"))).text)
            parts.append("\n".join([*lines[first : first + 2], *rows]))
            start = last
    parts.append(check(text.rewritten("\n".join(lines[start:]).strip("\n"))).text)
    return Cited("\n\n".join(filter(None, parts)), text.quotes)


def listed_in(text: Cited) -> list[TaskRow]:
    rows = [_cells(line) for line in table_in(text.replace_markers(lambda marker: "")).splitlines()[2:]]
    rows = [[*row, *[""] * len(COLUMNS)] for row in rows if len(row) > 1 and row[1]][:MAX_TASKS]
    written = [_number_of(row[0]) for row in rows]
    numbers: list[int] = []
    for number in written:
        # A row that was typed in with no number, or with another's, is still a task.
        numbers.append(number if number and number not in numbers else max(*written, *numbers, 0) + 1)
    tasks = []
    for number, (_, title, done_when, owner, due, after, *_) in zip(numbers, rows, strict=True):
        spans = [(int(first), int(last or first)) for first, last in _RANGE.findall(after)]
        before = [other for other in sorted(numbers) if other != number and any(a <= other <= b for a, b in spans)]
        tasks.append(TaskRow(number, title, done_when, owner, due, before))
    return tasks


def _tables(lines: list[str]) -> list[tuple[int, int]]:
    """The line of each table's header, and the line after its last row."""
    rules = (
        at for at, line in enumerate(lines) if at and "|" in line and all(map(_RULE.fullmatch, _cells(line, raw=True)))
    )
    return [(at - 1, at + 1 + len(list(takewhile(lambda line: "|" in line, lines[at + 1 :])))) for at in rules]


def _is_header(line: str) -> bool:
    return [cell.casefold() for cell in _cells(line)] == [name.casefold() for name in COLUMNS]


def _number_of(line: str) -> int:
    found = _NUMBER.search(_cells(line)[0])
    return int(found[0]) if found else 0


def _cells(line: str, *, raw: bool = False) -> list[str]:
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))]
    if raw:
        return cells
    cells = [re.sub(r"\*\*(.+?)\*\*", r"\1", cell).replace("\\|", "|") for cell in cells]
    return ["" if cell in ("-", "–", "—") else " ".join(cell.split()) for cell in cells]
