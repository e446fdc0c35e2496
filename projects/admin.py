from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from engine.admin import DeletesByAction, LongListAdmin, ReadOnlyAdmin, block, link, list_link
from projects import actions
from projects.files.content import plain_text
from projects.files.limits import MAX_SOURCE_BYTES
from projects.files.secrets import is_secret
from projects.models import FileChange, Generation, Project

_LONG = ("prompt", "changes", "question", "review_feedback", "project__design")


@admin.register(Project)
class ProjectAdmin(DeletesByAction, ReadOnlyAdmin):
    list_display = ("name", "owner", "active_generation", "version_count", "created_at")
    list_filter = ("created_at",)
    list_defer = ("design", "active_generation__changes")
    search_fields = ("name", "owner__username")
    extra_fields = ("generations",)

    def generations(self, project: Project) -> str:
        return list_link(Generation, "Versions and drafts", project=project.pk)

    def deleted_with(self, rows: list[Project]) -> list[QuerySet]:
        return [Generation.objects.filter(project__in=rows), FileChange.objects.filter(generation__project__in=rows)]

    def delete_model(self, request: HttpRequest, obj: Project) -> None:
        actions.delete_project(project=obj)


@admin.register(Generation)
class GenerationAdmin(ReadOnlyAdmin):
    list_display = ("run", "project", "version", "source", "run__status", "intent", "file_count", "quality_score")
    list_filter = ("source", "run__status", "intent")
    list_select_related = ("run",)
    list_defer = _LONG
    search_fields = ("run__title", "project__name", "run__owner__username")
    extra_fields = ("files",)
    actions = ("make_active",)

    def files(self, generation: Generation) -> str:
        return list_link(FileChange, "The files that it changes", generation=generation.pk)

    def has_roll_back_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("projects.change_project")

    @admin.action(description="Make this the active version of its project", permissions=["roll_back"])
    def make_active(self, request: HttpRequest, queryset: QuerySet[Generation]) -> None:
        def activate(generation: Generation) -> None:
            actions.change_project(project=generation.project, active=generation)

        self.act_on_each(request, queryset.order_by("version"), activate, "made active")


@admin.register(FileChange)
class FileChangeAdmin(LongListAdmin):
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
        text = plain_text(change.blob.content) if change.blob.size <= MAX_SOURCE_BYTES else None
        return (
            "Not shown: binary, too large or secret." if text is None or is_secret(change.path, text) else block(text)
        )
