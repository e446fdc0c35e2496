"""For the migrations that give each stored question and suggestion a run of its own. Like them, it never changes."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone


def add_child(parent: Any, run_id: UUID, kind: str, title: str, own_model: str, at: datetime, **state: str) -> Any:
    """With no `state` it was still to be written, and stands as its parent does. Its old steps stay the parent's."""
    if not state and parent.status in ("paused", "failed", "cancelled"):
        state = {"status": parent.status, "pause_reason": parent.pause_reason, "error": parent.error}
    is_busy = not state
    child = type(parent).objects.create(
        id=run_id,
        owner_id=parent.owner_id,
        kind=kind,
        title=" ".join(title.split())[:200],
        model=parent.replaced_models.get(own_model, own_model) or parent.model,
        parent=parent,
        parent_key=f"{kind}.{run_id}",
        root=parent,
        told={"status": state.get("status", "running")},
        cost_known=parent.cost_known,
        created_at=at,
        status_at=at,
        **(state or {"status": "queued"}),
    )
    parent.has_children, parent.answering = True, parent.answering or is_busy
    parent.save(update_fields=["has_children", "answering"])
    return child


def set_status(run: Any, status: str) -> None:
    run.status, run.pause_reason, run.error, run.status_at = status, "", "", timezone.now()
    run.last_seq, run.epoch, run.wake_at, run.lease_until = run.last_seq + 1, run.epoch + 1, None, None
    run.save()
    data = {"status": status, "pause_reason": None, "error": None}
    run.events.create(seq=run.last_seq, type="status", at=run.status_at, data=data)


def free_of_requests(run: Any, key_start: str) -> None:
    """A run that only such steps had failed goes back to its gate or its end, which takes no model call."""
    dropped, _ = run.pending_steps.filter(key__startswith=key_start).delete()
    if dropped and run.status == "failed" and not run.pending_steps.exists():
        set_status(run, "queued")
