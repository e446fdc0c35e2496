"""What a page answers when the database is away, the disk is full, or its user's turns are all taken."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from web.api.errors import error_body, outage_of
from web.console.error_pages import error_page


class OutagePages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (outage := outage_of(error)):
            return None
        if request.headers.get("Accept") == "application/json":
            return JsonResponse(error_body(outage.code, outage.message), status=outage.status)
        return error_page(outage.status, outage.title, outage.message)
