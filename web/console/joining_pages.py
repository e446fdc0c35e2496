"""Invitations and single sign-on. Authlib is imported only once someone signs on, since it is slow to load."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.forms import UserCreationForm
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from engine.errors import Refused
from web.accounts import joining
from web.console.account_pages import enter
from web.console.error_pages import error_page
from web.models import User
from web.shell import PageRequest, page_action

View = Callable[..., HttpResponse]


class JoinForm(UserCreationForm):
    class Meta(UserCreationForm.Meta):
        model = User


def _shows_refusals(view: View) -> View:
    @never_cache
    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, **kwargs)
        except (PermissionDenied, Refused) as refusal:
            return error_page(403, "You were not signed in", str(refusal))

    return answer


@require_http_methods(["GET", "POST"])
@_shows_refusals
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    joining.find_invitation(token)
    form = JoinForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return enter(request, joining.accept_invitation(token=token, user=form.save(commit=False)))
    return render(request, "web/invitation.html", {"form": form, "token": token, "sign_on": bool(settings.SIGN_ON)})


@page_action
def ask_to_link(request: PageRequest, data: dict[str, Any]) -> dict[str, Any]:
    """A POST of its own, since any site can send a browser to `sign_on`."""
    request.session["links"] = True
    return {}


@require_GET
@_shows_refusals
def sign_on(request: HttpRequest) -> HttpResponse:
    if not settings.SIGN_ON:
        raise Http404
    from web.accounts.provider import send_to_provider

    request.session["sign_on"] = {
        "links": request.session.pop("links", False),
        "invitation": request.GET.get("invitation", ""),
        "next": request.GET.get("next", ""),
    }
    path = reverse("signed-on")
    return send_to_provider(
        request, settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    )


@require_GET
@_shows_refusals
def signed_on(request: HttpRequest) -> HttpResponse:
    if not settings.SIGN_ON:
        raise Http404
    from web.accounts.provider import person_from

    if not (asked := request.session.pop("sign_on", None)):
        raise Refused("This sign-on was not begun in this browser, or is over. Start it again.")
    person = person_from(request)
    if asked["links"] and isinstance(request.user, User):
        user = joining.link(user=request.user, person=person)
    else:
        user = joining.sign_on(person=person, invitation=asked["invitation"])
    return enter(request, user, asked["next"])
