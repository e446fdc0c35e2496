"""The tools of tool servers that a role may be given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.core.exceptions import PermissionDenied

from engine.conversation import CallStatus, Told, Tool, ToolSet, Use
from engine.conversation.tools import Target, misfit
from engine.events import Warned, emit
from engine.llm import GiveUp, ToolCall
from engine.models import Gate
from engine.tools import mcp
from engine.workflow import Effect, Work
from flows.workflow import toolbox
from knowledge.citations import unmarked


@dataclass
class ServerTools(ToolSet):
    owner_id: UUID
    entries: Sequence[str]  # Of the role's `tools`.
    cites: bool  # The session has marks of its own, which no result may imitate.
    warnings: list[str] = field(default_factory=list)  # Of the tools that the role names and is not offered.

    async def offer(self) -> list[Tool]:
        offers: dict[str, mcp.Offer] = {}
        offered: dict[str, mcp.McpTool] = {}
        self.warnings = []
        for entry in self.entries:
            if (name := toolbox.server_name(entry)) not in offers:
                offers[name] = await mcp.list_tools(await toolbox.server_for(self.owner_id, name))
            if not (tools := toolbox.named_by(entry, offers[name].tools)):
                raise GiveUp(toolbox.missing(entry, offers[name]))
            offered |= {tool.full_name: tool for tool in tools}
            self.warnings += toolbox.left_out(entry, offers[name])
        # Sorted, as a server may list its tools in any order, and they are the start of what providers cache.
        return [_Offered(offered[name]) for name in sorted(offered)]

    def tool_for(self, target: Target) -> Tool | None:
        return _Bound(self.cites) if target["server"] else None


class _Offered(Tool):
    def __init__(self, tool: mcp.McpTool) -> None:
        self.declaration, self._tool = tool.declaration, tool

    def target(self, call: ToolCall) -> Target:
        tool = self._tool
        target = {
            "server": tool.server,
            "tool": tool.name,
            "fingerprint": tool.fingerprint,
            "read_only": tool.read_only,
        }
        return target | ({} if call.problem else misfit(tool.argument_problems(call.arguments)))


@dataclass
class _Bound(Tool):
    """Whichever tool a call's target names, as it was when the model made the call."""

    cites: bool

    def start(self, use: Use) -> Work | Effect:
        send = partial(_send, use)
        return Work(send) if use.target["read_only"] else Effect(send)

    def told(self, use: Use, value: mcp.ToolResult | Exception) -> Told:
        if isinstance(value, mcp.ToolResult):
            status = CallStatus.FAILED if value.is_error else CallStatus.DONE
            return Told(unmarked(value.text) if self.cites else value.text, status, {"cut": value.cut})
        emit(use.run, Warned(str(value)))
        if isinstance(value, mcp.NoAnswer):
            return Told(str(value), CallStatus.FAILED)
        earlier = " An earlier try was sent, and may have taken effect." if use.was_sent else ""
        return Told(f"{value}{earlier}", CallStatus.NOT_RUN)

    def check_approval(self, use: Use, gate: Gate) -> None:
        if gate.decided_by_id and (reason := toolbox.bars_approval(gate.decided_by_id, use.target["server"])):
            raise PermissionDenied(reason)


async def _send(use: Use, sending: Callable[[], Awaitable[None]] | None = None) -> mcp.ToolResult | Exception:
    target = use.target
    server = await toolbox.server_for(use.run.owner_id, target["server"])
    try:
        return await mcp.call_tool(
            server, target["tool"], use.arguments, fingerprint=target["fingerprint"], sending=sending
        )
    except mcp.ToolChanged as error:
        return error
    except mcp.NoAnswer as error:
        if sending:
            raise
        return error
