from dataclasses import dataclass
from typing import Any
from uuid import UUID

from engine.events import RunEvent
from engine.models import Artifact, Gate


@dataclass(frozen=True)
class Proposed(RunEvent):
    type = "proposal"
    gate: Gate


@dataclass(frozen=True)
class IterationEvent(RunEvent):
    iteration: int
    max_iterations: int
    extra: bool
    reason: str


@dataclass(frozen=True)
class IterationStarted(IterationEvent):
    type = "iteration_started"


@dataclass(frozen=True)
class IterationCompleted(IterationEvent):
    type = "iteration_completed"
    score: float
    summary: str


@dataclass(frozen=True)
class CheckpointReached(RunEvent):
    type = "checkpoint"
    gate: Gate
    checkpoint: int
    iteration: int
    summary: str


@dataclass(frozen=True)
class CheckpointDecided(RunEvent):
    checkpoint: int
    iteration: int
    decision: str
    feedback: str
    edited: bool


@dataclass(frozen=True)
class CheckpointApproved(CheckpointDecided):
    type = "checkpoint_approved"


@dataclass(frozen=True)
class CheckpointAdjusted(CheckpointDecided):
    type = "checkpoint_adjusted"


@dataclass(frozen=True)
class CheckpointRejected(CheckpointDecided):
    type = "checkpoint_rejected"


@dataclass(frozen=True)
class RefineRequested(RunEvent):
    type = "refine_requested"
    feedback: str


@dataclass(frozen=True)
class LessonLearned(RunEvent):
    type = "lesson_learned"
    note_id: UUID


@dataclass(frozen=True)
class FinalPlan(RunEvent):
    type = "final_plan"
    plan: Artifact
    plan_metadata: dict[str, Any]


@dataclass(frozen=True)
class TaskChanged(RunEvent):
    type = "task_changed"
    number: int
    status: str
    owner: str
    due: str
    child_id: UUID | None
    changed_by: str
