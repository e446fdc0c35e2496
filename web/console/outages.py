"""What a page answers when the database is away, the disk is full, or its user's turns are all taken."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from web.api.errors import outage_of
from web.console.error_pages import error_answer


class OutagePages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (outage := outage_of(error)):
            return None
        return error_answer(request, *outage)
