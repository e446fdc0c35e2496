"""Lists of tables with millions of rows.

An index for each filter would slow every step. So these lists count nothing, page by key, and read a bounded stretch of
the table for each page. A page says when it stopped short, and offers to read the rest.
"""

from typing import Any

from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest

from engine.admin.base import LightList, ReadOnlyAdmin, as_id
from engine.models import Run

BEFORE, WHOLE = "before", "whole"


class LongList(LightList):
    model_admin: "LongListAdmin"

    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        return {
            name: value for name, value in super().get_filters_params(params).items() if name not in (BEFORE, WHOLE)
        }

    def get_results(self, request: HttpRequest) -> None:
        # Taken out, so that a new search or filter starts again from the newest row.
        before, whole = request.GET.get(BEFORE), WHOLE in request.GET
        for name in (BEFORE, WHOLE):
            self.params.pop(name, None)
            self.filter_params.pop(name, None)

        key, table, rows = "pk", self.model._base_manager.all(), self.queryset
        wanted = as_id(self.query)
        self.run = None
        if (number := self.model_admin.number_field) and (run_id := as_id(request.GET.get("run", "")) or wanted):
            self.run = Run.objects.filter(id=run_id).first()
        if self.run:
            key, table, rows = number, table.filter(run=self.run), rows.filter(run=self.run)
        if before:
            try:
                table, rows = (part.filter(**{f"{key}__lt": before}) for part in (table, rows))
            except (ValueError, ValidationError) as error:
                raise IncorrectLookupParameters(error) from None

        self.stretch = self.model_admin.rows_searched if self.query else self.model_admin.rows_filtered
        edge = []
        if not whole and not wanted and not self._follows_a_relation():
            edge = list(table.order_by(f"-{key}").values_list(key, flat=True)[self.stretch - 1 : self.stretch + 1])
        if len(edge) == 2:
            rows = rows.filter(**{f"{key}__gte": edge[0]})

        found = list(rows.order_by(f"-{key}")[: self.list_per_page + 1])
        self.result_list = found[: self.list_per_page]
        is_full = len(found) > self.list_per_page
        self.stopped_short = not is_full and len(edge) == 2
        self.older_url = ""
        if is_full or self.stopped_short:
            last = getattr(self.result_list[-1], key) if is_full else edge[0]
            self.older_url = self.get_query_string({BEFORE: last, WHOLE: 1 if whole else None})
        self.whole_url = self.get_query_string({BEFORE: before, WHOLE: 1})
        self.newest_url = self.get_query_string() if before else ""

        self.result_count = len(self.result_list)
        self.paginator = Paginator(self.result_list, self.list_per_page)
        self.full_result_count = None
        self.show_full_result_count = self.can_show_all = self.multi_page = False
        self.show_admin_actions = True

    def _follows_a_relation(self) -> bool:
        """Whether the list is of one parent's rows, which an index finds however old they are."""
        parents = {field.name for field in self.opts.fields if field.is_relation and not field.null}
        return not self.run and any(name.partition("__")[0] in parents and _is_exact(name) for name in self.params)


def _is_exact(lookup: str) -> bool:
    return set(lookup.split("__")[1:]) <= {"id", "pk", "exact"}


class LongListAdmin(ReadOnlyAdmin):
    """Newest first. Filter with `choices`, dates, booleans or `choice_filter`: the others read the whole table."""

    change_list_template = "admin/engine/long_list.html"
    sortable_by = ()
    number_field = ""  # Numbers a run's rows, under an index that starts with the run.
    rows_filtered = 50_000
    rows_searched = 5_000

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return LongList
