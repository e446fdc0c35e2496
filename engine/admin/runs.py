"""See any run, and pause, resume, cancel, retry or delete it."""

from functools import partial
from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from engine.actions import Control, control_run, delete_run
from engine.admin.base import DeletesByAction, ReadOnlyAdmin, choice_filter
from engine.admin.display import EMPTY, address, badge, excerpt, link, links, list_link
from engine.admin.history import MODEL_FILTER
from engine.budget import Budget, budget_of
from engine.models import Artifact, Event, Gate, PauseReason, PendingStep, Run, Status, StepExecutionLog, User
from engine.offered_models import offered_models
from engine.store.states import On, allows
from engine.workflow import WORKFLOWS

CONTROLS: dict[Control, On] = {"pause": On.PAUSE, "resume": On.RESUME, "cancel": On.CANCEL, "retry": On.RETRY}
HISTORY: dict[Any, str] = {
    StepExecutionLog: "Steps",
    Event: "Events",
    Gate: "Gates",
    Artifact: "Artifacts",
    PendingStep: "Pending steps",
}
LARGEST_LIMIT = 2**53


class TermsForm(forms.Form):
    """The model and the budget that a run goes on with."""

    model = forms.ChoiceField(
        required=False, choices=lambda: [("", "Keep it"), *((model.id, model.id) for model in offered_models())]
    )
    calls = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_LIMIT)
    tokens = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_LIMIT)
    cost = forms.FloatField(required=False, min_value=0, label="Dollars")

    def __init__(self, run: Run, data: Any = None) -> None:
        super().__init__(data, initial=budget_of(run))

    @property
    def budget(self) -> Budget:
        given: Any = {name: self.cleaned_data[name] for name in self.initial if name in self.data}
        return given


def _list_action(action: Control) -> Any:
    @admin.action(permissions=["control"], description=f"{action.capitalize()} selected runs")
    def act(self: "RunAdmin", request: HttpRequest, queryset: QuerySet) -> None:
        self.control(request, queryset, action)

    act.__name__ = action
    return act


@admin.register(Run)
class RunAdmin(DeletesByAction, ReadOnlyAdmin):
    actions = [*map(_list_action, CONTROLS), "delete_selected"]
    list_display = ("name", "state", "kind", "owner", "model", "calls", "dollars", "status_at")
    list_filter = (
        "status",
        choice_filter("kind", lambda: sorted(WORKFLOWS)),
        MODEL_FILTER,
        "created_at",
        ("parent", admin.EmptyFieldListFilter),
    )
    search_fields = ("title", "owner__username", "error")
    search_help_text = "Words in the title, the owner's name or the error. Or the id of a run or a user."
    fieldsets = (
        (None, {"fields": ("state", "error", "history", "waits_at", "work", "owner", "model", "usage", "budget")}),
        ("Family", {"fields": ("parent", "awaited", "its_children")}),
        ("Record", {"fields": ("id", "kind", "workflow_version", "created_at", "status_at")}),
        ("Driver", {"fields": ("allowance", "wake_at", "lease_until", "parked", "crashes", "epoch", "commands")}),
    )

    @admin.display(description="title", ordering="title")
    def name(self, run: Run) -> str:
        return excerpt(run.title) or EMPTY

    @admin.display(description="status", ordering="status")
    def state(self, run: Run) -> str:
        if run.status == Status.PAUSED:
            is_stuck = run.pause_reason == PauseReason.STUCK
            return badge(run.status, f"paused: {run.pause_reason}" if is_stuck else f"paused by {run.pause_reason}")
        pausing = run.allowance == 0 and allows(run, On.PAUSE)
        return badge(run.status, f"{run.status}, then pauses" if pausing else "")

    @admin.display(description="cost")
    def dollars(self, run: Run) -> str:
        return EMPTY if run.cost is None else f"${run.cost:,.4f}"

    def usage(self, run: Run) -> str:
        tokens = f"{run.input_tokens:,} tokens in, {run.output_tokens:,} out"
        if run.usage_estimated:
            tokens += " (estimated)"
        return f"{run.calls:,} calls · {tokens} · {self.dollars(run) if run.cost_known else 'cost unknown'}"

    @admin.display(description="children")
    def its_children(self, run: Run) -> str:
        return list_link(Run, "The runs that it started", parent=run.pk) if run.has_children else EMPTY

    def budget(self, run: Run) -> str:
        limits = {"{:,} calls": run.budget_calls, "{:,} tokens": run.budget_tokens, "${:,}": run.budget_cost}
        return " · ".join(text.format(limit) for text, limit in limits.items() if limit is not None) or "No limit"

    @admin.display(description="records")
    def history(self, run: Run) -> str:
        counts = {model: model.objects.filter(run=run).count() for model in HISTORY}
        return links(*(list_link(model, f"{HISTORY[model]} ({n:,})", run=run.pk) for model, n in counts.items()))

    def waits_at(self, run: Run) -> str:
        return link(run.open_gate)

    def work(self, run: Run) -> str:
        """The row that the run's own app keeps."""
        for relation in Run._meta.related_objects:
            if relation.one_to_one and self.admin_site.is_registered(relation.related_model):
                row = getattr(run, str(relation.get_accessor_name()), None)
                if row is not None:
                    return link(row, f"{row._meta.verbose_name.capitalize()}: {excerpt(row)}")
        return EMPTY

    # The form stays read-only even with the change permission: saving it would write back a stale status.
    def has_control_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("engine.change_run")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_control_permission(request) and super().has_delete_permission(request, obj)

    def deleted_with(self, rows: list[Any]) -> list[QuerySet]:
        return [model.objects.filter(run__in=rows) for model in HISTORY]

    def delete_model(self, request: HttpRequest, obj: Run) -> None:
        delete_run(run=obj)

    def control(self, request: HttpRequest, runs: Any, action: Control, **terms: Any) -> None:
        self.act_on_each(request, runs, partial(self._control, request, action, terms), CONTROLS[action].value)

    def _control(self, request: HttpRequest, action: Control, terms: dict[str, Any], run: Run) -> None:
        control_run(run=run, user=cast(User, request.user), action=action, **terms)
        self.log_change(request, run, f"{CONTROLS[action].value.capitalize()}.")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.control_view)
        return [path("<uuid:run_id>/control/", view, name="engine_run_control"), *super().get_urls()]

    @method_decorator(require_POST)
    def control_view(self, request: HttpRequest, run_id: Any) -> HttpResponse:
        if not self.has_control_permission(request):
            raise PermissionDenied
        run, action = self.get_object(request, run_id), request.POST.get("action")
        if run is None or action not in CONTROLS:
            raise Http404
        terms = TermsForm(run, request.POST if action in ("resume", "retry") else {})
        if terms.is_valid():
            self.control(request, [run], action, model=terms.cleaned_data["model"], budget=terms.budget)
        for name, problems in terms.errors.items():
            self.message_user(request, f"{terms[name].label}: {problems[0]}", messages.ERROR)
        return redirect(address(Run, "change", run.pk))

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        run = context["original"]
        if self.has_control_permission(request):
            context["controls"] = {action: allows(run, on) for action, on in CONTROLS.items()}
            context["terms"] = TermsForm(run) if allows(run, On.RESUME) or allows(run, On.RETRY) else None
        return super().render_change_form(request, context, *args, **kwargs)
