from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from engine.errors import Refused
from projects import actions
from projects.models import FileChange, Generation, Project


class History(admin.ModelAdmin):
    """Rows are made and changed by actions alone."""

    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Project)
class ProjectAdmin(admin.ModelAdmin):
    list_display = ["name", "owner", "active_generation", "version_count", "created_at"]
    list_filter = ["created_at"]
    list_select_related = ["owner", "active_generation"]
    search_fields = ["name", "owner__username", "=id"]
    ordering = ["-id"]
    readonly_fields = ["id", "owner", "active_generation", "version_count", "design", "created_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        actions.change_project(project=obj, name=obj.name)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would list every file of every version, and ask for the right to delete each.
        return [f"{project}, with its {project.version_count} versions" for project in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Project) -> None:
        actions.delete_project(project=obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Project]) -> None:
        for project in queryset:
            actions.delete_project(project=project)


@admin.register(Generation)
class GenerationAdmin(History):
    list_display = ["run", "project", "version", "source", "run__status", "intent", "file_count", "quality_score"]
    list_filter = ["source", "run__status", "intent"]
    list_select_related = ["run", "project"]
    search_fields = ["run__title", "project__name", "run__owner__username", "=run__id", "=project__id"]
    ordering = ["-run_id"]
    actions = ["make_active"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Generation]:
        return super().get_queryset(request).defer("changes", "question", "review_feedback", "project__design")

    def has_roll_back_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("projects.change_project")

    @admin.action(description="Make this the active version of its project", permissions=["roll_back"])
    def make_active(self, request: HttpRequest, queryset: QuerySet[Generation]) -> None:
        for generation in queryset.order_by("version"):
            try:
                actions.change_project(project=generation.project, active=generation)
            except Refused as refusal:
                self.message_user(request, f"{generation.run}: {refusal.message}", messages.ERROR)
            else:
                self.message_user(request, f"{generation.project} is now at version {generation.version}.")


@admin.register(FileChange)
class FileChangeAdmin(History):
    list_display = ["path", "generation__project", "generation", "blob__size", "executable"]
    list_filter = [("blob", admin.EmptyFieldListFilter), "executable", "generation__source"]
    list_select_related = ["generation__project", "blob"]
    search_fields = ["path", "generation__project__name", "=generation__run__id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[FileChange]:
        heavy = ("changes", "question", "review_feedback", "project__design")
        return super().get_queryset(request).defer("blob__compressed", *(f"generation__{name}" for name in heavy))
