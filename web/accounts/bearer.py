from typing import Any

from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from knox.auth import TokenAuthentication
from knox.crypto import hash_token
from knox.models import AuthToken
from rest_framework.exceptions import AuthenticationFailed

from web.accounts.actions import described

_TOKENS = described(AuthToken.objects.select_related("user"))


class BearerAuthentication(TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> Any:
        """Knox's own loads all of the user's tokens at each request. A token with no scope opens nothing."""
        found: Any = _TOKENS.filter(digest=hash_token(token.decode("latin1"))).first()
        if found is None or found.scope is None or (found.expiry and found.expiry < timezone.now()):
            raise AuthenticationFailed("Invalid token.")
        return self.validate_user(found)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `loopwright token USERNAME`."}
