"""Lays a flow out as rows, with an arrow in the margin for each loop and jump. Pure."""

import json
from dataclasses import dataclass

from flows.definition import FlowDefinition, FlowStep
from flows.loops import LoopConfig, Route

ROW = 52  # Pixels, as in flows.css.
LANE = 12
MOST_LANES = 6
HUES = 6


@dataclass(frozen=True)
class Box:
    step: FlowStep
    hue: int
    human: bool
    tools: list[str]
    rule: str


@dataclass(frozen=True)
class Arrow:
    path: str
    is_loop: bool
    active: bool


@dataclass(frozen=True)
class Diagram:
    nodes: list[Box]
    arrows: list[Arrow]
    width: int
    height: int
    current: int | None


def hues(flow: FlowDefinition) -> dict[str, int]:
    return {role.name: index % HUES for index, role in enumerate(flow.roles)}


def draw(flow: FlowDefinition, current: int | None = None) -> Diagram:
    route, hue, roles = Route(flow.steps), hues(flow), {role.name: role for role in flow.roles}
    row = {order: index for index, order in enumerate(route.steps)}
    around = None if current is None else route.innermost_loop(current)
    links = [(row[c.order], row[c.next_step_order], c) for c in route.configs.values() if c.next_step_order in row]

    # Short arrows go first, so that an inner loop is drawn inside the one around it.
    lanes_taken = [0] * len(row)
    arrows = []
    for start, end, config in sorted(links, key=lambda link: abs(link[0] - link[1])):
        low, high = min(start, end), max(start, end) + 1
        lane = min(max(lanes_taken[low:high]) + 1, MOST_LANES)
        lanes_taken[low:high] = [lane] * (high - low)
        arrows.append(Arrow(_path(start, end, lane), config.is_loop_configured(), config is around))

    nodes = [
        Box(step, hue[step.speaker], roles[step.speaker].human, roles[step.speaker].tools, _rule(route.configs[order]))
        for order, step in route.steps.items()
    ]
    return Diagram(nodes, arrows, max(lanes_taken) * LANE + 10 if arrows else 0, len(nodes) * ROW, current)


def _path(start: int, end: int, lane: int) -> str:
    """Out of one row's right edge, along the lane, and into another's with an arrowhead."""
    leave, arrive, x = start * ROW + ROW // 2 + 7, end * ROW + ROW // 2 - 7, lane * LANE + 8
    turn = 6 if arrive > leave else -6
    return f"M0 {leave}H{x - 6}q6 0 6 {turn}V{arrive - turn}q0 {turn} -6 {turn}H2m4 -4l-4 4l4 4"


def _rule(config: LoopConfig) -> str:
    if config.next_step_order is None:
        return ""
    if not config.is_loop_configured():
        return f"Jump to {config.next_step_order}"
    rule = f"Back to {config.next_step_order}, {config.passes}{' rounds' if config.loop_mode == 'round' else '×'}"
    if condition := config.exit_condition:
        if condition.type == "field":
            return f"{rule} or until {condition.field} is {json.dumps(condition.equals, ensure_ascii=False)}"
        rule += " or until accepted" if condition.type == "llm_accept_flag" else f" or until “{condition.text}”"
    return rule
