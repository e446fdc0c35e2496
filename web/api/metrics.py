"""Figures for Prometheus. All are read from the database, so every web process gives the whole deployment's."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from typing import TYPE_CHECKING, Any, NoReturn

from django.db.models import Case, Count, DurationField, ExpressionWrapper, F, Max, Sum, When
from django.db.models.functions import Coalesce, Now
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.permissions import IsAdminUser

from engine.events import RetryScheduled, StepCompleted, StepFailed
from engine.models import Event, MonthlyUsage, Run, Status, StepKind
from engine.runtime.intake import due
from engine.workflow import WORKFLOWS
from web.api.base import ApiView, Request
from web.models import Delivery

if TYPE_CHECKING:
    from prometheus_client import Metric

RECENT = timedelta(minutes=5)
# Events have no index by time, so the recent ones are looked for among the newest.
NEWEST_EVENTS = 50_000
QUANTILES = (0.5, 0.9, 0.99, 1)
NOTED = (StepKind.STEER, StepKind.NOTE, StepKind.COMPACTION)


class Metrics(ApiView):
    permission_classes = [IsAdminUser]

    def permission_denied(self, request: Any, message: str | None = None, code: str | None = None) -> NoReturn:
        super().permission_denied(request, "The metrics are for staff. Tick this user's Staff status in the admin.")

    @extend_schema(operation_id="metrics", tags=["runs"], responses={(200, "text/plain"): {"type": "string"}})
    def get(self, request: Request) -> HttpResponse:
        """Figures of the whole deployment, in Prometheus's text format. For staff."""
        from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

        return HttpResponse(generate_latest(Collector()), CONTENT_TYPE_PLAIN_0_0_4)


class Collector:
    def collect(self) -> list["Metric"]:
        return [*_runs(), *_steps(), *_usage(), *_webhooks()]


def _family(kind: str, name: str, meaning: str, labels: list[str], values: dict[Any, float]) -> "Metric":
    from prometheus_client import Metric

    family = Metric(f"loopwright_{name}", meaning, kind)
    for key, value in sorted(values.items()):
        sample = f"{family.name}_total" if kind == "counter" else family.name
        family.add_sample(sample, dict(zip(labels, key, strict=True)), value)
    return family


def _runs() -> Iterator["Metric"]:
    for name, meaning, is_top in (
        ("runs", "Runs, without children.", True),
        ("child_runs", "Children of runs.", False),
    ):
        rows = Run.objects.filter(parent__isnull=is_top).values_list("kind", "status").annotate(Count("id"))
        counts = dict.fromkeys(product(WORKFLOWS, Status.values), 0.0) | {(kind, status): n for kind, status, n in rows}
        yield _family("gauge", name, meaning, ["kind", "status"], counts)

    since = Case(
        When(status=Status.RUNNING, parked=False, then=F("lease_until")), default=Coalesce("wake_at", "status_at")
    )
    wait = ExpressionWrapper(Now() - since, DurationField())
    queue = Run.objects.filter(due()).aggregate(length=Count("id"), age=Max(wait))
    age = max(0, queue["age"].total_seconds()) if queue["age"] else 0
    yield _family("gauge", "queue_length", "Runs that wait for a driver.", [], {(): queue["length"]})
    yield _family("gauge", "queue_age_seconds", "The longest that a run has waited for a driver.", [], {(): age})


def _steps() -> Iterator["Metric"]:
    first = Event.objects.aggregate(last=Max("id", default=0))["last"] - NEWEST_EVENTS
    results = {StepCompleted.type: "completed", RetryScheduled.type: "retried", StepFailed.type: "failed"}
    recent = Event.objects.filter(id__gt=first, at__gte=Now() - RECENT, type__in=results)
    tries: Counter[tuple[str]] = Counter({(result,): 0 for result in results.values()})
    by_kind, by_model = defaultdict(list), defaultdict(list)
    for event_type, kind, model, ms in recent.values_list("type", "log__kind", "log__model", "log__duration_ms"):
        # A person's turn is no work of ours, and neither is a step that only notes something.
        if kind in NOTED or (kind == StepKind.MESSAGE and not (model or ms)):
            continue
        tries[results[event_type],] += 1
        if kind:
            by_kind[kind].append(ms / 1000)
        if model:
            by_model[model].append(ms / 1000)
    yield _family("gauge", "recent_steps", "Tries of steps that ended in the last 5 minutes.", ["result"], dict(tries))
    meaning = "How long the {} of the last 5 minutes took."
    yield _family("summary", "step_seconds", meaning.format("steps"), ["kind", "quantile"], _quantiles(by_kind))
    yield _family("summary", "model_seconds", meaning.format("calls"), ["model", "quantile"], _quantiles(by_model))


def _quantiles(times: dict[str, list[float]]) -> dict[tuple[str, str], float]:
    return {
        (name, str(quantile)): sorted(seconds)[math.ceil(quantile * len(seconds)) - 1]
        for name, seconds in times.items()
        for quantile in QUANTILES
    }


def _usage() -> Iterator["Metric"]:
    sums: list[Any] = [Sum(name) for name in ("calls", "input_tokens", "output_tokens", "cost")]
    calls, tokens, cost = {}, {}, {}
    for model, count, read, written, dollars in MonthlyUsage.objects.values_list("model").annotate(*sums):
        calls[model,], tokens[model, "input"], tokens[model, "output"], cost[model,] = count, read, written, dollars
    yield _family("counter", "model_calls", "Model calls.", ["model"], calls)
    yield _family("counter", "tokens", "Tokens.", ["model", "direction"], tokens)
    yield _family("counter", "cost_dollars", "The cost of the calls that had a price.", ["model"], cost)


def _webhooks() -> Iterator["Metric"]:
    counts = {(status,): 0.0 for status in Delivery.Status.values}
    counts |= {(status,): count for status, count in Delivery.objects.values_list("status").annotate(Count("id"))}
    yield _family("gauge", "webhook_deliveries", "Webhook deliveries that are still kept.", ["status"], counts)
