from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from engine.admin import ActionAdmin, ReadOnlyAdmin, block, excerpt, list_link
from engine.admin.display import links
from engine.admin.revised import RevisedForm
from planning.actions import add_note, change_note, delete_note
from planning.models import Checkpoint, Feedback, Iteration, Note, Plan, Task
from planning.serializers import MAX_NOTE


@admin.register(Plan)
class PlanAdmin(ReadOnlyAdmin):
    list_display = ("name", "run", "run__status", "stage", "iteration", "max_iterations", "run__owner")
    list_select_related = ("run__owner",)
    list_defer = ("memory",)
    list_filter = ("stage", "run__status")
    search_fields = ("goal", "run__owner__username")
    extra_fields = ("history", "text")

    @admin.display(description="goal")
    def name(self, plan: Plan) -> str:
        return excerpt(plan.goal)

    def history(self, plan: Plan) -> str:
        lists = {
            Task: "Tasks",
            Iteration: "Iterations",
            Checkpoint: "Checkpoints",
            Feedback: "Feedback",
            Note: "Lessons",
        }
        return links(*(list_link(model, text, plan=plan.pk) for model, text in lists.items()))

    def text(self, plan: Plan) -> str:
        return block(plan.content)


@admin.register(Iteration)
class IterationAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "plan", "position", "reason", "score")
    list_filter = ("reason", "started")
    search_fields = ("plan__goal",)


@admin.register(Checkpoint)
class CheckpointAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "plan", "iteration", "gate__decision", "summary")
    list_select_related = ("gate",)
    list_defer = ("gate__content", "gate__text")
    list_filter = ("gate__decision",)
    search_fields = ("plan__goal", "summary")


@admin.register(Feedback)
class FeedbackAdmin(ReadOnlyAdmin):
    list_display = ("kind", "plan", "text", "learned")
    list_filter = ("kind", "learned")
    search_fields = ("plan__goal", "text")


@admin.register(Task)
class TaskAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "plan", "owner", "due", "status", "run")
    list_filter = ("status", "in_plan")
    search_fields = ("plan__goal", "title", "owner")


class NoteForm(RevisedForm):
    content = forms.CharField(max_length=MAX_NOTE, widget=forms.Textarea({"class": "code", "rows": 20}))

    def saved_and_typed(self) -> tuple[str, str]:
        return f"{self.instance.title}\n\n{self.instance.content}", "{title}\n\n{content}".format(**self.cleaned_data)

    def apply(self, row: Note | None) -> Note:
        text = {name: self.cleaned_data[name] for name in ("title", "content")}
        if row:
            return change_note(note=row, user=row.owner, revision=self.cleaned_data["revision"], **text)
        return add_note(user=self.cleaned_data["owner"], **text)


@admin.register(Note)
class NoteAdmin(ActionAdmin):
    form = NoteForm
    list_display = ("__str__", "owner", "origin", "plan", "updated_at")
    list_filter = ("origin", "routine", "updated_at")
    search_fields = ("title", "content", "owner__username")
    readonly_fields = ("origin", "plan", "routine")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ("owner", "title", "content", "revision", *(self.readonly_fields if obj else ()))

    def delete_model(self, request: HttpRequest, obj: Note) -> None:
        delete_note(note=obj, user=obj.owner)
