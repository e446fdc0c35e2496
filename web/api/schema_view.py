from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request


class SchemaView(SpectacularAPIView):
    """Anyone may ask, and making the schema is slow, so it is made once for each format."""

    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> HttpResponse:
        renderer: Any = type(request.accepted_renderer)
        return HttpResponse(_rendered(renderer), content_type=f"{renderer.media_type}; charset=utf-8")


@cache
def _rendered(renderer: Any) -> bytes:
    return renderer().render(SchemaGenerator().get_schema(public=True), renderer.media_type, {})
