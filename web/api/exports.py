"""The one view behind every `export.*` route."""

from typing import Any, ClassVar, cast
from uuid import UUID

from django.http import HttpResponse
from django.urls import URLPattern, path
from drf_spectacular.utils import OpenApiParameter
from rest_framework.fields import BooleanField
from rest_framework.serializers import Serializer

from web.access import Access, Verb
from web.api.base import ApiView, Request
from web.api.schema import Schema
from web.downloads import download

MEDIA_TYPES = {
    "md": "text/markdown",
    "html": "text/html",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "json": "application/json",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
QUOTES = OpenApiParameter("quotes", bool, description="List each quote in full under its reference.")


class ExportSchema(Schema):
    def get_response_serializers(self) -> Any:
        view = cast(ExportView, self.view)
        shapes = {"md": str, "html": str, "csv": str, "docx": bytes, "xlsx": bytes, "json": view.json_serializer}
        return {(200, MEDIA_TYPES[view.extension]): shapes[view.extension]}

    def get_operation_id(self) -> str:
        view = cast(ExportView, self.view)
        return view.operations.get(view.extension) or super().get_operation_id()

    def get_override_parameters(self) -> list[Any]:
        view = cast(ExportView, self.view)
        return [*view.parameters, *([QUOTES] if view.extension in view.quotes_in else [])]


class ExportView(ApiView):
    """A subclass says how its files are written. Its docstring describes its routes in the schema."""

    schema = ExportSchema()
    access: ClassVar[Access[Any]]  # Of a model that has a `run`.
    quotes_in: ClassVar[tuple[str, ...]] = ()  # The formats that take `?quotes`.
    parameters: ClassVar[tuple[OpenApiParameter, ...]] = ()  # Any others that `write` reads from the query.
    json_serializer: ClassVar[type[Serializer] | None] = None
    operations: ClassVar[dict[str, str]] = {}  # By format: what generated clients call it, if not by its route.
    extension = ""

    @classmethod
    def routes(cls, parent: str, *extensions: str) -> list[URLPattern]:
        return [path(f"{parent}/export.{extension}", cls.as_view(extension=extension)) for extension in extensions]

    def write(self, row: Any, *, quotes: bool) -> str | bytes:
        """The file, in the format that `extension` names."""
        raise NotImplementedError

    def get(self, request: Request, **ids: UUID) -> HttpResponse:
        [row_id] = ids.values()
        row = self.access.find(request.user, row_id, Verb.VIEW)
        content = self.write(row, quotes=request.query_params.get("quotes") in BooleanField.TRUE_VALUES)
        media_type = MEDIA_TYPES[self.extension]
        content_type = f"{media_type}; charset=utf-8" if media_type.startswith("text/") else media_type
        return download(content, content_type, title=row.run.title, extension=self.extension)
