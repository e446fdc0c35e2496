"""The loop rules, and where a session stands in its flow. Pure."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from engine.llm import last_json_object
from flows.definition import ExitCondition, FlowStep, LogicConfig


@dataclass(frozen=True)
class LoopConfig:
    """What a step's `logic_config` means."""

    order: int
    next_step_order: int | None = None
    max_loops: int | None = None
    loop_mode: Literal["iteration", "round"] = "iteration"
    exit_condition: ExitCondition | None = None

    @classmethod
    def from_step(cls, step: FlowStep) -> "LoopConfig":
        logic = step.logic_config or LogicConfig()
        return cls(step.number, logic.next_step_order, logic.max_loops, logic.loop_mode, logic.exit_condition)

    def is_loop_configured(self) -> bool:
        """A target after the step is a plain jump, not a loop."""
        return self.next_step_order is not None and self.next_step_order <= self.order

    @property
    def passes(self) -> int:
        """`max_loops` is the total number of passes, and a loop's steps always play once."""
        return max(self.max_loops or 0, 1)

    @property
    def wants_accept_flag(self) -> bool:
        condition = self.exit_condition
        return self.is_loop_configured() and condition is not None and condition.type == "llm_accept_flag"

    def max_loops_reached(self, executed_loops: int, current_round: int) -> bool:
        return (current_round if self.loop_mode == "round" else executed_loops) >= self.passes

    def exit_condition_met(self, message: str) -> bool:
        if self.exit_condition is None or not message:
            return False
        if self.exit_condition.type == "contains":
            return bool(self.exit_condition.text and self.exit_condition.text in message)
        if self.exit_condition.type == "word":
            return bool(re.search(rf"(?<![^\W_]){re.escape(self.exit_condition.text or '')}(?![^\W_])", message))
        if self.exit_condition.type == "field":
            return _field_equals(message, self.exit_condition.path, self.exit_condition.equals)
        return (last_json_object(message) or {}).get("accept") is True

    def should_continue_loop(self, executed_loops: int, current_round: int = 0, message: str = "") -> bool:
        """Both counts include the pass that has just ended with this message."""
        return (
            self.is_loop_configured()
            and not self.max_loops_reached(executed_loops, current_round)
            and not self.exit_condition_met(message)
        )


def _field_equals(message: str, path: list[str], wanted: Any) -> bool:
    try:
        value = json.loads(message)
        for name in path:
            value = value[name]
    except (ValueError, KeyError, TypeError):
        return False
    # To Python, true equals 1.
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)


@dataclass(frozen=True)
class LoopDecision:
    """`flow_logic_applied` in the API, and the fields of a loop's events."""

    next_step_order: int
    executed_loops: int
    max_loops: int
    max_loops_reached: bool
    loop_mode: str
    exit_condition_met: bool


@dataclass(frozen=True)
class Move:
    """What follows from one played step."""

    order: int
    next_order: int | None
    current_round: int
    loop: LoopDecision | None = None
    bad_target: int | None = None

    @property
    def repeats(self) -> bool:
        return self.next_order is not None and self.next_order <= self.order


@dataclass
class Position:
    order: int | None  # The step to play next, or None at the end.
    played: int = 0
    current_round: int = 0
    passes: dict[int, int] = field(default_factory=dict)  # Finished passes since the last break, by loop step.

    def apply(self, move: Move) -> None:
        self.order, self.current_round = move.next_order, move.current_round
        self.played += 1
        self.count_pass(move)

    def count_pass(self, move: Move) -> None:
        if move.loop:
            self.passes[move.order] = move.loop.executed_loops if move.repeats else 0


class Route:
    """A flow's steps, and the ways from each to the next."""

    def __init__(self, steps: list[FlowStep]) -> None:
        self.steps = {step.number: step for step in sorted(steps, key=lambda step: step.number)}
        self.configs = {order: LoopConfig.from_step(step) for order, step in self.steps.items()}
        orders = list(self.steps)
        self.following: dict[int, int | None] = dict(zip(orders, [*orders[1:], None], strict=True))
        self._last_steps = {step.speaker: order for order, step in self.steps.items()}
        self.loops = [c for c in self.configs.values() if c.is_loop_configured() and c.next_step_order in self.steps]

    def start(self) -> Position:
        return Position(next(iter(self.steps)))

    def loops_around(self, order: int) -> list[LoopConfig]:
        """The innermost first, which is the first to end."""
        return [loop for loop in self.loops if (loop.next_step_order or 0) <= order <= loop.order]

    def innermost_loop(self, order: int) -> LoopConfig | None:
        return next(iter(self.loops_around(order)), None)

    def loop_labels(self, position: Position, order: int) -> dict[str, Any]:
        """Which pass of each loop around it this step would be in. `outer` goes outward from the second loop."""
        if not (loops := self.loops_around(order)):
            return {}
        inner, *outer = (position.passes.get(loop.order, 0) + 1 for loop in loops)
        return {"loop_iteration": inner, "max_loops": loops[0].passes} | ({"outer": outer} if outer else {})

    def may_speak_again(self, position: Position) -> bool:
        """Whether the role that speaks next could have a later turn."""
        assert position.order is not None
        last = self._last_steps[self.steps[position.order].speaker]
        return last > position.order or bool(self.loops_around(last))

    def move(self, position: Position, message: str) -> Move:
        """Play the position's step with this message."""
        assert position.order is not None
        order, config = position.order, self.configs[position.order]
        current_round = position.current_round + self.steps[order].ends_round
        target, following = config.next_step_order, self.following[order]
        if target is None or target not in self.steps:
            return Move(order, following, current_round, bad_target=target)
        if not config.is_loop_configured():
            return Move(order, target, current_round)
        executed = position.passes.get(order, 0) + 1
        decision = LoopDecision(
            next_step_order=target,
            executed_loops=executed,
            max_loops=config.max_loops or 0,
            max_loops_reached=config.max_loops_reached(executed, current_round),
            loop_mode=config.loop_mode,
            exit_condition_met=config.exit_condition_met(message),
        )
        again = config.should_continue_loop(executed, current_round, message)
        return Move(order, target if again else following, current_round, decision)

    def can_pass_without_a_round(self, loop: LoopConfig) -> bool:
        """Whether some path leads from the loop's first step through its last with no step that ends a round."""
        reached, frontier = set(), [loop.next_step_order]
        while frontier:
            order = frontier.pop()
            if order is None or order in reached or self.steps[order].ends_round:
                continue
            if order == loop.order:
                return True
            reached.add(order)
            config = self.configs[order]
            if config.next_step_order is None or config.is_loop_configured():
                frontier.append(self.following[order])
            if not (config.is_loop_configured() and config.passes == 1):
                frontier.append(config.next_step_order)
        return False

    def length(self, limit: int) -> int:
        """How many steps play if no exit condition is ever met. Counts no further than one past the limit."""
        position = self.start()
        while position.order is not None and position.played <= limit:
            position.apply(self.move(position, ""))
        return position.played
