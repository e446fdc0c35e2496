from dataclasses import dataclass
from typing import Any
from uuid import UUID

from engine.events import RunEvent
from engine.models import Artifact


@dataclass(frozen=True)
class PlanReady(RunEvent):
    type = "plan_ready"
    steps: list[dict[str, Any]]


@dataclass(frozen=True)
class ResearchEdited(RunEvent):
    type = "research_edited"
    revision: int


@dataclass(frozen=True)
class ResearchRefreshed(RunEvent):
    """All that a refresh reran has ended. `content` lists the claims, each with its old and new quotes."""

    type = "research_refreshed"
    summary: str
    claims_changed: int
    content: Artifact


@dataclass(frozen=True)
class StepStale(RunEvent):
    """Its rerun is queued, unless it is pinned."""

    type = "step_stale"
    step_id: int
    pinned: bool


@dataclass(frozen=True)
class StepUnchanged(RunEvent):
    """A stale step needs no rerun after all: what it reads came out the same."""

    type = "step_unchanged"
    step_id: int


@dataclass(frozen=True)
class StepRerunStarted(RunEvent):
    type = "step_rerun_started"
    step_id: int


@dataclass(frozen=True)
class StepRerunCompleted(RunEvent):
    type = "step_rerun_completed"
    step_id: int
    version: int
    changed: bool


@dataclass(frozen=True)
class StepRerunFailed(RunEvent):
    type = "step_rerun_failed"
    step_id: int
    error: str


@dataclass(frozen=True)
class ReportReady(RunEvent):
    type = "report_ready"
    version: int
    content: Artifact


@dataclass(frozen=True)
class SuggestionAsked(RunEvent):
    type = "suggestion_asked"
    suggestion_id: UUID


@dataclass(frozen=True)
class SuggestionReady(RunEvent):
    type = "suggestion_ready"
    suggestion_id: UUID
