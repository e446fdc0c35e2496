"""The plan as a spreadsheet: each result remembers what it was made from, so staleness is worked out, not stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from engine.errors import BadInput
from engine.workflow import digest
from research import limits


@dataclass(frozen=True)
class Node:
    """A step, or the report."""

    goal: str = ""
    depends_on: tuple[int, ...] = ()
    result: str = ""  # A hash of what it holds.
    basis: str = ""  # A hash of what that was made from.
    pinned: bool = False
    redo: bool = False  # It runs although nothing changed, and although it is pinned.
    news: int = 0  # Rises whenever the sources gain or change text that bears on it.
    columns: str = ""  # A hash of those of a step that has any.
    lost: tuple[str, ...] = ()  # The sources that it rests on, and that were taken out.


class Graph:
    def __init__(self, steps: Mapping[int, Node]) -> None:
        self.steps = steps
        self.due: list[int] = []  # Steps that will run, unless what they read comes out unchanged.
        self.flagged: list[int] = []  # Pinned steps that would otherwise be due.
        for step_id in order({step_id: step.depends_on for step_id, step in steps.items()}):
            if self.is_stale(node := steps[step_id]):
                (self.flagged if node.pinned and not node.redo else self.due).append(step_id)
        self.due.sort()
        self.flagged.sort()

    @property
    def ready(self) -> list[int]:
        """Those that are due, and wait for no other."""
        return [step_id for step_id in self.due if not self.waits(self.steps[step_id])]

    def basis(self, node: Node) -> str:
        """Other steps count by their findings alone, so a rerun that finds the same stops there."""
        needed = [(key, self.steps[key].result, *self.steps[key].lost) for key in sorted(node.depends_on)]
        return digest(node.goal, needed, *filter(None, (node.news, node.columns)))

    def waits(self, node: Node) -> bool:
        return not set(node.depends_on).isdisjoint(self.due)

    def is_stale(self, node: Node) -> bool:
        return node.redo or bool(node.lost) or self.waits(node) or node.basis != self.basis(node)


def order(dependencies: Mapping[int, Sequence[int]]) -> list[int]:
    """Step ids with each after those it depends on. Raises BadInput if they make no plan."""
    if len(dependencies) > limits.PLAN_STEPS:
        raise BadInput(f"A plan can have up to {limits.PLAN_STEPS} steps.", field="plan")
    for step_id, needed in dependencies.items():
        if step_id in needed:
            raise BadInput(f"Step {step_id} cannot depend on itself: that is a cycle.", field="depends_on")
        if unknown := sorted(set(needed) - dependencies.keys()):
            raise BadInput(
                f"Step {step_id} depends on step {unknown[0]}, which is not in the plan.", field="depends_on"
            )
    try:
        return list(TopologicalSorter(dependencies).static_order())
    except CycleError as error:
        cycle = " → ".join(map(str, reversed(error.args[1])))
        raise BadInput(f"These steps would wait for each other in a cycle: {cycle}.", field="depends_on") from None
