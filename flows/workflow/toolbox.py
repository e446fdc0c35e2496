"""Which tools a user may use, and which of them a role's `tools` name."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.auth.models import Group

from engine.errors import BadInput
from engine.llm import GiveUp, Tool
from engine.slow import slow_work
from engine.tools import mcp
from flows.access import FLOWS
from flows.models import Flow
from knowledge.reading import DOCUMENT_TOOLS, SEARCH

FLOW = "flow:"
LONGEST_ENTRY = 200
LONGEST_DESCRIPTION = 600


def _taking(name: str, meaning: str) -> dict[str, Any]:
    text = {"type": "string", "pattern": r"\S", "description": meaning}
    return {"type": "object", "properties": {name: text}, "required": [name]}


RESEARCH = Tool(
    "research",
    "Have a question researched in the session's documents, in several steps. It gives a report that you can cite.",
    _taking("question", "The whole question. The researcher sees nothing of this conversation."),
)


def flow_tool(entry: str, name: str, description: str) -> Tool:
    about = f'Have the flow "{name}" played on a topic. It gives the result. {description[:LONGEST_DESCRIPTION]}'
    return Tool(
        entry, about.strip(), _taking("topic", "All that its roles need: they see nothing of this conversation.")
    )


def reads_documents(entry: str) -> bool:
    """A tool server keeps its name, even `sql`."""
    return entry == SEARCH.name or (entry in DOCUMENT_TOOLS and entry not in settings.MCP_SERVERS)


def starts_a_run(entry: str) -> bool:
    """A tool server keeps its name, even `research`."""
    is_ours = entry == RESEARCH.name or entry.startswith(FLOW)
    return is_ours and server_name(entry) not in settings.MCP_SERVERS


def flow_named(entry: str, user_id: UUID, author_id: UUID) -> Flow:
    """One that the user may see. A name is looked for among the flows of the calling flow's author, then their own."""
    wanted = entry.removeprefix(FLOW).strip().casefold()
    flows = list(FLOWS.visible_to(user_id).only("owner", "name"))
    found = [flow for flow in flows if str(flow.id) == wanted]
    for owner_id in (author_id, user_id):
        found = found or [flow for flow in flows if (flow.owner_id, flow.name.casefold()) == (owner_id, wanted)]
    if not found:
        raise BadInput(f'"{entry}" is not the name of a flow of yours, nor the id of one that is shared with you.')
    if len(found) > 1:
        choices = " or ".join(f"{FLOW}{flow.id}" for flow in found[:5])
        raise BadInput(f'{len(found)} flows have the name in "{entry}". Rename one, or write {choices}.')
    return found[0]


def _child_tools(user_id: UUID) -> list[Tool]:
    """A flow goes by its name where that is beyond doubt, as a name still holds in an exported file."""
    flows = list(FLOWS.visible_to(user_id).only("owner", "name", "description").order_by("name", "id"))
    names = Counter(flow.name.casefold() for flow in flows)
    tools = [RESEARCH]
    for flow in flows:
        entry = f"{FLOW}{flow.name}"
        if flow.owner_id != user_id or names[flow.name.casefold()] > 1 or len(entry) > LONGEST_ENTRY:
            entry = f"{FLOW}{flow.id}"
        tools.append(flow_tool(entry, flow.name, flow.description))
    return [tool for tool in tools if starts_a_run(tool.name)]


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
    own = (tool.declaration for name, tool in DOCUMENT_TOOLS.items() if reads_documents(name))
    tools = [asdict(tool) | {"server": None, "read_only": True} for tool in own]
    for tool in (tool for offer in offers for tool in offer.tools):
        listed = {"name": tool.full_name, "description": tool.description, "parameters": tool.parameters}
        tools.append(listed | {"server": tool.server, "read_only": tool.read_only})
    tools += [asdict(tool) | {"server": None, "read_only": True} for tool in _child_tools(user_id)]
    servers = [
        {"name": offer.server.name, "problem": offer.problem, "left_out": [tool.problem for tool in offer.left_out]}
        for offer in offers
    ]
    return {"results": tools, "servers": servers}


def server_name(entry: str) -> str:
    """Of one of a role's `tools`: "files" and "files.read_file" both give "files"."""
    return entry.partition(".")[0]


def server_problem(entry: str, servers: Mapping[str, mcp.McpServer]) -> str | None:
    if reads_documents(entry) or server_name(entry) in servers:
        return None
    names = dict.fromkeys([*DOCUMENT_TOOLS, *servers, *filter(starts_a_run, (RESEARCH.name, f"{FLOW}NAME"))])
    return f'"{entry}" is not a tool that you may use. You have {", ".join(names)}.'


def named_by(entry: str, tools: Iterable[mcp.McpTool]) -> list[mcp.McpTool]:
    return [tool for tool in tools if entry in (tool.server, tool.full_name)]


def left_out(entry: str, offer: mcp.Offer) -> list[str]:
    return [tool.problem for tool in offer.left_out if entry in (tool.server, tool.full_name)]


def missing(entry: str, offer: mcp.Offer) -> str:
    names = ", ".join(tool.name for tool in offer.tools)[:500] or "none"
    why = " ".join(left_out(entry, offer))[:500]
    return why or f'The server "{server_name(entry)}" has no tool for "{entry}". It has {names}.'
