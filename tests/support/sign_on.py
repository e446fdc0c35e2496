"""A real OpenID provider on loopback."""

import re
from contextlib import contextmanager

import httpx
from oidc_provider_mock import run_server_in_thread


@contextmanager
def provider():
    """Gives a function that registers a deployment with it, and starts that."""
    with run_server_in_thread(require_client_registration=True, require_nonce=True) as server:
        server.app.after_request(_without_styles)
        url = f"http://localhost:{server.server_port}"
        yield lambda deployment: _register(url, deployment)


def _without_styles(response):
    """Its pages take theirs from the internet."""
    if response.mimetype == "text/html":
        response.data = re.sub(r"<link[^>]*>", '<link rel="icon" href="data:,">', response.get_data(as_text=True))
    return response


def _register(url, deployment):
    client = httpx.post(f"{url}/oauth2/clients", json={"redirect_uris": [f"{deployment.url}/sign-on/back"]}).json()
    deployment.env |= {"LOOPWRIGHT_OIDC_URL": url, "LOOPWRIGHT_OIDC_CLIENT_ID": client["client_id"]}
    deployment.env["LOOPWRIGHT_OIDC_SECRET"] = client["client_secret"]
    return deployment.start()


def set_claims(deployment, subject, **claims):
    httpx.put(f"{deployment.env['LOOPWRIGHT_OIDC_URL']}/users/{subject}", json=claims).raise_for_status()
