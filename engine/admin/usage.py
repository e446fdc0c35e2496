"""What each user has spent, by month and model."""

from typing import Any

from django.contrib import admin
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse

from engine.admin.base import ReadOnlyAdmin
from engine.admin.history import MODEL_FILTER
from engine.models import Earmark, MonthlyUsage, Reservation, SpendingCap
from engine.store.usage import spent_this_month

MOST_TOTALS = 500


@admin.register(MonthlyUsage)
class MonthlyUsageAdmin(ReadOnlyAdmin):
    """Above the rows, the totals of all that the filters and the search select."""

    change_list_template = "admin/engine/usage_list.html"
    list_display = ("__str__", "owner", "calls", "input_tokens", "output_tokens", "cost", "subject_id")
    list_filter = ("month", MODEL_FILTER)
    search_fields = ("owner__username", "model")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response: Any = super().changelist_view(request, extra_context)
        if listing := (getattr(response, "context_data", None) or {}).get("cl"):
            sums = {f"all_{name}": Sum(name) for name in ("calls", "input_tokens", "output_tokens", "cost")}
            groups = listing.queryset.values("month", "owner__username", "model").annotate(**sums)
            response.context_data["totals"] = groups.order_by("-month", "-all_cost", "-all_calls")[:MOST_TOTALS]
            response.context_data["columns"] = ("Month", "User", "Model", "Calls", "Tokens in", "Tokens out", "Cost")
        return response


@admin.register(SpendingCap)
class SpendingCapAdmin(ReadOnlyAdmin):
    """A cap is set on its user's page."""

    list_display = ("__str__", "owner")
    search_fields = ("owner__username",)
    extra_fields = ("spent",)

    @admin.display(description="spent this month")
    def spent(self, cap: SpendingCap) -> str:
        return f"${spent_this_month(cap.owner_id):,.4f}"


@admin.register(Reservation)
class ReservationAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "owner", "until", "subject_id")
    search_fields = ("owner__username", "model")


@admin.register(Earmark)
class EarmarkAdmin(ReadOnlyAdmin):
    is_internal = True
    list_display = ("__str__", "run", "root", "tokens", "cost")
    search_fields = ("run__title", "root__title")
