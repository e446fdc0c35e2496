"""Sends a request, and says what a fault below HTTP means. Slow to import, so `client_for` loads it."""

import json
import os
import ssl
import time

import aiohttp

from engine.llm.endpoints import Endpoint
from engine.llm.errors import TryAgain
from engine.llm.hosted.faults import ServerFault
from engine.llm.specs import ModelSpec
from engine.llm.types import Json
from engine.text.tidy import json_or_text

FAULTS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)
# A kept connection that the server has closed fails within this time. llama.cpp closes one after each stream.
STALE_SECONDS = 1.0
RESENDS = 2
MAX_ERROR_BYTES = 256 * 1024


async def post(
    session: aiohttp.ClientSession, url: str, body: Json, connect_seconds: float, options: Json
) -> aiohttp.ClientResponse:
    """With its body unread. The caller keeps every deadline but that for connecting."""
    data = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
    timeout, resends = aiohttp.ClientTimeout(connect=connect_seconds), RESENDS
    while True:
        sent = time.monotonic()
        try:
            return await session.post(url, data=data, timeout=timeout, **options)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionError) as error:
            is_stale = not isinstance(error, aiohttp.ClientConnectorError) and time.monotonic() - sent < STALE_SECONDS
            if not (is_stale and resends):
                raise
            resends -= 1


async def refusal_in(response: aiohttp.ClientResponse) -> ServerFault:
    """From the start of a body that may never end."""
    body = b""
    while len(body) < MAX_ERROR_BYTES and (chunk := await response.content.readany()):
        body += chunk
    return ServerFault(response.status, json_or_text(body.decode(errors="replace")), response.headers)


def connection_fault(error: BaseException, model: ModelSpec, endpoint: Endpoint) -> TryAgain:
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.ClientHttpProxyError):
        return TryAgain(
            f"Cannot reach {model.id} at {endpoint.address}: {_in_words(error)}. Start that server, "
            f"set {endpoint.url_variable} to its address, or set LOOPWRIGHT_MODELS to another model."
        )
    if isinstance(error, aiohttp.ClientResponseError):
        return TryAgain(f"{endpoint.address} did not answer like a model server. Check {endpoint.url_variable}.")
    return TryAgain(f"The connection to {model.id} at {endpoint.address} broke before the reply was whole.")


def _in_words(error: BaseException) -> str:
    """Why no connection was made. The libraries' own texts are written for programmers."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"certificate verify failed ({getattr(error.certificate_error, 'verify_message', 'it is not trusted')})"
    if isinstance(error, ssl.SSLError):
        return "it does not speak HTTPS"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its name cannot be looked up"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}"
    number = getattr(error, "errno", None)
    return os.strerror(number).lower() if number else "it does not answer"
