"""Errors that no view caught. Under /api they take the API's shape."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from web.api.errors import error_body
from web.middleware import is_api


def _answer(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if is_api(request.path):
        return JsonResponse(error_body(code, message), status=status)
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed, or its host name is not this server's (see LOOPWRIGHT_URL)."
    return _answer(request, 400, "invalid", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, 404, "not_found", "Nothing is at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _answer(request, 500, "server_error", "The server failed to answer. Its log has the cause.")
