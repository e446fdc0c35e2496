from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from engine.admin import ReadOnlyAdmin, block, list_link
from research import actions
from research.models import Cell, Report, ResearchSession, ResearchStep, Suggestion


class ControllingAdmin(ReadOnlyAdmin):
    def has_control_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("engine.change_run")


@admin.register(ResearchSession)
class ResearchSessionAdmin(ControllingAdmin):
    list_display = ("question", "run", "run__status", "batch", "stage", "revision")
    list_filter = ("run__status", "stage", "verify", "web_search")
    search_fields = ("question", "batch__name", "run__owner__username")
    extra_fields = ("plan", "result")
    actions = ["refresh"]

    @admin.action(permissions=["control"], description="Take in the new and replaced sources of selected sessions")
    def refresh(self, request: HttpRequest, queryset: QuerySet) -> None:
        self.act_on_each(request, queryset, _refresh, "refreshed", is_slow=True)

    def plan(self, session: ResearchSession) -> str:
        return list_link(ResearchStep, "Steps", session=session.pk)

    def result(self, session: ResearchSession) -> str:
        return block(session.report.cited.text)


def _refresh(session: ResearchSession) -> None:
    actions.refresh_research(session=session, user=session.run.owner)


class CellAdmin(ControllingAdmin):
    actions = ["rerun"]
    list_defer = ("artifact__content", "artifact__data")
    list_filter = ("pinned", ("error", admin.EmptyFieldListFilter), "session__run__status")
    extra_fields = ("text", "claims", "citations")

    def text(self, cell: Cell) -> str:
        return block(cell.cited.text)

    def claims(self, cell: Cell) -> str:
        return block(cell.notes.get("claims", []))

    def citations(self, cell: Cell) -> str:
        return block(cell.cited.citations)

    @admin.action(permissions=["control"], description="Rerun selected %(verbose_name_plural)s, even if pinned")
    def rerun(self, request: HttpRequest, queryset: QuerySet) -> None:
        self.act_on_each(request, queryset, _rerun, "queued")


def _rerun(cell: ResearchStep | Report) -> None:
    step_id = None if isinstance(cell, Report) else cell.step_id
    actions.rerun(session=cell.session, user=cell.session.run.owner, step_id=step_id)


@admin.register(ResearchStep)
class ResearchStepAdmin(CellAdmin):
    list_display = ("__str__", "goal", "session", "artifact", "pinned", "error")
    search_fields = ("goal", "session__question", "error")


@admin.register(Report)
class ReportAdmin(CellAdmin):
    list_display = ("__str__", "session", "artifact", "pinned", "error")
    search_fields = ("session__question", "error")


@admin.register(Suggestion)
class SuggestionAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "run", "run__status", "asked_by")
    list_defer = ("content", "citations", "claims", "document", "selection")
    search_fields = ("instruction", "asked_by__username")
