from dataclasses import dataclass
from uuid import UUID

from engine.events import RunEvent


@dataclass(frozen=True)
class IntentDetected(RunEvent):
    type = "intent_detected"
    intent: str
    parent_file_count: int


@dataclass(frozen=True)
class ContextSelected(RunEvent):
    type = "context_selected"
    whole: list[str]
    excerpted: list[str]
    outlined: list[str]
    file_count: int


@dataclass(frozen=True)
class EditsRejected(RunEvent):
    type = "edits_rejected"
    reasons: list[str]


@dataclass(frozen=True)
class VersionCreated(RunEvent):
    type = "version_created"
    project_id: UUID
    version: int
    file_count: int
    merge: str  # "15 existing + 4 new = 19"
    active: bool
