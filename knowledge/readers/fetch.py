"""Downloads a URL on a user's behalf, without letting it reach the server's own network."""

import asyncio
import contextlib
import ipaddress
import socket
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

from knowledge import limits
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.extract import check_size, extract

if TYPE_CHECKING:
    import httpx2

Resolver = Callable[[str, int], list[str]]

CONNECT_SECONDS = 10
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Loopwright)", "Accept-Encoding": "gzip"}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def resolve_host(host: str, port: int) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))


def fetch(url: str, *, allow: Sequence[str] = (), resolve: Resolver = resolve_host, user: Hashable = None) -> Document:
    """Download and read a URL. `allow` lists private hosts, as NAME, NAME:PORT, an address or a network."""
    import httpx2

    try:
        # Only a coroutine can be stopped on time when a server drips its answer byte by byte.
        response, data = asyncio.run(asyncio.wait_for(_follow(httpx2.URL(url), allow, resolve), limits.FETCH_SECONDS))
    except Unreadable as error:
        raise Unreadable(f"Cannot fetch {url}. {error}") from error
    except (TimeoutError, httpx2.TimeoutException) as error:
        raise Unreadable(f"Cannot fetch {url}. It took longer than {limits.FETCH_SECONDS} seconds.") from error
    except (httpx2.InvalidURL, UnicodeError, OverflowError) as error:
        raise Unreadable(f"Cannot fetch {url}. It is not a valid URL.") from error
    except (httpx2.HTTPError, OSError, zlib.error) as error:
        raise Unreadable(f"Cannot fetch {url}. The connection failed: {error or type(error).__name__}.") from error
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    name = unquote(url.partition("#")[0].partition("?")[0].partition("://")[2].rpartition("@")[2].rstrip("/"))
    return replace(
        extract(data, name, user=user, media_type=media_type, charset=response.charset_encoding or ""), url=url
    )


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried:
            return is_public(str(carried))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


async def _follow(url: "httpx2.URL", allow: Sequence[str], resolve: Resolver) -> tuple["httpx2.Response", bytes]:
    for _ in range(limits.FETCH_REDIRECTS + 1):
        response, data = await _get(url, await _checked_addresses(url, allow, resolve))
        if response.has_redirect_location:
            url = url.join(response.headers["Location"])
        elif response.is_success:
            return response, data
        else:
            raise Unreadable(f"The server answered {response.status_code} {response.reason_phrase}.")
    raise Unreadable(f"It redirects more than {limits.FETCH_REDIRECTS} times.")


async def _checked_addresses(url: "httpx2.URL", allow: Sequence[str], resolve: Resolver) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host or "%" in url.host:
        raise Unreadable("A URL must be http:// or https:// followed by a host name.")
    if url.userinfo:
        raise Unreadable("A URL with a user name or password would show them in every report. Upload the file instead.")
    port = url.port or (443 if url.scheme == "https" else 80)
    if not 0 < port < 65536:
        raise Unreadable(f"{port} is not a valid port.")
    try:
        addresses = await asyncio.to_thread(resolve, url.raw_host.decode(), port)
    except OSError as error:
        raise Unreadable(f"The host {url.host} was not found.") from error
    for address in addresses:
        if not is_public(address) and not _is_allowed(url.host, port, address, allow):
            raise Unreadable(f"{url.host} is not a public address. An operator can add it to LOOPWRIGHT_FETCH_ALLOW.")
    return addresses


def _is_allowed(host: str, port: int, address: str, allow: Sequence[str]) -> bool:
    for entry in (entry.strip().lower() for entry in allow):
        if entry in (host, f"{host}:{port}", f"[{host}]:{port}"):
            return True
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(address) in ipaddress.ip_network(entry, strict=False):
                return True
    return False


async def _get(url: "httpx2.URL", addresses: list[str]) -> tuple["httpx2.Response", bytes]:
    """Connect to an address that was checked: a second look-up of the name could answer differently."""
    import httpx2

    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    headers = {**HEADERS, "Host": url.netloc.decode()}
    failure: Exception = Unreadable(f"The host {url.host} was not found.")
    # An explicit transport uses no proxy from the environment, which would look the name up again.
    async with httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(), timeout=timeout, headers=headers) as client:
        for address in addresses:
            pinned, tls = url.copy_with(host=address), {"sni_hostname": url.raw_host.decode()}
            try:
                async with client.stream("GET", pinned, extensions=tls) as response:
                    return response, await _body(response) if response.is_success else b""
            except httpx2.ConnectError as error:
                failure = error
            except httpx2.ConnectTimeout:
                failure = Unreadable(f"{url.host} did not answer within {CONNECT_SECONDS} seconds.")
    raise failure


async def _body(response: "httpx2.Response") -> bytes:
    packing = response.headers.get("Content-Encoding", "").lower()
    if packing in ("br", "zstd", "compress"):
        raise Unreadable(f"The server sent it packed as {packing}, which was not asked for.")
    if (length := response.headers.get("Content-Length", "")).isdigit():
        check_size(int(length))
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32) if packing in ("gzip", "x-gzip", "deflate") else None
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += unpacker.decompress(chunk, limits.SOURCE_BYTES + 1 - len(body)) if unpacker else chunk
        check_size(max(len(body), response.num_bytes_downloaded))
    return bytes(body)
