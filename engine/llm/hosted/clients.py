"""One pool of connections for each event loop, and the way from it to each server."""

import asyncio
import ssl
from collections.abc import AsyncGenerator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from engine.llm.endpoints import Endpoint

if TYPE_CHECKING:
    import aiohttp

KEEP_ALIVE_SECONDS = 30
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "Loopwright"}


class _Pool:
    def __init__(self) -> None:
        import aiohttp

        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS)
        self.session = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
        self.options: dict[Endpoint, dict[str, Any]] = {}
        # asyncio.run closes open generators as it ends, and so this pool.
        self.life = self._live()

    async def _live(self) -> AsyncGenerator[None, None]:
        try:
            yield
        finally:
            _by_loop.pop(asyncio.get_running_loop(), None)
            await self.session.close()


_by_loop: dict[asyncio.AbstractEventLoop, _Pool] = {}


async def client_for(endpoint: Endpoint) -> tuple["aiohttp.ClientSession", dict[str, Any]]:
    """With the options of every request to that server."""
    loop = asyncio.get_running_loop()
    if (pool := _by_loop.get(loop)) and endpoint in pool.options:
        return pool.session, pool.options[endpoint]
    options = await asyncio.to_thread(_options_for, endpoint)
    if (pool := _by_loop.get(loop)) is None:
        pool = _by_loop[loop] = _Pool()
        await anext(pool.life)
    pool.options[endpoint] = options
    return pool.session, options


async def close_clients() -> None:
    """For a loop that `asyncio.run` does not own, before it stops."""
    if pool := _by_loop.get(asyncio.get_running_loop()):
        await pool.life.aclose()


def _options_for(endpoint: Endpoint) -> dict[str, Any]:
    """Runs in a thread, since aiohttp and the certificates are slow to load."""
    import_module("engine.llm.hosted.connections")
    address, proxies = urlsplit(endpoint.address), getproxies()
    headers = _HEADERS | endpoint.headers
    options: dict[str, Any] = {"headers": headers, "allow_redirects": False}
    if address.scheme == "https":
        options["ssl"] = _ssl_context()
    # Not by aiohttp's `trust_env`, which takes a thread for each request, and would send what ~/.netrc holds.
    if (proxy := proxies.get(address.scheme) or proxies.get("all")) and not proxy_bypass(address.netloc):
        options["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
    return options


@cache
def _ssl_context() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
