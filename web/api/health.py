import asyncio

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils.decorators import async_only_middleware

from engine.models import Run
from engine.runtime.threads import Threads
from web.api.errors import DISK_FULL, UNAVAILABLE, Outage, data_disk_is_full, error_body
from web.middleware import Handler

ANSWER_SECONDS = 5

# Its own, so that a busy process is not taken for a broken one, and a silent database holds one thread.
_thread = Threads("health", 1)


@async_only_middleware
def answer_healthz(get_response: Handler) -> Handler:
    """Comes before the checks of scheme and host name: a load balancer asks over plain HTTP, by IP address."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info not in ("/healthz", "/healthz/"):
            return await get_response(request)
        try:
            outage = await asyncio.wait_for(_thread(_find_outage), ANSWER_SECONDS)
        except (DatabaseError, TimeoutError):
            outage = UNAVAILABLE
        if outage:
            return JsonResponse(error_body(outage.code, f"{outage.title}."), status=503)
        return JsonResponse({"status": "ok"})

    return middleware


def _find_outage() -> Outage | None:
    """The channel layer does not count: without it, events are late and nothing is lost."""
    if data_disk_is_full():
        return DISK_FULL
    Run.objects.exists()
    return None
