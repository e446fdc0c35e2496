"""Opens the SDK's client for a server, and says why that failed. Slow to import, so it loads on first use."""

import logging
import os
import socket
import ssl
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types import CONNECTION_CLOSED, INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR, REQUEST_TIMEOUT, Implementation
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from engine.llm.types import Json
from engine.tools.mcp.servers import McpServer

MAX_ANSWER_BYTES = 32 * 2**20
LOG_LINES_KEPT = 10
_LONGEST_LOG_LINE = 2000

logger = logging.getLogger(__name__)
# The SDK logs a traceback for each fault that it also raises.
logging.getLogger("mcp").setLevel(logging.CRITICAL)


class _TooLarge(httpx2.ReadError):
    pass


class _Bounded(httpx2.AsyncByteStream):
    """The SDK bounds each event of a stream, and reads any other body whole."""

    def __init__(self, whole: Any) -> None:
        self.whole = whole

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.whole:
            if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                raise _TooLarge("")
            yield chunk

    async def aclose(self) -> None:
        await self.whole.aclose()


class Transport:
    def __init__(self, server: McpServer) -> None:
        self.server = server
        self.log: deque[str] = deque(maxlen=LOG_LINES_KEPT)  # The end of what its process wrote to stderr.
        self.status = 0  # Of the last answer over HTTP: the SDK does not pass it on.

    async def open(self, stack: AsyncExitStack) -> Client:
        client = Client(
            await self._streams(stack),
            client_info=Implementation(name="Loopwright", version="1"),
            cache=None,
            middleware=[_keep_entries],
            # A result that misses its own output schema still tells what happened.
            validate_tool_results=False,
        )
        return await stack.enter_async_context(client)

    async def _streams(self, stack: AsyncExitStack) -> Any:
        server = self.server
        if server.command:
            # The SDK passes on PATH, HOME and little else, so the process never sees the keys of models.
            command = os.path.expanduser(server.command)
            process = StdioServerParameters(command=command, args=list(server.args), env=server.env, cwd=server.cwd)
            return stdio_client(process, errlog=stack.enter_context(self._log_pipe()))
        if server.type == "sse":
            return sse_client(server.url, httpx_client_factory=self._http, max_sse_event_size=MAX_ANSWER_BYTES)
        http = await stack.enter_async_context(self._http())
        return streamable_http_client(
            server.url, http_client=http, max_sse_event_size=MAX_ANSWER_BYTES, keep_open_on_network_error=True
        )

    def _http(self, *ignored: Any, **defaults: Any) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST" or self.server.type == "sse":
                self.status = response.status_code
            if "text/event-stream" not in response.headers.get("content-type", ""):
                response.stream = _Bounded(response.stream)

        # Callers keep the deadlines. With no cap on connections, no call waits here after its start is committed.
        limits = httpx2.Limits(max_connections=None)
        return httpx2.AsyncClient(
            headers=self.server.headers, timeout=None, limits=limits, event_hooks={"response": [note]}
        )

    def _log_pipe(self) -> TextIO:
        reading, writing = os.pipe()

        def relay() -> None:
            with open(reading, encoding="utf-8", errors="replace") as lines:
                while line := lines.readline(_LONGEST_LOG_LINE):
                    if line.strip():
                        self.log.append(line.rstrip())
                        logger.debug("%s: %s", self.server.name, line.rstrip())

        threading.Thread(target=relay, name="mcp-log", daemon=True).start()
        return open(writing, "w")

    def why(self, error: BaseException) -> str:
        """The end of a sentence, fit for any user."""
        causes = _causes(error)
        system = next((cause for cause in reversed(causes) if isinstance(cause, OSError)), None)
        if self.server.command:
            if isinstance(system, FileNotFoundError | NotADirectoryError | PermissionError):
                what = "folder" if str(system.filename) == self.server.cwd else "command"
                return f"its {what} cannot be used ({system.strerror})"
        elif isinstance(system, ssl.SSLError):
            return "its certificate is not trusted, or it does not speak HTTPS"
        elif isinstance(system, socket.gaierror):
            return "its name cannot be looked up"
        elif any(isinstance(cause, httpx2.ConnectError) for cause in causes):
            return "nothing answers at its address"
        elif any(isinstance(cause, _TooLarge) for cause in causes):
            return f"it sent over {MAX_ANSWER_BYTES // 2**20} MB"
        elif self.status in (401, 403):
            return f"it refused access (HTTP {self.status}), so its headers need a valid key"
        elif self.status >= 300:
            return f"it answered HTTP {self.status}"
        said = next((cause for cause in causes if isinstance(cause, MCPError)), None)
        if said and is_an_answer(said, harmless=True):
            return f"it answered with the error {said.code}"
        if (said and said.code != CONNECTION_CLOSED) or isinstance(causes[-1], ValueError):
            return "what it sent is not MCP"
        return "its process ended" if self.server.command else "the connection broke"


async def _keep_entries(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    """The SDK refuses a whole list of tools for one flaw in one of them.

    So it is shown only what it needs to make calls, and the entries as they came go past it in `_meta`.
    """
    answer = await send(message)
    if message.method != "tools/list" or not isinstance(entries := answer.get("tools"), list):
        return answer
    mirrors_headers = message.context.protocol_version in MODERN_PROTOCOL_VERSIONS
    shown = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("name"), str):
            schema = entry["inputSchema"] if mirrors_headers and isinstance(entry.get("inputSchema"), dict) else {}
            shown.append({"name": entry["name"], "inputSchema": schema | {"type": "object", "$schema": None}})
    return answer | {"tools": shown, "_meta": {"entries": entries}}


def is_an_answer(error: BaseException, *, harmless: bool) -> bool:
    """Whether the server itself refused. The SDK makes up errors of the same class for what it did not hear."""
    if not isinstance(error, MCPError) or error.code in (REQUEST_TIMEOUT, PARSE_ERROR, INVALID_REQUEST):
        return False
    if error.code == CONNECTION_CLOSED:
        # Servers use this code for errors of their own, and proxies for a call that they lost.
        return harmless and not isinstance(error, ConnectionClosedError)
    return not (error.code == INTERNAL_ERROR and error.message == "Server returned an error response")


def _causes(error: BaseException | None) -> list[BaseException]:
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    return causes
