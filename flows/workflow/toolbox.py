"""Which tools a user may use, and which of them a role's `tools` name."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.auth.models import Group

from engine.llm import GiveUp
from engine.slow import slow_work
from engine.tools import mcp
from knowledge.reading import SEARCH


def servers_for(user_id: UUID) -> dict[str, mcp.McpServer]:
    if not settings.MCP_SERVERS:
        return {}
    groups = set(Group.objects.filter(user=user_id).values_list("name", flat=True))
    return {name: server for name, server in settings.MCP_SERVERS.items() if server.allows(groups)}


def bars_approval(user_id: UUID, name: str) -> str:
    """Why this person may not approve a call of that server, if they may not. A share does not lend them its groups."""
    if name not in settings.MCP_SERVERS or name in servers_for(user_id):
        return ""
    return f'Only someone who may use the tool server "{name}" can approve this call. Ask them, or an operator.'


async def server_for(user_id: UUID, name: str) -> mcp.McpServer:
    """Asked before each use, since an operator can take a user out of a group at any time."""
    servers = await database_sync_to_async(servers_for, thread_sensitive=False)(user_id)
    if name not in servers:
        raise GiveUp(f'The tool server "{name}" is no longer open to this session. Ask an operator, and retry.')
    return servers[name]


def survey(user_id: UUID, servers: Iterable[mcp.McpServer]) -> list[mcp.Offer]:
    """What the servers offer, as far as they say within a few seconds."""
    if not (servers := list(servers)):
        return []
    with slow_work(user_id):
        return mcp.survey(servers)


def catalogue(user_id: UUID) -> dict[str, Any]:
    offers = survey(user_id, servers_for(user_id).values())
    tools = [asdict(SEARCH) | {"server": None, "read_only": True}]
    for tool in (tool for offer in offers for tool in offer.tools):
        listed = {"name": tool.full_name, "description": tool.description, "parameters": tool.parameters}
        tools.append(listed | {"server": tool.server, "read_only": tool.read_only})
    servers = [
        {"name": offer.server.name, "problem": offer.problem, "left_out": [tool.problem for tool in offer.left_out]}
        for offer in offers
    ]
    return {"results": tools, "servers": servers}


def server_name(entry: str) -> str:
    """Of one of a role's `tools`: "files" and "files.read_file" both give "files"."""
    return entry.partition(".")[0]


def server_problem(entry: str, servers: Mapping[str, mcp.McpServer]) -> str | None:
    if entry == SEARCH.name or server_name(entry) in servers:
        return None
    return f'"{entry}" is not a tool that you may use. You have {", ".join([SEARCH.name, *servers])}.'


def named_by(entry: str, tools: Iterable[mcp.McpTool]) -> list[mcp.McpTool]:
    return [tool for tool in tools if entry in (tool.server, tool.full_name)]


def left_out(entry: str, offer: mcp.Offer) -> list[str]:
    return [tool.problem for tool in offer.left_out if entry in (tool.server, tool.full_name)]


def missing(entry: str, offer: mcp.Offer) -> str:
    names = ", ".join(tool.name for tool in offer.tools)[:500] or "none"
    why = " ".join(left_out(entry, offer))[:500]
    return why or f'The server "{server_name(entry)}" has no tool for "{entry}". It has {names}.'
