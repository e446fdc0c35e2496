from dataclasses import dataclass

from engine.events import RunEvent


@dataclass(frozen=True)
class LoopDecided(RunEvent):
    next_step_order: int
    executed_loops: int
    max_loops: int
    max_loops_reached: bool
    loop_mode: str
    exit_condition_met: bool


@dataclass(frozen=True)
class LoopContinued(LoopDecided):
    type = "loop_continue"


@dataclass(frozen=True)
class LoopBroken(LoopDecided):
    type = "loop_break"
