"""Typed events: how they are declared, emitted and read back."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple, get_type_hints
from uuid import UUID

from django.db.models import Q, QuerySet

from engine.models import Artifact, Event, Gate, Run, StepExecutionLog

EVENT_TYPES: dict[str, type["RunEvent"]] = {}

# An event field of one of these types is stored as a pointer, in this column.
POINTERS = {StepExecutionLog: "log_id", Gate: "gate_id", Artifact: "artifact_id"}

# What a pointer to a step log or a gate adds to the event, and from which column. An artifact reads as its text.
LOG_FIELDS = {"log_id": "id", "kind": "kind"} | {
    name: name for name in ("step_id", "key", "title", "output", "cut", "loop_iteration", "result_type", "labels")
}
GATE_FIELDS = {"gate_id": "id", "kind": "kind", "content": "content", "decisions": "decisions"}


@dataclass(frozen=True)
class RunEvent:
    """Subclass as a frozen dataclass with a `type`. Fields are JSON values, UUIDs, or rows (see POINTERS)."""

    type: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "type" in vars(cls) and EVENT_TYPES.setdefault(cls.type, cls) is not cls:
            raise TypeError(f"Two events are named {cls.type}.")


@dataclass(frozen=True)
class StatusChanged(RunEvent):
    type = "status"
    status: str
    pause_reason: str | None
    error: str | None


@dataclass(frozen=True)
class StepCompleted(RunEvent):
    type = "step_completed"
    log: StepExecutionLog


@dataclass(frozen=True)
class StepSuperseded(RunEvent):
    type = "step_superseded"
    step_id: str
    key: str


@dataclass(frozen=True)
class StepFailed(RunEvent):
    type = "step_failed"
    step_id: str
    key: str
    error: str


@dataclass(frozen=True)
class RetryScheduled(RunEvent):
    type = "retry_scheduled"
    step_id: str
    key: str
    attempt: int
    delay: float
    error: str


@dataclass(frozen=True)
class GateOpened(RunEvent):
    type = "gate_opened"
    gate: Gate


@dataclass(frozen=True)
class GateDecided(RunEvent):
    type = "gate_decided"
    gate_id: UUID
    kind: str
    decision: str | None
    feedback: str
    decided_by: str | None


@dataclass(frozen=True)
class GateWithdrawn(RunEvent):
    type = "gate_withdrawn"
    gate_id: UUID


@dataclass(frozen=True)
class TermsChanged(RunEvent):
    type = "terms_changed"
    model: str
    replaced_models: dict[str, str]
    budget: dict[str, float | None]
    pausing: bool


@dataclass(frozen=True)
class Renamed(RunEvent):
    type = "renamed"
    title: str


@dataclass(frozen=True)
class ChildStarted(RunEvent):
    type = "child_started"
    child_id: UUID
    kind: str
    title: str


@dataclass(frozen=True)
class ChildChanged(RunEvent):
    type = "child_changed"
    child_id: UUID
    kind: str
    status: str


@dataclass(frozen=True)
class QuestionAsked(RunEvent):
    """By a person, about a session, a plan or research."""

    type = "question_asked"
    question: str


@dataclass(frozen=True)
class QuestionAnswered(RunEvent):
    type = "question_answered"
    question: str
    answer: str


@dataclass(frozen=True)
class Warned(RunEvent):
    type = "warning"
    message: str


@dataclass(frozen=True)
class WarnedForNow(Warned):
    """Of a state that can change. A page leaves it out, and shows the state as it stands."""

    for_now: bool = True


class Observer(NamedTuple):
    """Of a run's new events, which it gets as rows with `seq`, `type`, `at` and `data`."""

    wants: Callable[[Run, list[dict[str, Any]]], bool]  # Before they are written, at every step.
    tell: Callable[[Run, list[dict[str, Any]]], None]  # Inside their transaction.


observers: list[Observer] = []


def emit(run: Run, event: RunEvent) -> None:
    """Add an event to the transaction that holds the run's lock."""
    run.outbox.append(event)


def split_event(event: RunEvent) -> tuple[dict[str, Any], dict[str, UUID]]:
    """The event's own data, and the rows it points at by column."""
    data, pointers = {}, {}
    for name, value in vars(event).items():
        if column := POINTERS.get(type(value)):
            pointers[column] = value.id
        else:
            data[name] = str(value) if isinstance(value, UUID) else value
    return data, pointers


def timestamp(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


@cache
def _artifact_field(event_type: str) -> str:
    return next(name for name, hint in get_type_hints(EVENT_TYPES[event_type]).items() if hint is Artifact)


_JOINED = {"log": LOG_FIELDS, "gate": GATE_FIELDS}
_COLUMNS = ["run_id", "seq", "type", "at", "data", "artifact__content", "actor__username"] + [
    f"{pointer}__{column}" for pointer, fields in _JOINED.items() for column in fields.values()
]


@cache
def _rows() -> "QuerySet[Event, dict[str, Any]]":
    """Kept, since working out its joins takes longer than running it."""
    return Event.objects.values(*_COLUMNS)


def _flatten(row: dict[str, Any]) -> dict[str, Any]:
    """An event as clients see it: flat, with pointers followed."""
    event = {"seq": row["seq"], "type": row["type"], "at": timestamp(row["at"]), **row["data"]}
    for pointer, fields in _JOINED.items():
        if row[f"{pointer}__id"]:
            event |= {name: row[f"{pointer}__{column}"] for name, column in fields.items()}
            event[f"{pointer}_id"] = str(row[f"{pointer}__id"])
    if row["actor__username"]:
        event["by"] = row["actor__username"]
    if row["log__id"]:
        event["result_type"] = event["result_type"] or None
    if row["artifact__content"] is not None:
        event[_artifact_field(row["type"])] = row["artifact__content"]
    return event


class Span(NamedTuple):
    """A run's events from `first` to `last`, both included."""

    run_id: UUID
    first: int
    last: int


def read_spans(spans: list[Span]) -> dict[Span, list[dict[str, Any]]]:
    """In one query."""
    wanted = Q(*[Q(run_id=span.run_id, seq__range=(span.first, span.last)) for span in spans], _connector=Q.OR)
    by_run = defaultdict(list)
    for row in sorted(_rows().filter(wanted), key=itemgetter("seq")):
        by_run[row["run_id"]].append(_flatten(row))
    return {span: [event for event in by_run[span.run_id] if span.first <= event["seq"] <= span.last] for span in spans}


def read_events(run_id: UUID, after: int, limit: int) -> list[dict[str, Any]]:
    rows = _rows().filter(run_id=run_id, seq__gt=after).order_by("seq")[:limit]
    return [_flatten(row) for row in rows]
