"""The shared SDK clients. Each belongs to one event loop, since its connections do."""

import asyncio
import ssl
import threading
from collections.abc import AsyncGenerator
from functools import cache
from typing import Any

from engine.llm.endpoints import Endpoint

KEEP_ALIVE_SECONDS = 30


class _Clients:
    def __init__(self) -> None:
        self.by_endpoint: dict[Endpoint, Any] = {}
        self.growing = asyncio.Lock()
        # asyncio.run closes open generators as it ends, and so these clients.
        self.life = self._live()

    async def _live(self) -> AsyncGenerator[None, None]:
        try:
            yield
        finally:
            _by_loop.pop(asyncio.get_running_loop(), None)
            for client in self.by_endpoint.values():
                await client.close()


_by_loop: dict[asyncio.AbstractEventLoop, _Clients] = {}
_building = threading.Lock()


async def client_for(endpoint: Endpoint) -> Any:
    loop = asyncio.get_running_loop()
    if (clients := _by_loop.get(loop)) is None:
        clients = _by_loop[loop] = _Clients()
        await anext(clients.life)
    if endpoint not in clients.by_endpoint:
        async with clients.growing:
            if endpoint not in clients.by_endpoint:
                clients.by_endpoint[endpoint] = await asyncio.to_thread(_build, endpoint)
    return clients.by_endpoint[endpoint]


async def close_clients() -> None:
    """For a loop that `asyncio.run` does not own, before it stops."""
    if clients := _by_loop.get(asyncio.get_running_loop()):
        await clients.life.aclose()


def _build(endpoint: Endpoint) -> Any:
    """Runs in a thread: importing an SDK takes most of a second."""
    with _building:
        import httpx2

        # Over aiohttp: with hundreds of streams, the default transport's pool and parser fill a core.
        # To aiohttp 0 is no limit, and None is 100.
        limits = httpx2.Limits(max_connections=0, keepalive_expiry=KEEP_ALIVE_SECONDS)
        http: dict[str, Any] = {"verify": _ssl_context(), "limits": limits, "follow_redirects": False}
        http["event_hooks"] = {"request": [_drop_password]}
        # Without a key of ours, an SDK would refuse to start or send another provider's key from the environment.
        options: dict[str, Any] = {"api_key": endpoint.key or "none", "base_url": endpoint.url, "max_retries": 0}
        if endpoint.provider == "anthropic":
            import anthropic

            return anthropic.AsyncAnthropic(http_client=anthropic.DefaultAioHttpClient(**http), **options)

        import openai

        client = openai.AsyncOpenAI(http_client=openai.DefaultAioHttpClient(**http), **options)
        if endpoint.provider != "openai":
            client.organization = client.project = client.admin_api_key = None
        return client


async def _drop_password(request: Any) -> None:
    """By now it is in the Authorization header, and aiohttp refuses a request that has both."""
    if request.url.userinfo:
        request.url = request.url.copy_with(userinfo=b"")


@cache
def _ssl_context() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
