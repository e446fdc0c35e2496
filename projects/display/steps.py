"""What a generation did, step by step. A list reads little of each log, and a step's diff and output come on demand."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import Left, RowNumber

from engine.conversation import CallStatus
from engine.models import Outcome, StepExecutionLog, StepKind

MOST_WORDS = 600  # Characters of what a model says between its calls.
_ENDINGS = {
    CallStatus.FAILED: "Failed",
    CallStatus.REJECTED: "Refused",
    CallStatus.NOT_RUN: "Not run",
    "error": "Stopped",
}


@dataclass(frozen=True)
class StepRow:
    number: int
    title: str
    words: str  # If it is a model's reply that led to calls.
    changed: list[str]
    ending: str
    went_well: bool


@dataclass(frozen=True)
class Steps:
    rows: list[StepRow]
    earlier: int = 0


def shown_logs() -> QuerySet[StepExecutionLog]:
    acted = Q(kind__in=(StepKind.TOOL_CALL, StepKind.CHECK, StepKind.COMPACTION)) | Q(data__has_key="changed")
    spoke = Q(kind=StepKind.TOOL_REQUEST) & ~Q(output="")
    return StepExecutionLog.objects.filter(acted | spoke, outcome=Outcome.SUCCEEDED).exclude(step_id="guards")


def steps_of(run_ids: Collection[UUID], most: int | None) -> dict[UUID, Steps]:
    """Each run's newest, oldest first."""
    logs = shown_logs().filter(run__in=run_ids).order_by("number")
    ranked = logs.annotate(age=Window(RowNumber(), partition_by="run", order_by=F("number").desc()))
    newest = logs.filter(pk__in=ranked.filter(age__lte=most).values("pk")) if most else logs
    columns = ("run", "number", "title", "kind", "labels", "result_type", "data__exit_code", "data__changed")
    rows = defaultdict(list)
    for log in newest.values(*columns, words=Left("output", MOST_WORDS + 1)):
        code, ending = log["data__exit_code"], _ENDINGS.get(log["labels"].get("status") or log["result_type"], "")
        words = log["words"].strip() if log["kind"] == StepKind.TOOL_REQUEST else ""
        ending, went_well = (ending, not ending) if code is None else (f"Exit code {code}", code == 0)
        if words or log["kind"] != StepKind.TOOL_REQUEST:
            rows[log["run"]].append(
                StepRow(log["number"], log["title"], words, log["data__changed"] or [], ending, went_well)
            )
    counts = logs.order_by().values_list("run").annotate(Count("pk"))
    return {run_id: Steps(rows[run_id], max(count - (most or count), 0)) for run_id, count in counts}
