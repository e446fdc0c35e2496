"""The plan as a graph: each step in the column after the last one that it depends on, and the report at the end."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from research.display.cells import Shown
from research.sheet.graph import order

WIDTH, HEIGHT = 164, 78
COLUMN_GAP, ROW_GAP = 32, 12
REPORT = -1

# A column, and a step. In a column after the step's own, this is a lane that keeps its edges clear of other steps.
Slot = tuple[int, int]


@dataclass(frozen=True)
class Diagram:
    nodes: list[tuple[Shown, int, int]]  # With the top left corner.
    edges: list[str]  # SVG paths.
    width: int
    height: int
    node_width: int = WIDTH
    node_height: int = HEIGHT


def lay_out(steps: list[Shown], report: Shown) -> Diagram:
    shown = {step.step_id: step for step in steps if step.step_id is not None}
    needs = {step_id: step.depends_on for step_id, step in shown.items()}
    ordered = [*order(needs), REPORT]
    # The report reads every step. Edges from those that nothing else needs say the same with fewer lines.
    needs[REPORT], shown[REPORT] = tuple(sorted(set(needs).difference(*needs.values()))), report
    column: dict[int, int] = {}
    for step_id in ordered:
        column[step_id] = max((column[other] + 1 for other in needs[step_id]), default=0)

    feeds: dict[Slot, set[Slot]] = {(column[step_id], step_id): set() for step_id in ordered}
    for step_id, needed in needs.items():
        for other in needed:
            way = [*((at, other) for at in range(column[other], column[step_id])), (column[step_id], step_id)]
            for before, after in pairwise(way):
                feeds.setdefault(after, set()).add(before)

    middle = _middles(feeds, column)
    top = min(middle[slot] - _height(slot, column) // 2 for slot in feeds) - ROW_GAP // 2
    middle = {slot: y - top for slot, y in middle.items()}
    nodes = [(shown[key], _left(column[key]), middle[column[key], key] - HEIGHT // 2) for key in ordered]
    edges = [
        _edge(_left(slot[0]), middle[before], middle[slot], lane=not _height(slot, column))
        for slot, befores in feeds.items()
        for before in sorted(befores)
    ]
    bottom = max(middle[slot] + _height(slot, column) // 2 for slot in feeds) + ROW_GAP // 2
    return Diagram(nodes, edges, _left(column[REPORT]) + WIDTH, bottom)


def _middles(feeds: dict[Slot, set[Slot]], column: dict[int, int]) -> dict[Slot, int]:
    """Each slot as near to level with what feeds it as those above it allow."""
    middle: dict[Slot, int] = {}
    for at in range(column[REPORT] + 1):
        wanted = {slot: fmean([middle[fed] for fed in feeds[slot]] or [0]) for slot in feeds if slot[0] == at}
        floor = None
        for slot in sorted(wanted, key=lambda slot: (wanted[slot], slot)):
            half = _height(slot, column) // 2
            middle[slot] = round(wanted[slot]) if floor is None else max(round(wanted[slot]), floor + half)
            floor = middle[slot] + half + ROW_GAP
        drift = round(fmean(middle[slot] - y for slot, y in wanted.items()))
        for slot in wanted:
            middle[slot] -= drift
    return middle


def _height(slot: Slot, column: dict[int, int]) -> int:
    return HEIGHT if column[slot[1]] == slot[0] else 0


def _left(column: int) -> int:
    return column * (WIDTH + COLUMN_GAP)


def _edge(x: int, from_y: int, y: int, *, lane: bool) -> str:
    start, bend = x - COLUMN_GAP, x - COLUMN_GAP // 2 - 3
    ending = f"h{WIDTH + 6}" if lane else "h5m-4-4l4 4l-4 4"
    return f"M{start} {from_y}C{bend} {from_y} {bend} {y} {x - 6} {y}{ending}"
