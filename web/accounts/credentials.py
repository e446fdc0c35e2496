"""Who is asking, outside a view. A long-lived stream keeps its credential, to be closed when that is revoked."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.http import HttpRequest, parse_cookie
from django.utils import timezone
from knox.models import AuthToken
from rest_framework.exceptions import AuthenticationFailed

from web.accounts.bearer import BearerAuthentication
from web.models import User


@dataclass(frozen=True)
class Credential:
    user_id: UUID
    token_digest: str | None = None
    session_key: str | None = None
    # A sign-in ends when the password changes, though its session stays in the table until its next request.
    password_hash: str | None = field(default=None, repr=False)


def credential_of(user: User, token: Any = None, session_key: str | None = None) -> Credential:
    return Credential(user.id, token.digest) if token else Credential(user.id, None, session_key, user.password)


def identify(authorization: list[str], cookies: str) -> Credential | None:
    """By the words `Bearer TOKEN` if they are given, or else by the sign-in cookie."""
    if len(authorization) == 2 and authorization[0].lower() == "bearer":
        try:
            return credential_of(*BearerAuthentication().authenticate_credentials(authorization[1].encode()))
        except AuthenticationFailed:
            return None
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return credential_of(user, session_key=request.session.session_key) if user.pk else None


def revoked(credentials: Collection[Credential]) -> set[Credential]:
    users = User.objects.filter(id__in={c.user_id for c in credentials}, is_active=True)
    tokens = AuthToken.objects.filter(digest__in={c.token_digest for c in credentials} - {None})
    sessions = Session.objects.filter(session_key__in={c.session_key for c in credentials} - {None})
    passwords = dict(users.values_list("id", "password"))
    valid = {
        *tokens.exclude(expiry__lt=timezone.now()).values_list("digest", flat=True),
        *sessions.filter(expire_date__gt=timezone.now()).values_list("session_key", flat=True),
    }
    return {
        c
        for c in credentials
        if c.user_id not in passwords
        or c.password_hash not in (None, passwords[c.user_id])
        or (c.token_digest or c.session_key) not in valid
    }
