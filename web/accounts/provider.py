"""The exchange with the OpenID provider. Authlib checks the state, the nonce and the ID token's signature."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from joserfc.errors import JoseError

from engine.errors import Refused
from engine.text.clean import clean_json
from engine.text.tidy import one_line
from web.accounts.joining import Person

logger = logging.getLogger(__name__)

ANSWER_SECONDS = 15
LONGEST_GROUP = 150


def send_to_provider(request: HttpRequest, way_back: str) -> HttpResponse:
    with _client() as client:
        # Some providers name groups only when asked, and others refuse a scope that they do not list.
        has_groups = "groups" in client.load_server_metadata().get("scopes_supported", ())
        scope = "openid profile email groups" if has_groups else "openid profile email"
        return client.authorize_redirect(request, way_back, scope=scope)


def person_from(request: HttpRequest) -> Person:
    """Of the request with which the provider sent the browser back."""
    assert settings.SIGN_ON
    with _client() as client:
        token = client.authorize_access_token(request)
        if not (claims := token.get("userinfo")):
            raise Refused("The provider sent no ID token.")
        if "userinfo_endpoint" in client.server_metadata:
            more = client.userinfo(token=token)
            claims = more | claims if more.get("sub") == claims["sub"] else claims
    claims = clean_json(dict(claims))
    email = str(claims.get("email") or "")
    groups = claims.get(settings.SIGN_ON["groups_claim"]) or []
    names = [str(name).strip() for name in (groups if isinstance(groups, list) else [groups])]
    return Person(
        issuer=claims["iss"],
        subject=str(claims["sub"]),
        name=str(claims.get("preferred_username") or email.partition("@")[0] or claims.get("name") or ""),
        email=email if claims.get("email_verified") in (True, "true") else "",
        # Cut short, a long name could become another group's.
        groups=frozenset(name for name in names if 0 < len(name) <= LONGEST_GROUP),
    )


def describe() -> str:
    """For `doctor`."""
    with _client() as client:
        return client.load_server_metadata()["issuer"]


@contextmanager
def _client() -> Iterator[Any]:
    assert settings.SIGN_ON
    try:
        yield OAuth().register(
            "provider",
            client_id=settings.SIGN_ON["client_id"],
            client_secret=settings.SIGN_ON["secret"] or None,
            server_metadata_url=settings.SIGN_ON["discovery"],
            client_kwargs={"code_challenge_method": "S256", "default_timeout": ANSWER_SECONDS},
        )
    except (AuthlibBaseError, JoseError) as error:
        raise Refused(f"The sign-on did not succeed: {one_line(str(error), 300)}") from None
    except OSError as error:
        logger.warning("The sign-on provider failed: %s", error)
        raise Refused("The sign-on provider did not answer as one. The server's log has the cause.") from None
