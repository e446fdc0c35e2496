from dataclasses import dataclass

from engine.events import RunEvent
from flows.loops import LoopDecision


@dataclass(frozen=True)
class LoopContinued(LoopDecision, RunEvent):
    type = "loop_continue"


@dataclass(frozen=True)
class LoopBroken(LoopDecision, RunEvent):
    type = "loop_break"
