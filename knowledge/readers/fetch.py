"""Downloads a URL on a user's behalf, and reads it."""

import asyncio
import gzip
import io
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote
from uuid import UUID

from engine.tools.addresses import BadAddress, Resolver, Unreachable, guarded_request, parse_url, resolve_host
from knowledge import limits
from knowledge.readers.document import Document, Unreadable
from knowledge.readers.extract import check_size, extract

if TYPE_CHECKING:
    import httpx2

HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Loopwright)", "Accept": "*/*", "Accept-Encoding": "gzip"}


def fetch(
    url: str, *, allow: Sequence[str] = (), resolve: Resolver = resolve_host, user: UUID | None = None
) -> Document:
    """Download and read a URL. `allow` lists private hosts, as NAME, NAME:PORT, an address or a network."""
    try:
        # Only a coroutine can be stopped on time when a server drips its answer byte by byte.
        response, data = asyncio.run(asyncio.wait_for(_follow(url, allow, resolve), limits.FETCH_SECONDS))
        data = _unpacked(data, response.headers.get("Content-Encoding", "").strip().lower())
    except (Unreadable, BadAddress, Unreachable) as error:
        raise Unreadable(f"Cannot fetch {url}. {error}") from error
    except TimeoutError as error:
        raise Unreadable(f"Cannot fetch {url}. It took longer than {limits.FETCH_SECONDS} seconds.") from error
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    name = unquote(url.partition("#")[0].partition("?")[0].partition("://")[2].rstrip("/"))
    document = extract(data, name, user=user, media_type=media_type, charset=response.charset_encoding or "")
    return replace(document, url=url)


async def _follow(url: str, allow: Sequence[str], resolve: Resolver) -> tuple["httpx2.Response", bytes]:
    import httpx2

    # Some sites set a cookie, and redirect until it comes back. The jar lasts for this download only.
    cookies = httpx2.Cookies()
    for _ in range(limits.FETCH_REDIRECTS + 1):
        request = httpx2.Request("GET", parse_url(url), headers=HEADERS, cookies=cookies)
        async with guarded_request("GET", url, headers=request.headers, allow=allow, resolve=resolve) as response:
            if response.is_success:
                return response, await _body(response)
        if not response.has_redirect_location:
            raise Unreadable(f"The server answered {response.status_code} {response.reason_phrase}.")
        cookies.extract_cookies(response)
        try:
            url = str(request.url.join(response.headers["Location"]))
        except (httpx2.InvalidURL, ValueError) as error:
            raise Unreadable("It redirects to something that is not a valid URL.") from error
    raise Unreadable(f"It redirects more than {limits.FETCH_REDIRECTS} times.")


async def _body(response: "httpx2.Response") -> bytes:
    if response.status_code == 206:
        raise Unreadable("The server sent only a part of it.")
    if (length := response.headers.get("Content-Length", "")).isdecimal():
        check_size(int(length))
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        check_size(len(body))
    return bytes(body)


def _unpacked(data: bytes, packing: str) -> bytes:
    if packing in ("br", "zstd", "compress"):
        raise Unreadable(f"The server sent it packed as {packing}, which was not asked for.")
    try:
        if packing in ("gzip", "x-gzip"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.SOURCE_BYTES + 1)
        elif packing == "deflate":
            unpacker = zlib.decompressobj()
            data = unpacker.decompress(data, limits.SOURCE_BYTES + 1)
            if not unpacker.eof and len(data) <= limits.SOURCE_BYTES:
                raise EOFError
    except (EOFError, OSError, zlib.error) as error:
        raise Unreadable("The download was cut short, or is corrupt.") from error
    check_size(len(data))
    return data
