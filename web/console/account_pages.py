from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from engine.errors import BadInput, Conflict
from web.accounts.actions import create_token, revoke_token, tokens_of
from web.accounts.joining import only_signs_on
from web.console.error_pages import error_page
from web.models import Scope, TokenName, User
from web.shell import PageRequest, page, page_action, paged

sign_in = LoginView.as_view(
    template_name="web/sign_in.html",
    redirect_authenticated_user=True,
    extra_context={"sign_on": bool(settings.SIGN_ON)},
)


@require_GET
@transaction.atomic
def sign_in_link(request: HttpRequest, user_id: UUID, token: str) -> HttpResponse:
    user = User.objects.select_for_update(no_key=True).filter(id=user_id, is_active=True).first()
    if user is None or not default_token_generator.check_token(user, token):
        return error_page(403, "This link no longer works", "This link was already used, or has expired.")
    return enter(request, user)


def enter(request: HttpRequest, user: User, place: str = "/") -> HttpResponse:
    """Signs in someone who was known by other means than a password."""
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    return HttpResponseRedirect(place if url_has_allowed_host_and_scheme(place, {request.get_host()}) else "/")


def locked_out(request: HttpRequest, response: HttpResponse, credentials: Any) -> HttpResponse:
    """What django-axes answers with, for the admin's sign-in form too."""
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    context = {"locked_minutes": seconds // 60, "next": request.POST.get("next", ""), "sign_on": bool(settings.SIGN_ON)}
    locked = render(request, "web/sign_in.html", context, status=429)
    locked["Retry-After"] = seconds
    return locked


@page
def account(request: PageRequest) -> HttpResponse:
    user = request.user
    context = {"tokens": paged(request, tokens_of(user)), "scopes": Scope.choices, "sign_on": bool(settings.SIGN_ON)}
    context |= {"is_linked": user.identities.exists(), "only_signs_on": only_signs_on(user)}
    return render(request, "web/account.html", context)


@page_action
def set_password(request: PageRequest, data: dict[str, Any]) -> dict[str, Any]:
    """A user who came by a one-time link has no old password to give."""
    user = request.user
    if only_signs_on(user):
        raise Conflict("You sign in through your organisation, so this account has no password.")
    form = (PasswordChangeForm if user.has_usable_password() else SetPasswordForm)(user, data)
    if not form.is_valid():
        fields = {name: [str(problem) for problem in problems] for name, problems in form.errors.items()}
        raise BadInput("The password was not changed.", fields=fields)
    user.keeps_tokens = data.get("keep_tokens") is True
    update_session_auth_hash(request, form.save())
    return {}


@page_action
def make_token(request: PageRequest, data: dict[str, Any]) -> dict[str, Any]:
    name, user = " ".join(str(data.get("name") or "").split()), request.user
    if not 0 < len(name) <= TokenName.LONGEST:
        raise BadInput(f"Give the token a name of up to {TokenName.LONGEST} characters.", field="name")
    if (scope := data.get("scope", Scope.ALL)) not in Scope.values:
        raise BadInput(f"The scope must be one of: {', '.join(Scope.values)}.", field="scope")
    token = create_token(user=user, name=name, scope=Scope(scope))
    return {"html": render_to_string("web/parts/new_token.html", {"token": token})}


@page_action
def revoke(request: PageRequest, data: dict[str, Any], key: str) -> dict[str, Any]:
    revoke_token(token=get_object_or_404(tokens_of(request.user), token_key=key))
    return {}
