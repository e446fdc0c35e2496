"""The tool calls that led up to each message."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Length, Substr

from engine.conversation import CallStatus
from engine.conversation.calls import GATE_KINDS
from engine.models import Decision, Outcome, Run, StepExecutionLog, StepKind
from flows.models import TOOL_CALLS

LONGEST_SHOWN = 2000
STATUSES = {
    CallStatus.DONE: ("Done", "good"),
    CallStatus.FAILED: ("Failed", "bad"),
    CallStatus.NOT_RUN: ("Not run", "warn"),
    CallStatus.REJECTED: ("Rejected", "warn"),
    CallStatus.UNKNOWN: ("Sent, no answer", "warn"),
    CallStatus.HAPPENED: ("Confirmed as done", "good"),
    CallStatus.DID_NOT_HAPPEN: ("Confirmed as not done", "warn"),
}


@dataclass(frozen=True)
class ShownCall:
    log: Any  # With the `start` and the `length` of its output.
    arguments: Any
    status: str
    tone: str
    decision: str  # Such as "Approved by ann".


def tool_logs(run: Run) -> QuerySet[StepExecutionLog]:
    return run.logs.filter(TOOL_CALLS).order_by("number")


def calls_by_turn(run: Run, after: int = 0, until: int | None = None) -> dict[int, list[ShownCall]]:
    """Of the logs with numbers in this range."""
    logs = tool_logs(run).filter(number__gt=after, number__lte=until or run.last_log)
    logs = logs.annotate(start=Substr("output", 1, LONGEST_SHOWN), length=Length("output")).defer("output")
    decisions = {}
    if logs:
        gates = run.gates.filter(kind__in=GATE_KINDS, withdrawn=False).exclude(closed_at=None)
        for key, decision, name in gates.values_list("content__key", "decision", "decided_by__username"):
            verb = "Approved" if decision == Decision.APPROVE else "Decided"
            decisions[key] = f"{verb} by {name or 'a deleted user'}"
    found = defaultdict(list)
    for log in logs:
        status = STATUSES[log.labels["status"]]
        found[log.labels["turn"]].append(ShownCall(log, log.data["arguments"], *status, decisions.get(log.key, "")))
    return found


def call_under_way(run: Run, after: int) -> dict[str, Any] | None:
    """The `name` and `arguments` of the first call with no result, if a reply since the log `after` asked for one."""
    logs = run.logs.filter(number__gt=after, number__lte=run.last_log).order_by("number")
    request = logs.filter(kind=StepKind.TOOL_REQUEST, outcome=Outcome.SUCCEEDED).only("number", "data").last()
    if not request:
        return None
    results = logs.filter(TOOL_CALLS, number__gt=request.number).exclude(labels__status=CallStatus.UNKNOWN.value)
    return next(iter(request.data["tool_calls"][results.count() :]), None)
