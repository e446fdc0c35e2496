"""The shared SDK clients. Each belongs to one event loop, since its connections do."""

import asyncio
import os
import ssl
import threading
from collections.abc import AsyncGenerator
from functools import cache
from importlib import import_module
from typing import Any

from engine.llm.endpoints import Endpoint

KEEP_ALIVE_SECONDS = 30
_CLIENT_CLASSES = {"openai": "AsyncOpenAI", "anthropic": "AsyncAnthropic"}


class _Clients:
    def __init__(self) -> None:
        self.by_endpoint: dict[tuple[Endpoint, str], Any] = {}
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


async def client_for(endpoint: Endpoint, sdk: str) -> Any:
    loop = asyncio.get_running_loop()
    if (clients := _by_loop.get(loop)) is None:
        clients = _by_loop[loop] = _Clients()
        await anext(clients.life)
    if (endpoint, sdk) not in clients.by_endpoint:
        async with clients.growing:
            if (endpoint, sdk) not in clients.by_endpoint:
                clients.by_endpoint[endpoint, sdk] = await asyncio.to_thread(_build, endpoint, sdk)
    return clients.by_endpoint[endpoint, sdk]


async def close_clients() -> None:
    """For a loop that `asyncio.run` does not own, before it stops."""
    if clients := _by_loop.get(asyncio.get_running_loop()):
        await clients.life.aclose()


def _build(endpoint: Endpoint, sdk: str) -> Any:
    """Runs in a thread: importing an SDK takes most of a second."""
    with _building:
        import httpx2

        from engine.llm.hosted.connections import HOOKS

        module = import_module(sdk)
        # Over aiohttp: with hundreds of streams, the default transport's pool and parser fill a core.
        # To aiohttp 0 is no limit, and None is 100.
        limits = httpx2.Limits(max_connections=0, keepalive_expiry=KEEP_ALIVE_SECONDS)
        http = module.DefaultAioHttpClient(
            verify=_ssl_context(), limits=limits, follow_redirects=False, event_hooks=HOOKS
        )
        # What an SDK reads from the environment is meant for its own provider's usual address.
        is_its_own = endpoint.is_usual and endpoint.service.sdk == sdk
        extra = "" if is_its_own else os.environ.get(f"{sdk.upper()}_CUSTOM_HEADERS", "")
        headers = {line.partition(":")[0].strip(): module.Omit() for line in extra.splitlines() if ":" in line}
        own = {"Authorization": "Bearer none"} | endpoint.headers
        headers |= {name: value for name, value in own.items() if headers or name != "Authorization"}
        if endpoint.workspace:
            headers[endpoint.service.workspace_header] = endpoint.workspace
        client = getattr(module, _CLIENT_CLASSES[sdk])(
            http_client=http,
            # Without a key of ours, an SDK would refuse to start or send another provider's key from the environment.
            api_key=endpoint.key or "none",
            base_url=endpoint.url.partition("?")[0],
            default_headers=headers,
            max_retries=0,
        )
        if not is_its_own:
            client.organization = client.project = client.admin_api_key = None
        return client


@cache
def _ssl_context() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
