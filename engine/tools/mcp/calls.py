"""Listing and calling tools, from any thread or loop. Nothing here makes a call twice."""

import asyncio
import concurrent.futures
import logging
from collections.abc import Awaitable, Callable, Iterable

from engine.llm.types import Json
from engine.tools.mcp.connections import ServerConnection, ready, release, submit
from engine.tools.mcp.errors import ServerDown, ToolChanged
from engine.tools.mcp.servers import McpServer
from engine.tools.mcp.tools import Offer, ToolResult

logger = logging.getLogger(__name__)


async def list_tools(server: McpServer) -> Offer:
    """The tools that it has now, or ServerDown."""
    return await asyncio.wrap_future(submit(_list(server)))


def survey(servers: Iterable[McpServer], *, wait: float | None = 5) -> list[Offer]:
    """Ask them all at once, and block for at most `wait` seconds. One that is still starting goes on starting."""
    asked = [(server, submit(_list(server))) for server in servers]
    concurrent.futures.wait([future for _, future in asked], wait)
    return [_offer(server, future) for server, future in asked]


async def call_tool(
    server: McpServer,
    name: str,
    arguments: Json,
    *,
    fingerprint: str | None = None,
    sending: Callable[[], Awaitable[None]] | None = None,
) -> ToolResult:
    """Raises ServerDown or ToolChanged before `sending` is awaited, and NoAnswer after it.

    Without `sending`, only a read-only tool is called. A tool's own failure is a result.
    """
    connection, offer = await _hold(server)
    try:
        tool = next((tool for tool in offer.tools if tool.name == name), None)
        if tool is None:
            raise ToolChanged(f"The tool server {server.name} no longer has the tool {name}, so it was not called.")
        if fingerprint not in (None, tool.fingerprint):
            raise ToolChanged(f"{tool.full_name} or its server has changed since it was offered, so it was not called.")
        if sending:
            await sending()
        elif not tool.read_only:
            raise ToolChanged(f"{tool.full_name} is no longer read-only, so it was not called without approval.")
        return await asyncio.wrap_future(submit(connection.call(tool, arguments)))
    finally:
        release(connection)


async def _hold(server: McpServer) -> tuple[ServerConnection, Offer]:
    future = submit(_ready(server))
    try:
        return await asyncio.shield(asyncio.wrap_future(future))
    except asyncio.CancelledError:
        future.add_done_callback(lambda done: None if done.exception() else release(done.result()[0]))
        raise


async def _ready(server: McpServer) -> tuple[ServerConnection, Offer]:
    try:
        return await ready(server)
    except ServerDown as error:
        logger.warning("%s%s", error, f" Its log ends:\n{error.detail}" if error.detail else "")
        raise


async def _list(server: McpServer) -> Offer:
    connection, offer = await _ready(server)
    connection.release()
    return offer


def _offer(server: McpServer, future: concurrent.futures.Future[Offer]) -> Offer:
    if not future.done():
        return Offer(server, problem=f"The tool server {server.name} has not answered yet. Try again shortly.")
    try:
        return future.result()
    except ServerDown as error:
        return Offer(server, problem=str(error), detail=error.detail)
