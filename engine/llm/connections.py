"""Sends a request, and says what a fault below HTTP means. Slow to import, so it loads with the first client."""

import time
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


async def post(client: Any, path: str, body: dict[str, Any], options: dict[str, Any], resends: int = RESENDS) -> Any:
    """The raw response: the SDKs' typed events cost several times more per chunk than the JSON itself."""
    sent = time.monotonic()
    try:
        return await client.post(path, cast_to=httpx2.Response, body=body, stream=True, options=options)
    except Exception as error:
        cause = _socket_error(error)
        closed = isinstance(cause, aiohttp.ServerDisconnectedError | aiohttp.ClientOSError | ConnectionError)
        stale = (
            closed and not isinstance(cause, aiohttp.ClientConnectorError) and time.monotonic() - sent < STALE_SECONDS
        )
        if not (stale and resends):
            raise
    return await post(client, path, body, options, resends - 1)


def _socket_error(error: BaseException) -> BaseException:
    """The SDKs file every broken connection under timeouts, so go by aiohttp's own error."""
    while not isinstance(error, aiohttp.ClientError | OSError) and error.__cause__:
        error = error.__cause__
    return error


def connection_fault(error: BaseException, model: ModelSpec, endpoint: Endpoint, timeout: float) -> TryAgain:
    error = _socket_error(error)
    detail = endpoint.redact(str(error)).rstrip(".") or type(error).__name__
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.ClientHttpProxyError):
        return TryAgain(
            f"Cannot reach {model.id} at {endpoint.address}: {detail}. Start that server, "
            f"set {endpoint.url_variable} to its address, or set LOOPWRIGHT_MODELS to another model."
        )
    if isinstance(error, TimeoutError):
        problem = f"{model.id} timed out after {timeout:g} s of silence."
        return TryAgain(f"{problem} Raise LOOPWRIGHT_MODEL_TIMEOUT if it is just slow.")
    if isinstance(error, aiohttp.ClientResponseError):
        return TryAgain(f"{endpoint.address} did not answer like a model server. Check {endpoint.url_variable}.")
    return TryAgain(f"The connection to {model.id} at {endpoint.address} broke: {detail}.")
