from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework.exceptions import ValidationError

from engine.admin import ActionAdmin, ActionForm, LongListAdmin, ReadOnlyAdmin, block, link, list_link
from loopwright.secrets import is_secret
from projects import actions
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.snapshot import File
from projects.models import FileChange, Generation, Manifest, Project, Runner, StepChange
from projects.serializers import ChecksSerializer, ProjectChangeSerializer
from web.api.errors import as_bad_input

_LONG = (
    "prompt",
    "changes",
    "to_review",
    "draft_edit",
    "message",
    "answer",
    "check_result",
    "review_feedback",
    "untracked",
    "project__design",
)


class ProjectForm(ActionForm):
    command = forms.CharField(label="Test command", required=False, help_text="Empty for no checks.")
    runner = forms.ChoiceField(choices=Runner.choices)
    setup = forms.CharField(required=False, help_text="Installs its packages.")
    timeout = forms.IntegerField(required=False, help_text="In seconds.")

    class Meta:
        model = Project
        fields = ["name", "text_encoding"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(self.instance.checks or {})

    def apply(self, row: Project) -> Project:
        checks = ChecksSerializer(data=self.cleaned_data if self.cleaned_data["command"] else None, allow_null=True)
        if not checks.is_valid() and self.cleaned_data["command"]:
            raise as_bad_input(ValidationError(checks.errors))
        own = ProjectChangeSerializer(data={name: self.cleaned_data[name] for name in ("name", "text_encoding")})
        if not own.is_valid():
            raise as_bad_input(ValidationError(own.errors))
        return actions.change_project(
            user=row.owner, project=row, checks=checks.validated_data or None, **own.validated_data
        )


@admin.register(Project)
class ProjectAdmin(ActionAdmin):
    form = ProjectForm
    readonly_fields = ("id", "active_generation", "version_count", "created_at", "design_shown", "generations")
    list_display = ("name", "owner", "active_generation", "version_count", "created_at")
    list_filter = ("created_at",)
    list_defer = ("design", "active_generation__changes")
    search_fields = ("name", "owner__username")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.display(description="Design")
    def design_shown(self, project: Project) -> str:
        return block(project.design)

    def generations(self, project: Project) -> str:
        return list_link(Generation, "Versions and drafts", project=project.pk)

    def deleted_with(self, rows: list[Project]) -> list[QuerySet]:
        return [Generation.objects.filter(project__in=rows), FileChange.objects.filter(generation__project__in=rows)]

    def delete_model(self, request: HttpRequest, obj: Project) -> None:
        actions.delete_project(user=obj.owner, project=obj)


@admin.register(Generation)
class GenerationAdmin(ReadOnlyAdmin):
    list_display = ("run", "project", "version", "source", "run__status", "intent", "file_count", "quality_score")
    list_filter = ("source", "run__status", "intent")
    list_select_related = ("run",)
    list_defer = _LONG
    search_fields = ("run__title", "project__name", "run__owner__username")
    extra_fields = ("files",)
    actions = ("make_active", "merge", "revert")

    def files(self, generation: Generation) -> str:
        return list_link(FileChange, "The files that it changes", generation=generation.pk)

    def has_roll_back_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("projects.change_project")

    @admin.action(description="Make this the active version of its project", permissions=["roll_back"])
    def make_active(self, request: HttpRequest, queryset: QuerySet[Generation]) -> None:
        def activate(generation: Generation) -> None:
            actions.change_project(user=generation.project.owner, project=generation.project, active=generation)

        self.act_on_each(request, queryset.order_by("version"), activate, "made active")

    @admin.action(description="Merge this into the active version of its project", permissions=["roll_back"])
    def merge(self, request: HttpRequest, queryset: QuerySet[Generation]) -> None:
        def merge(generation: Generation) -> None:
            version = Generation.objects.get(pk=generation.pk)  # The last merge has moved its project on.
            actions.merge_version(user=version.project.owner, prepared=actions.prepare_merge(version=version))

        self.act_on_each(request, queryset.order_by("version"), merge, "merged")

    @admin.action(description="Undo this in the active version of its project", permissions=["roll_back"])
    def revert(self, request: HttpRequest, queryset: QuerySet[Generation]) -> None:
        def revert(generation: Generation) -> None:
            version = Generation.objects.get(pk=generation.pk)
            actions.revert_version(user=version.project.owner, prepared=actions.prepare_revert(version=version))

        self.act_on_each(request, queryset.order_by("-version"), revert, "undone")


@admin.register(Manifest)
class ManifestAdmin(ReadOnlyAdmin):
    is_internal = True
    list_display = ("__str__", "generation")
    list_defer = ("compressed", *(f"generation__{name}" for name in _LONG if "__" not in name))
    search_fields = ("generation__project__name",)


@admin.register(StepChange)
class StepChangeAdmin(LongListAdmin):
    is_internal = True
    list_display = ("path", "generation", "key", "executable", "undone")
    list_defer = tuple(f"generation__{name}" for name in _LONG if "__" not in name)
    search_fields = ("path", "generation__project__name")


@admin.register(FileChange)
class FileChangeAdmin(LongListAdmin):
    is_internal = True
    list_display = ("path", "project", "generation", "blob__size", "executable")
    list_filter = (("blob", admin.EmptyFieldListFilter), "executable")
    list_select_related = ("generation__project", "blob")
    list_defer = ("blob__compressed", *(f"generation__{name}" for name in _LONG))
    search_fields = ("path", "generation__project__name")
    extra_fields = ("text",)

    def project(self, change: FileChange) -> str:
        return link(change.generation.project)

    def text(self, change: FileChange) -> str:
        if change.blob is None:
            return "The file was removed."
        code_page = change.generation.project.text_encoding
        text = File(change.blob.content, code_page=code_page).text if change.blob.size <= MAX_SOURCE_BYTES else None
        return (
            "Not shown: binary, too large or secret." if text is None or is_secret(change.path, text) else block(text)
        )
