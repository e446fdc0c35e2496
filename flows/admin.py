from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from engine.admin import ActionAdmin, ReadOnlyAdmin, excerpt, list_link
from engine.admin.display import EMPTY, block, legible, link, links
from engine.admin.history import MODEL_FILTER, LoopFilter, StepLogAdmin
from engine.admin.revised import RevisedForm
from engine.conversation.calls import GATE_KINDS
from engine.models import Outcome, StepKind
from flows.actions import delete_flow, delete_role, save_flow, save_role
from flows.definition import MAX_PROMPT
from flows.definition.yaml_files import MAX_BYTES, dump_yaml, load_yaml
from flows.models import KIND, TOOL_CALLS, Flow, Library, Message, Role, Session, ToolCall
from flows.transcript.calls import STATUSES
from flows.workflow.outputs import as_text


class FlowForm(RevisedForm):
    yaml = forms.CharField(
        label="Definition",
        help_text="YAML, as the API imports and exports it. Sessions keep the definition that they started with.",
        max_length=MAX_BYTES,
        strip=False,
        widget=forms.Textarea({"class": "code", "rows": 30, "spellcheck": "false", "wrap": "off"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance._state.adding:
            self.initial["yaml"] = dump_yaml(self.instance.definition)

    def saved_and_typed(self) -> tuple[str, str]:
        return self.initial["yaml"], self.cleaned_data["yaml"]

    def apply(self, row: Flow | None) -> Flow:
        owner = row.owner if row else self.cleaned_data["owner"]
        data = load_yaml(self.cleaned_data["yaml"])
        return save_flow(user=owner, data=data, flow=row, revision=self.cleaned_data["revision"])


@admin.register(Flow)
class FlowAdmin(ActionAdmin):
    form = FlowForm
    list_display = ("name", "owner", "description", "updated_at")
    list_defer = ("roles", "steps")
    list_filter = ("updated_at",)
    search_fields = ("name", "description", "owner__username")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            return ("owner", "name", "description", legible(Flow, "roles"), legible(Flow, "steps"))
        return ("owner", "yaml", "revision")

    def delete_model(self, request: HttpRequest, obj: Flow) -> None:
        delete_flow(user=obj.owner, flow=obj)


class RoleForm(RevisedForm):
    prompt = forms.CharField(required=False, max_length=MAX_PROMPT, widget=forms.Textarea({"class": "code"}))

    def saved_and_typed(self) -> tuple[str, str]:
        layout = "Name: {name}\nModel: {model}\nHuman: {human}\n\n{prompt}"
        return layout.format(**self.initial), layout.format(**self.cleaned_data)

    def apply(self, row: Role | None) -> Role:
        fields = dict(self.cleaned_data)
        return save_role(user=row.owner if row else fields.pop("owner"), role=row, **fields)


@admin.register(Role)
class RoleAdmin(ActionAdmin):
    form = RoleForm
    fields = ("owner", "name", "prompt", "model", "human", "revision")
    list_display = ("name", "owner", "prompt", "model", "human")
    list_filter = ("human", MODEL_FILTER)
    search_fields = ("name", "prompt", "owner__username")

    def delete_model(self, request: HttpRequest, obj: Role) -> None:
        delete_role(user=obj.owner, role=obj)


@admin.register(Library)
class LibraryAdmin(ReadOnlyAdmin):
    is_internal = True
    list_display = ("__str__", "owner", "edition")
    search_fields = ("owner__username",)


@admin.register(Session)
class SessionAdmin(ReadOnlyAdmin):
    list_display = ("name", "run", "run__status", "flow", "run__owner")
    list_select_related = ("run__owner",)
    list_defer = ("definition", "flow__roles", "flow__steps")
    list_filter = ("run__status", ("origin", admin.EmptyFieldListFilter))
    search_fields = ("topic", "flow__name", "run__owner__username")
    fields = ("run", "transcript", "flow", "origin", "topic", "batch", "batches", "value", "definition")

    @admin.display(description="topic")
    def name(self, session: Session) -> str:
        return excerpt(session.topic)

    def transcript(self, session: Session) -> str:
        return links(
            list_link(Message, "Messages", run=session.run_id), list_link(ToolCall, "Tool calls", run=session.run_id)
        )

    @admin.display(description="result")
    def value(self, session: Session) -> str:
        return EMPTY if (result := session.result) is None else block(as_text(result))


@admin.register(Message)
class MessageAdmin(StepLogAdmin):
    list_filter = [LoopFilter, MODEL_FILTER, "created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(run__kind=KIND, outcome=Outcome.SUCCEEDED, kind=StepKind.MESSAGE)


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(status.value, words) for status, (words, _) in STATUSES.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(labels__status=self.value()) if self.value() else queryset


@admin.register(ToolCall)
class ToolCallAdmin(StepLogAdmin):
    list_display = ("step", "run", "status", "beginning", "created_at")  # type: ignore[assignment]
    list_filter = [StatusFilter, "created_at"]
    fieldsets = (  # type: ignore[assignment]
        (None, {"fields": ("run", "around", "title", "arguments", "status", "approval", "output")}),
        ("Record", {"fields": ("id", "key", "took", "created_at")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(TOOL_CALLS, run__kind=KIND)

    def status(self, call: ToolCall) -> str:
        return STATUSES[call.labels["status"]][0]

    def arguments(self, call: Any) -> str:
        return block(as_text(call.data["arguments"]))

    def approval(self, call: ToolCall) -> str:
        gates = call.run.gates.filter(kind__in=GATE_KINDS, content__key=call.key).exclude(decision="")
        gate = gates.select_related("decided_by").first()
        return link(gate, f"{gate.decision.capitalize()}, by {gate.decided_by or 'a deleted user'}") if gate else EMPTY
