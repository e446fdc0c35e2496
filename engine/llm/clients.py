"""The shared SDK clients. Each belongs to one event loop, since its connections do."""

import asyncio
import importlib
import ssl
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from engine.llm.endpoints import Endpoint

# httpcore walks its whole pool whenever a request starts or ends, so many small pools cost less than one large one.
STREAMS_PER_CLIENT = 16
KEEP_ALIVE_SECONDS = 30


@dataclass
class _Shared:
    client: Any
    streams: int = 0


@dataclass
class _Pool:
    clients: list[_Shared] = field(default_factory=list)
    growing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def with_room(self) -> _Shared | None:
        return next((shared for shared in self.clients if shared.streams < STREAMS_PER_CLIENT), None)


_pools: dict[tuple[asyncio.AbstractEventLoop, Endpoint], _Pool] = {}
_building = threading.Lock()


@asynccontextmanager
async def borrow_client(endpoint: Endpoint) -> AsyncIterator[Any]:
    key = (asyncio.get_running_loop(), endpoint)
    if key not in _pools:
        for stale in [other for other in list(_pools) if other[0].is_closed()]:
            _pools.pop(stale, None)
        _pools[key] = _Pool()
    pool = _pools[key]
    shared = pool.with_room()
    if shared is None:
        async with pool.growing:
            shared = pool.with_room()
            if shared is None:
                shared = _Shared(await asyncio.to_thread(_build, endpoint))
                pool.clients.append(shared)
    shared.streams += 1
    try:
        yield shared.client
    finally:
        shared.streams -= 1


def _build(endpoint: Endpoint) -> Any:
    """Runs in a thread: importing an SDK takes most of a second."""
    with _building:
        import httpx2

        # httpcore would import this on the loop, at the first connection.
        importlib.import_module("anyio._backends._asyncio")
        limits = httpx2.Limits(
            max_connections=None, max_keepalive_connections=STREAMS_PER_CLIENT, keepalive_expiry=KEEP_ALIVE_SECONDS
        )
        http = httpx2.AsyncClient(verify=_ssl_context(), limits=limits)
        # Without a key of ours, an SDK would refuse to start or send another provider's key from the environment.
        key = endpoint.key or "none"
        options: dict[str, Any] = {"base_url": endpoint.url, "max_retries": 0, "http_client": http}
        if endpoint.provider == "anthropic":
            import anthropic

            return anthropic.AsyncAnthropic(api_key=key, **options)

        import openai

        client = openai.AsyncOpenAI(api_key=key, **options)
        if endpoint.provider != "openai":
            client.organization = client.project = client.admin_api_key = None
        return client


@cache
def _ssl_context() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
