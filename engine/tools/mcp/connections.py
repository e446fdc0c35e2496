"""One connection to each server for the whole process, on a loop of their own, so that runs and views share them."""

import asyncio
import atexit
import threading
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from contextvars import Context
from typing import Any, TypeVar

from engine.llm.types import Json
from engine.tools.mcp.errors import NoAnswer, ServerDown
from engine.tools.mcp.servers import McpServer
from engine.tools.mcp.tools import LeftOut, McpTool, Offer, ToolResult, bounded, read_result, read_tool

MAX_PAGES = 100
CLOSE_SECONDS = 8.0
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 1.0

T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()
# Only the loop's thread touches these.
_current: dict[str, "ServerConnection"] = {}
_open: set["ServerConnection"] = set()


class ServerConnection:
    """The SDK wants one task to open and close a client. Any task may call through it."""

    def __init__(self, server: McpServer) -> None:
        from engine.tools.mcp.transports import Transport

        self.server, self.transport = server, Transport(server)
        self.client: Any = None
        self.fault: Exception | None = None
        self.retired = False
        self._users = 0
        self._settled, self._unwanted = asyncio.Event(), asyncio.Event()
        self.owner = asyncio.create_task(self._own())
        _open.add(self)

    async def _own(self) -> None:
        try:
            async with asyncio.timeout(None) as closing, AsyncExitStack() as stack:
                async with asyncio.timeout(self.server.start_timeout):
                    self.client = await self.transport.open(stack)
                self._settled.set()
                await self._unwanted.wait()
                closing.reschedule(asyncio.get_running_loop().time() + CLOSE_SECONDS)
        except Exception as error:
            self.fault = error
        finally:
            self.retire()
            self._settled.set()
            _open.discard(self)

    def hold(self) -> None:
        self._users += 1

    def release(self) -> None:
        self._users -= 1
        if self.retired:
            self.retire()

    def retire(self) -> None:
        """Take no more calls, and close when those under way have ended."""
        self.retired = True
        if _current.get(self.server.name) is self:
            del _current[self.server.name]
        if not self._users:
            self._unwanted.set()

    async def offer(self) -> Offer:
        await self._settled.wait()
        if self.client is None:
            raise self.fault or ConnectionError()
        if self.client.server_capabilities.tools is None:
            return Offer(self.server)
        async with asyncio.timeout(self.server.start_timeout):
            listed = {tool.name: tool async for tool in self._listed()}.values()
        tools = tuple(tool for tool in listed if isinstance(tool, McpTool))
        return Offer(self.server, tools, tuple(tool for tool in listed if isinstance(tool, LeftOut)))

    async def _listed(self) -> AsyncIterator[McpTool | LeftOut]:
        cursor = None
        for _ in range(MAX_PAGES):
            page = await self.client.list_tools(cursor=cursor)
            accepted = {tool.name for tool in page.tools}
            for entry in page.meta["entries"]:
                yield read_tool(self.server, entry, accepted)
            if not (cursor := page.next_cursor):
                return
        raise ValueError("The list of tools does not end.")

    async def call(self, tool: McpTool, arguments: Json) -> ToolResult:
        from engine.tools.mcp.transports import is_an_answer

        state, pause = None, FIRST_PAUSE
        try:
            async with asyncio.timeout(self.server.timeout):
                while True:
                    # The client's own `call_tool` also sends a call again where the server has not asked for that.
                    result = await self.client.session.call_tool(
                        tool.name, arguments, request_state=state, allow_input_required=True
                    )
                    if hasattr(result, "content") or result.input_requests:
                        break
                    # The server is not done, and goes on with this same call when it gets its state back.
                    state = result.request_state
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, LONGEST_PAUSE)
        except Exception as error:
            if is_an_answer(error, harmless=tool.read_only):
                return bounded(str(error), is_error=True)
            why = self._why(error, self.server.timeout)
            if state is not None and isinstance(error, TimeoutError):
                why = f"it was not done after {self.server.timeout:g} s"
            raise NoAnswer(f"The call to {tool.full_name} was sent and not answered: {why}.") from None
        if not hasattr(result, "content"):
            return ToolResult("The tool asked for more input, which cannot be given here.", is_error=True)
        return read_result(result)

    def down(self, error: Exception) -> ServerDown:
        why = self._why(error, self.server.start_timeout)
        message = f"The tool server {self.server.name} is not available: {why}."
        return ServerDown(message, detail="\n".join(self.transport.log.copy()))

    def _why(self, error: Exception, seconds: float) -> str:
        return f"it was silent for {seconds:g} s" if isinstance(error, TimeoutError) else self.transport.why(error)


async def ready(server: McpServer) -> tuple[ServerConnection, Offer]:
    """A connection that has just answered, with the tools that it has now. The caller must release it."""
    kept = _current.get(server.name)
    if kept and kept.server != server:
        kept.retire()
    connection = _current.get(server.name) or _current.setdefault(server.name, ServerConnection(server))
    was_open = connection.client is not None
    connection.hold()
    try:
        return connection, await connection.offer()
    except asyncio.CancelledError:
        connection.release()
        raise
    except Exception as error:
        connection.retire()
        connection.release()
        if not was_open or connection is not kept or isinstance(error, TimeoutError):
            raise connection.down(error) from None
    return await ready(server)  # It died or was restarted since its last use.


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Run it on the connections' loop, with none of the caller's context, which a connection would outlive."""
    return Context().run(asyncio.run_coroutine_threadsafe, work, _own_loop())


def release(connection: ServerConnection) -> None:
    _own_loop().call_soon_threadsafe(connection.release)


def _own_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="mcp", daemon=True).start()
            atexit.register(disconnect)
    return _loop


def disconnect() -> None:
    """Close every connection, and end the servers' processes. The next call connects again."""

    async def close() -> None:
        owners = [connection.owner for connection in _open]
        for connection in list(_open):
            connection.retire()
            connection.owner.cancel()
        await asyncio.gather(*owners, return_exceptions=True)

    if _loop:
        with suppress(TimeoutError):
            submit(close()).result(CLOSE_SECONDS)
