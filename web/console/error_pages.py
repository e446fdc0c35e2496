"""Errors that no view caught. Under /api they take the API's shape."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from web.api.errors import error_body, outage_of
from web.middleware import is_api


def error_page(status: int, title: str, message: str) -> HttpResponse:
    """Rendered without the request, so that it needs neither the database nor a valid host name."""
    context = {"status": status, "title": title, "message": message}
    return HttpResponse(render_to_string("web/error.html", context), status=status)


def error_answer(request: HttpRequest, status: int, code: str, title: str, message: str) -> HttpResponse:
    if is_api(request.path) or request.headers.get("Accept") == "application/json":
        return JsonResponse(error_body(code, message), status=status)
    return error_page(status, title, message)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed, or its host name is not this server's (see LOOPWRIGHT_URL)."
    return error_answer(request, 400, "invalid", "Bad request", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_answer(request, 403, "permission_denied", "Not allowed", "Your account may not do this.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "The form has expired, or came from another site. Go back, reload the page and send it again. "
        "Behind a proxy, LOOPWRIGHT_URL must be the address in the browser."
    )
    return error_answer(request, 403, "permission_denied", "The form was not accepted", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_answer(request, 404, "not_found", "Not found", "Nothing is at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return error_answer(
        request, 500, "server_error", "Server error", "The server failed to answer. Its log has the cause."
    )


class OutagePages(MiddlewareMixin):
    """For when the database is away, the disk is full, or the user's turns are all taken."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        outage = outage_of(error)
        return error_answer(request, *outage) if outage else None
