"""Requests to an address that a user chose, which must not reach the server's own network."""

import asyncio
import contextlib
import ipaddress
import socket
import ssl
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx2

Resolver = Callable[[str, int], list[str]]

CONNECT_SECONDS = 10
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class BadAddress(Exception):
    """The URL is malformed or not allowed, so trying again will not help. The message names the cause."""


class Unreachable(Exception):
    """The host was not found, or the connection failed. The message names the cause."""


def resolve_host(host: str, port: int) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried:
            return is_public(str(carried))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def parse_url(url: str) -> "httpx2.URL":
    """Checks the form alone, and looks nothing up."""
    import httpx2

    try:
        parsed = httpx2.URL(url)
        host = parsed.host
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise BadAddress("It is not a valid URL.") from error
    if parsed.scheme not in ("http", "https") or not host or "%" in host:
        raise BadAddress("A URL must be http:// or https:// followed by a host name.")
    if parsed.userinfo:
        raise BadAddress("A URL cannot hold a user name or password, since others may be shown it.")
    if parsed.port is not None and not 0 < parsed.port < 65536:
        raise BadAddress(f"{parsed.port} is not a valid port.")
    return parsed


async def checked_addresses(url: str, *, allow: Sequence[str] = (), resolve: Resolver = resolve_host) -> list[str]:
    """The host's addresses. `allow` lists private hosts, as NAME, NAME:PORT, an address or a network."""
    parsed = parse_url(url)
    host, port = parsed.host, parsed.port or (443 if parsed.scheme == "https" else 80)
    try:
        addresses = await asyncio.wait_for(_look_up(resolve, parsed.raw_host.decode(), port), CONNECT_SECONDS)
    except UnicodeError as error:
        raise BadAddress("It is not a valid URL.") from error
    except OSError as error:
        raise Unreachable(f"The host {host} was not found.") from error
    for address in addresses:
        if not is_public(address) and not _is_allowed(host, port, address, allow):
            raise BadAddress(f"{host} is not a public address. An operator can add it to LOOPWRIGHT_FETCH_ALLOW.")
    return addresses


@contextlib.asynccontextmanager
async def guarded_request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str],
    content: bytes | None = None,
    allow: Sequence[str] = (),
    resolve: Resolver = resolve_host,
) -> AsyncIterator["httpx2.Response"]:
    """One request, with its body unread and no redirect followed. The caller sets the deadline for the answer."""
    import httpx2

    parsed = parse_url(url)
    addresses = await checked_addresses(url, allow=allow, resolve=resolve)
    headers = httpx2.Headers(headers)
    headers["Host"] = parsed.netloc.decode()
    extensions = {"sni_hostname": parsed.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}}
    cause = f"The host {parsed.host} was not found."
    # A bare transport uses no proxy from the environment. It connects to an address that was checked, since a second
    # look-up of the name could answer differently.
    async with httpx2.AsyncHTTPTransport(verify=_ssl_context()) as transport:
        for address in addresses:
            pinned = parsed.copy_with(host=address)
            request = httpx2.Request(method, pinned, headers=headers, content=content, extensions=extensions)
            try:
                async with contextlib.aclosing(await transport.handle_async_request(request)) as response:
                    response.request = httpx2.Request(method, parsed)
                    yield response
                    return
            except httpx2.ConnectTimeout:
                cause = f"{parsed.host} did not answer within {CONNECT_SECONDS} seconds."
            except httpx2.TransportError as error:
                cause = f"The connection failed: {str(error).rstrip('.') or type(error).__name__}."
                if not isinstance(error, httpx2.ConnectError):
                    break
    raise Unreachable(cause)


@cache
def _ssl_context() -> ssl.SSLContext:
    """To load the certificates takes longer than all the rest of a request."""
    import httpx2

    return httpx2.create_ssl_context()


def _look_up(resolve: Resolver, host: str, port: int) -> "asyncio.Future[list[str]]":
    """On a thread that nobody joins: a look-up cannot be stopped, and `asyncio.run` would wait for its own threads."""
    answer: Future[list[str]] = Future()

    def work() -> None:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(resolve(host, port))
            except BaseException as error:
                answer.set_exception(error)

    threading.Thread(target=work, name="look-up", daemon=True).start()
    return asyncio.wrap_future(answer)


def _is_allowed(host: str, port: int, address: str, allow: Sequence[str]) -> bool:
    for entry in (entry.strip().lower() for entry in allow):
        if entry in (host, f"{host}:{port}", f"[{host}]:{port}"):
            return True
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(address) in ipaddress.ip_network(entry, strict=False):
                return True
    return False
