from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from engine.admin import ReadOnlyAdmin, list_link
from tables import actions
from tables.models import Cell, Row, Table


@admin.register(Table)
class TableAdmin(ReadOnlyAdmin):
    actions = ["retry_failed"]
    list_display = ("__str__", "run", "run__status", "batch", "revision", "pilot")
    list_defer = ("definition", "inputs")
    list_filter = ("run__status",)
    search_fields = ("run__title", "batch__name", "run__owner__username")
    extra_fields = ("contents",)

    def contents(self, table: Table) -> str:
        return list_link(Row, "Rows", table=table.pk)

    def has_control_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("engine.change_run")

    @admin.action(permissions=["control"], description="Retry the failed cells of selected tables")
    def retry_failed(self, request: HttpRequest, queryset: QuerySet) -> None:
        self.act_on_each(request, queryset, _retry, "retried")


def _retry(table: Table) -> None:
    actions.rerun(table=table, user=table.run.owner)


@admin.register(Row)
class RowAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "table", "characters", "due")
    list_defer = ("given", "progress")
    list_select_related = ("table__run",)
    search_fields = ("title",)
    extra_fields = ("contents",)

    def contents(self, row: Row) -> str:
        return list_link(Cell, "Cells", row=row.pk)


@admin.register(Cell)
class CellAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "row", "outcome", "stale", "pinned", "author", "error")
    list_defer = ("value", "citations", "row__given", "row__progress")
    list_filter = ("outcome", "stale", "pinned")
    search_fields = ("row__title", "error")
