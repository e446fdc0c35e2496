"""What a long-lived stream was opened with, so that it can be closed when that is revoked."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.contrib.sessions.models import Session
from django.utils import timezone
from knox.models import AuthToken

from web.models import User


@dataclass(frozen=True)
class Credential:
    user_id: UUID
    token_digest: str | None = None
    session_key: str | None = None


def revoked(credentials: Collection[Credential]) -> set[Credential]:
    users = User.objects.filter(id__in={c.user_id for c in credentials}, is_active=True)
    tokens = AuthToken.objects.filter(digest__in={c.token_digest for c in credentials} - {None})
    sessions = Session.objects.filter(session_key__in={c.session_key for c in credentials} - {None})
    valid = {
        *users.values_list("id", flat=True),
        *tokens.exclude(expiry__lt=timezone.now()).values_list("digest", flat=True),
        *sessions.filter(expire_date__gt=timezone.now()).values_list("session_key", flat=True),
    }
    return {c for c in credentials if c.user_id not in valid or (c.token_digest or c.session_key) not in valid}
