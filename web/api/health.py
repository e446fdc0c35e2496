from asgiref.sync import sync_to_async
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils.decorators import async_only_middleware

from engine.models import Run
from web.api.errors import error_body
from web.middleware import Handler


@async_only_middleware
def answer_healthz(get_response: Handler) -> Handler:
    """Comes before the checks of scheme and host name: a load balancer asks over plain HTTP, by IP address."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info in ("/healthz", "/healthz/"):
            return await sync_to_async(_health)()
        return await get_response(request)

    return middleware


def _health() -> JsonResponse:
    """Only the database counts: without the channel layer, events are late and nothing is lost."""
    try:
        Run.objects.exists()
    except DatabaseError:
        return JsonResponse(error_body("unavailable", "The database is not answering."), status=503)
    return JsonResponse({"status": "ok"})
