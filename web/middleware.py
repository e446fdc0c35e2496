import threading
from asyncio import CancelledError
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponseBadRequest, HttpResponseBase, QueryDict
from django.utils.decorators import async_only_middleware

from engine.slow import abandoned, asker
from engine.sqlite.space import may_spend_reserve
from engine.text.clean import clean
from web.live.hub import hub
from web.live.request_thread import release_request_thread

# The admin makes a condition of each word, and SQLite nests at most 1,000.
ADMIN_SEARCH_CHARACTERS = 1000

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]


def is_api(path: str) -> bool:
    return path.startswith(("/api/", "/generations/iterate"))


@async_only_middleware
def tidy_request(get_response: Handler) -> Handler:
    """Makes the API's trailing slashes optional, and keeps from the database what it would refuse in an address."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        request.path_info = clean(request.path_info)
        if is_api(request.path_info):
            request.path_info = request.path_info.removesuffix("/")
        if "%00" in (query := request.META.get("QUERY_STRING", "")):
            request.GET = QueryDict(query.replace("%00", "%EF%BF%BD"))
        if request.path_info.startswith("/admin/") and _longest_search(query) > ADMIN_SEARCH_CHARACTERS:
            message = f"A search in the admin can be at most {ADMIN_SEARCH_CHARACTERS:,} characters."
            return HttpResponseBadRequest(message, content_type="text/plain")
        return await get_response(request)

    return middleware


def _longest_search(query: str) -> int:
    """A list searches for `q`, and a field that completes itself for `term`."""
    return max((len(value) for name, value in parse_qsl(query) if name in ("q", "term")), default=0)


@async_only_middleware
def allow_freeing_space(get_response: Handler) -> Handler:
    """On a full disk, a person can still sign in and delete, and an operator can use the admin."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        may_spend_reserve.set(request.method == "DELETE" or request.path_info.startswith(("/admin/", "/sign-in")))
        return await get_response(request)

    return middleware


@async_only_middleware
def notice_hang_up(get_response: Handler) -> Handler:
    """Django cancels a request whose client has gone, but not its view's thread. This tells its slow work to stop."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        token = abandoned.set(gone := threading.Event())
        # Not yet: a token is checked in the view.
        asking = asker.set(lambda: request.user.pk)
        try:
            return await get_response(request)
        except CancelledError:
            gone.set()
            raise
        finally:
            abandoned.reset(token)
            asker.reset(asking)

    return middleware


@async_only_middleware
def hold_response(get_response: Handler) -> Handler:
    """Does the waiting for `?wait`, so that no thread, and no database connection, has to."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        response = await get_response(request)
        if hold := getattr(response, "hold", None):
            await release_request_thread()
            await hub.settled(hold.run_id, hold.seconds, hold.credential)
            return await sync_to_async(hold.finish)()
        return response

    return middleware
