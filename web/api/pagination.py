from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from engine.errors import BadInput
from web.finding import holds

M = TypeVar("M", bound=Model)

DEFAULT_LIMIT = 100
SEARCH_CHARACTERS = 200
MAX_LIMIT = 1000
LIMIT = {"type": "integer", "minimum": 1, "description": f"At most {MAX_LIMIT:,} are returned."}


def whole_number(value: str, field: str, *, least: int = 0) -> int:
    if not (value.isascii() and value.isdigit() and len(value) < 19 and int(value) >= least):
        raise BadInput(f"{field} must be a whole number, {least} or more.", field=field)
    return int(value)


def limit_of(request: Request, default: int = DEFAULT_LIMIT, *, most: int = MAX_LIMIT) -> int:
    return min(whole_number(request.query_params.get("limit", str(default)), "limit", least=1), most)


def next_url(request: Request, parameter: str, value: Any) -> str:
    return replace_query_param(request.build_absolute_uri(), parameter, str(value))


def page_schema(results: dict[str, Any]) -> dict[str, Any]:
    properties = {"results": results, "next": {"type": ["string", "null"]}}
    return {"type": "object", "required": ["results", "next"], "properties": properties}


class Pages(BasePagination):
    """Pages by the view's `ordering`, one unique field, so that new rows never shift a page."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        limit, field = limit_of(request), view.ordering.lstrip("-")
        if cursor := request.query_params.get("cursor"):
            try:
                queryset = queryset.filter(**{f"{field}__{'gt' if field == view.ordering else 'lt'}": cursor})
            except (ValidationError, ValueError):
                raise BadInput("This cursor is not from a `next` link.", field="cursor") from None
        rows = list(queryset.order_by(view.ordering)[: limit + 1])
        self.next = next_url(request, "cursor", getattr(rows[limit - 1], field)) if len(rows) > limit else None
        return rows[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return page_schema(schema)

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return [
            {"name": "limit", "in": "query", "schema": LIMIT},
            {"name": "cursor", "in": "query", "schema": {"type": "string"}, "description": "From a `next` link."},
        ]


def search_words(request: HttpRequest) -> list[str]:
    return request.GET.get("q", "")[:SEARCH_CHARACTERS].split()


def searched(rows: QuerySet[M], request: HttpRequest, field: str) -> QuerySet[M]:
    """Those whose field holds each word of `?q=`."""
    return rows.filter(*(holds(field, word) for word in search_words(request)))
