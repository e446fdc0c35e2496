"""What the views of every console page share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from engine.models import BUSY, Status
from engine.text.clean import clean_json
from web.access import findable_by, runs_of
from web.api.errors import error_body, refusal_of
from web.api.pagination import search_words
from web.api.parsers import load_json, read_text
from web.finding import with_words
from web.models import User

PAGE_SIZE = 30

STATUS_FILTERS = {
    "active": (*BUSY, Status.WAITING, Status.PAUSED),
    "completed": (Status.COMPLETED,),
    "failed": (Status.FAILED,),
    "stopped": (Status.CANCELLED, Status.REJECTED),
}


class PageRequest(HttpRequest):
    """For annotations: the request of a person who has signed in."""

    user: User


def page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A page, or a fragment of one, for a person who has signed in."""
    return require_safe(never_cache(login_required(view)))


def page_action(view: Callable[..., dict[str, Any]]) -> Callable[..., HttpResponse]:
    """A POST from a console form that no API route serves. It takes the sign-in cookie and never a token.

    The view gets the JSON body as its second argument, and answers with a dict. Refusals take the API's shape.
    """

    @require_POST
    @never_cache
    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not request.user.is_authenticated:
            return JsonResponse(error_body("not_authenticated", "Sign in first."), status=401)
        try:
            return JsonResponse(view(request, _body(request), **kwargs))
        except Exception as error:
            if not (refusal := refusal_of(error)):
                raise
            return JsonResponse(refusal[0], status=refusal[1])

    return answer


def _body(request: HttpRequest) -> dict[str, Any]:
    return clean_json(load_json(read_text(request, settings.DATA_UPLOAD_MAX_MEMORY_SIZE) or "{}"))


def number_in(request: HttpRequest, name: str) -> int | None:
    """A whole number in the query. A page takes anything else as not given."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


def paged(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> "Page[Any]":
    """The page that `?page=` asks for. Show its links with `{% pager %}`."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def run_list(request: PageRequest, kind: str | None = None) -> dict[str, Any]:
    """The context of `web/parts/run_list.html`: the user's runs, searched and filtered as the address says."""
    words = search_words(request)
    runs = (findable_by if words else runs_of)(request.user).order_by("-id")
    if shown := kind or request.GET.get("kind"):
        runs = runs.filter(kind=shown)
    if statuses := STATUS_FILTERS.get(request.GET.get("status", "")):
        runs = runs.filter(status__in=statuses)
    runs = with_words(runs, words, or_in_title=True)
    filtered = any(request.GET.get(name) for name in ("q", "kind", "status"))
    return {"runs": paged(request, runs), "only_kind": kind, "filtered": filtered, "status_filters": STATUS_FILTERS}


def list_page(kind: str, template: str) -> Callable[..., HttpResponse]:
    """The page of a kind's runs. Its template includes `web/parts/run_list.html`."""
    return page(lambda request: render(request, template, run_list(request, kind)))
