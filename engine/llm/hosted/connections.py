"""Sends a request, and says what a fault below HTTP means. Slow to import, so it loads with the first client."""

import os
import ssl
import time
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import httpx2

from engine.llm.endpoints import Endpoint
from engine.llm.errors import TryAgain
from engine.llm.specs import ModelSpec

FAULTS = (httpx2.RequestError, aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)
# A kept connection that the server has closed fails within this time. llama.cpp closes one after each stream.
STALE_SECONDS = 1.0
RESENDS = 2
MAX_ERROR_BYTES = 256 * 1024


class _Start(httpx2.AsyncByteStream):
    """The start of a body that may never end."""

    def __init__(self, whole: Any) -> None:
        self.whole = whole

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.whole:
            yield chunk
            if (size := size + len(chunk)) > MAX_ERROR_BYTES:
                return

    async def aclose(self) -> None:
        await self.whole.aclose()


async def _bound_error(response: httpx2.Response) -> None:
    """The SDKs read an error's body whole."""
    if not response.is_success:
        response.stream = _Start(response.stream)


async def _drop_password(request: httpx2.Request) -> None:
    """By now it is in the Authorization header, and aiohttp refuses a request that has both."""
    if request.url.userinfo:
        request.url = request.url.copy_with(userinfo=b"")


HOOKS = {"request": [_drop_password], "response": [_bound_error]}


async def post(client: Any, url: str, body: dict[str, Any], options: dict[str, Any], resends: int = RESENDS) -> Any:
    """The raw response: the SDKs' typed events cost several times more per chunk than the JSON itself."""
    sent = time.monotonic()
    try:
        return await client.post(url, cast_to=httpx2.Response, body=body, stream=True, options=options)
    except Exception as error:
        cause = _socket_error(error)
        closed = isinstance(cause, aiohttp.ServerDisconnectedError | aiohttp.ClientOSError | ConnectionError)
        stale = (
            closed and not isinstance(cause, aiohttp.ClientConnectorError) and time.monotonic() - sent < STALE_SECONDS
        )
        if not (stale and resends):
            raise
    return await post(client, url, body, options, resends - 1)


def _socket_error(error: BaseException) -> BaseException:
    """The SDKs file every broken connection under timeouts, so go by aiohttp's own error."""
    while not isinstance(error, aiohttp.ClientError | OSError) and error.__cause__:
        error = error.__cause__
    return error


def connection_fault(error: BaseException, model: ModelSpec, endpoint: Endpoint) -> TryAgain:
    error = _socket_error(error)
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
