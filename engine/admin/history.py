"""What a run has done: read, and never changed."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.db.models.functions import Substr
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from engine.admin.base import ReadOnlyAdmin, choice_filter
from engine.admin.display import EMPTY, as_text, badge, block, difference, excerpt, link, links
from engine.admin.long_lists import LongListAdmin
from engine.events import EVENT_TYPES, read_events
from engine.models import (
    Artifact,
    Blob,
    DatabaseCopy,
    Event,
    Gate,
    Outcome,
    PendingStep,
    PromptBlob,
    ResultType,
    StartedEffect,
    StepExecutionLog,
)
from engine.offered_models import offered_models
from engine.store.stored_prompts import read_prompt

MODEL_FILTER = choice_filter("model", lambda: [model.id for model in offered_models()])


class LoopFilter(admin.SimpleListFilter):
    title = parameter_name = "loop"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("in", "In a loop"), ("continue", "Looped back"), ("break", "Ended a loop"), ("out", "Not in a loop")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        conditions = {
            "in": Q(loop_iteration__isnull=False),
            "continue": Q(result_type=ResultType.LOOP_CONTINUE),
            "break": Q(result_type=ResultType.LOOP_BREAK),
            "out": Q(loop_iteration=None),
        }
        return queryset.filter(conditions.get(self.value() or "", Q()))


@admin.register(StepExecutionLog)
class StepLogAdmin(LongListAdmin):
    number_field = "number"
    list_display = ("step", "run", "result", "loop", "beginning", "created_at")
    list_defer = ("prompt", "omitted", "output", "data", "reasoning")
    list_filter = ["outcome", "kind", LoopFilter, MODEL_FILTER, "cut", "created_at"]
    search_fields = ("run__title", "step_id", "title", "error", "output")
    search_help_text = "Words in the output, the error, or the step's or run's title. Or the id of a step or a run."
    fieldsets = (
        (None, {"fields": ("run", "around", "kind", "result", "loop_iteration", "result_type", "error")}),
        ("Text", {"fields": ("exact_prompt", "omitted", "reasoning", "output", "data", "changes")}),
        ("Call", {"fields": ("model", "cut", "cost", "took")}),
        ("Tokens", {"fields": ("input_tokens", "cached_tokens", "output_tokens", "usage_estimated")}),
        ("Record", {"fields": ("id", "step_id", "key", "labels", "created_at")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(start=Substr("output", 1, 200))

    def step(self, log: StepExecutionLog) -> str:
        return excerpt(log, 40)

    @admin.display(description="outcome")
    def result(self, log: StepExecutionLog) -> str:
        return badge(log.outcome)

    def loop(self, log: StepExecutionLog) -> int | None:
        return log.loop_iteration

    @admin.display(description="error or output")
    def beginning(self, log: Any) -> str:
        return excerpt(log.error or log.start) or EMPTY

    def took(self, log: StepExecutionLog) -> str:
        return f"{log.duration_ms:,} ms"

    @admin.display(description="before and after")
    def around(self, log: StepExecutionLog) -> str:
        logs = StepExecutionLog.objects.filter(run_id=log.run_id).order_by("number").only("number", "title", "step_id")
        sides = (
            ("← {}", logs.filter(number__lt=log.number).last()),
            ("{} →", logs.filter(number__gt=log.number).first()),
        )
        found = [link(other, arrow.format(excerpt(other))) for arrow, other in sides if other]
        return links(*found) if found else EMPTY

    @admin.display(description="prompt")
    def exact_prompt(self, log: StepExecutionLog) -> str:
        turns: list[tuple[str, str]] = []
        for message in read_prompt(log):
            turns.append((message.role, block(message.content)))
            turns += [(f"calls {call.name}", block(call.arguments)) for call in message.tool_calls]
        return format_html_join("", '<div class="caption">{}</div>{}', turns) or EMPTY

    @admin.display(description="difference")
    def changes(self, log: StepExecutionLog) -> str:
        earlier = StepExecutionLog.objects.filter(
            run_id=log.run_id, step_id=log.step_id, outcome=Outcome.SUCCEEDED, number__lt=log.number
        )
        previous = earlier.order_by("number").last()
        if previous is None or log.outcome != Outcome.SUCCEEDED:
            return EMPTY
        return _compared(previous, previous.output, log.output)


def _compared(previous: Any, old: str, new: str) -> str:
    return format_html('<div class="caption">From {}</div>{}', link(previous), difference(old, new))


@admin.register(Event)
class EventAdmin(LongListAdmin):
    number_field = "seq"
    list_display = ("__str__", "run", "data", "at")
    list_filter = (choice_filter("type", lambda: sorted(EVENT_TYPES)), "at")
    search_fields = ("run__title", "type", "data")
    search_help_text = "Words in the type, the data or the run's title. Or the id of a run."
    fields = ("run", "seq", "type", "at", "log", "gate", "artifact", "as_sent")

    @admin.display(description="as clients get it")
    def as_sent(self, event: Event) -> str:
        return block(read_events(event.run_id, event.seq - 1, 1)[0])


@admin.register(Artifact)
class ArtifactAdmin(LongListAdmin):
    list_display = ("__str__", "run", "author", "created_at")
    list_defer = ("content", "data")
    list_filter = ("author", "created_at")
    search_fields = ("run__title", "name", "content")
    search_help_text = "Words in the name, the content or the run's title. Or the id of an artifact or a run."
    rows_searched = 1000
    fields = ("run", "name", "version", "author", "created_at", "changes", "content", "data", "id")

    @admin.display(description="difference")
    def changes(self, artifact: Artifact) -> str:
        earlier = Artifact.objects.filter(run_id=artifact.run_id, name=artifact.name, version__lt=artifact.version)
        previous = earlier.order_by("version").last()
        if previous is None:
            return "This is the first version."
        if previous.content == artifact.content and previous.data != artifact.data:
            return _compared(previous, as_text(previous.data), as_text(artifact.data))
        return _compared(previous, previous.content, artifact.content)


@admin.register(Gate)
class GateAdmin(ReadOnlyAdmin):
    list_display = ("kind", "run", "state", "decided_by", "opened_at", "closed_at")
    list_defer = ("content", "feedback", "text")
    list_filter = (("closed_at", admin.EmptyFieldListFilter), "decision", "withdrawn", "opened_at")
    search_fields = ("run__title", "kind", "feedback")

    def state(self, gate: Gate) -> str:
        if gate.is_open:
            return badge("waiting", "open")
        return badge("closed", "withdrawn" if gate.withdrawn else gate.decision or "answered")


@admin.register(PendingStep)
class PendingStepAdmin(ReadOnlyAdmin):
    list_display = ("step_id", "run", "attempts", "repairs", "last_error", "next_try_at")
    list_defer = ("bad_reply", "problem")
    list_filter = (("next_try_at", admin.EmptyFieldListFilter),)
    search_fields = ("run__title", "step_id", "last_error")


@admin.register(Blob)
class BlobAdmin(LongListAdmin):
    is_internal = True
    list_display = ("__str__", "owner", "size")
    list_defer = ("compressed",)
    search_fields = ("^sha256", "owner__username")
    extra_fields = ("text",)

    @admin.display(description="content")
    def text(self, blob: Blob) -> str:
        content = blob.content
        try:
            return block(content.decode()) if b"\0" not in content else "Binary data."
        except UnicodeDecodeError:
            return "Not UTF-8 text."


@admin.register(PromptBlob)
class PromptBlobAdmin(LongListAdmin):
    is_internal = True
    list_display = ("id", "run", "blob")
    list_defer = ("blob__compressed",)
    search_fields = ("run__title", "^blob__sha256")


@admin.register(StartedEffect)
class StartedEffectAdmin(ReadOnlyAdmin):
    is_internal = True
    list_display = ("key", "run", "created_at")
    search_fields = ("key", "run__title")


@admin.register(DatabaseCopy)
class DatabaseCopyAdmin(ReadOnlyAdmin):
    is_internal = True
    list_display = ("mark", "created_at")
    search_fields = ("mark",)
