"""The events as OpenAPI schemas, made from their dataclasses."""

from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime
from typing import Any, get_type_hints
from uuid import UUID

from pydantic import TypeAdapter

from engine.events import EVENT_TYPES, GATE_FIELDS, LOG_FIELDS, RunEvent, StatusChanged
from engine.models import Artifact, Gate, StepExecutionLog

_STEP = {"step_id": str, "key": str}
LIVE_EVENTS: dict[str, dict[str, Any]] = {
    "step_started": _STEP | {"title": str, "labels": dict[str, Any]},
    "token": _STEP | {"text": str},
}

# The type of each field that a pointer adds, where it is not text.
_POINTED: dict[str, Any] = {
    "log_id": UUID,
    "gate_id": UUID,
    "cut": bool,
    "loop_iteration": int | None,
    "result_type": str | None,
    "labels": dict[str, Any],
    "content": dict[str, Any],
    "decisions": list[str],
}


def reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


def fields_of(event: type[RunEvent]) -> dict[str, Any]:
    """An event's own fields as clients see them, with their types."""
    hints = get_type_hints(event)
    shown: dict[str, Any] = {}
    for field in fields(event):
        hint = hints[field.name]
        if added := {StepExecutionLog: LOG_FIELDS, Gate: GATE_FIELDS}.get(hint):
            shown |= {name: _POINTED.get(name, str) for name in added}
        else:
            shown[field.name] = str if hint is Artifact else hint
    return shown


def event_schemas() -> dict[str, Any]:
    stored = {name: {"seq": int} | fields_of(event) for name, event in sorted(EVENT_TYPES.items())}
    everything = stored | LIVE_EVENTS
    of_run = stored[StatusChanged.type] | {"run_id": UUID, "parent_id": UUID | None, "kind": str, "title": str}
    return {_name(kind): _object(kind, hints) for kind, hints in everything.items()} | {
        "StoredEvent": _union(stored, "An event in a run's history."),
        "Event": _union(everything, "A frame of `/ws/runs/{id}`, or the data of a server-sent event."),
        "RunStatusEvent": _object(StatusChanged.type, of_run) | {"description": "A frame of `/ws/runs`."},
    }


def _name(kind: str) -> str:
    return f"{kind.title().replace('_', '')}Event"


def _object(kind: str, hints: Mapping[str, Any]) -> dict[str, Any]:
    properties = {"type": {"type": "string", "const": kind}}
    properties |= {name: TypeAdapter(hint).json_schema() for name, hint in {"at": datetime, **hints}.items()}
    by = {"by": {"type": "string", "description": "The user whose command caused it."}} if "seq" in hints else {}
    return {"type": "object", "properties": properties | by, "required": list(properties)}


def _union(kinds: Mapping[str, Any], description: str) -> dict[str, Any]:
    mapping = {kind: reference(_name(kind))["$ref"] for kind in kinds}
    return {
        "description": description,
        "oneOf": [reference(_name(kind)) for kind in kinds],
        "discriminator": {"propertyName": "type", "mapping": mapping},
    }
