"""The tools of the MCP servers that an operator has set up. The SDK loads on first use."""

from engine.tools.mcp.calls import call_tool, list_tools, survey
from engine.tools.mcp.connections import disconnect
from engine.tools.mcp.errors import NoAnswer, ServerDown, ToolChanged
from engine.tools.mcp.servers import McpServer, read_servers
from engine.tools.mcp.tools import LeftOut, McpTool, Offer, ToolResult

__all__ = [
    "LeftOut",
    "McpServer",
    "McpTool",
    "NoAnswer",
    "Offer",
    "ServerDown",
    "ToolChanged",
    "ToolResult",
    "call_tool",
    "disconnect",
    "list_tools",
    "read_servers",
    "survey",
]
