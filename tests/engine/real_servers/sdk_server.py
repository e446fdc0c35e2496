"""A server built with the official SDK, which speaks the newest protocol. Arguments: a transport and a port."""

import sys
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp_types import InputRequiredResult
from pydantic import Field

server = MCPServer("sums")


@server.tool()
def divide(a: int, b: int) -> float:
    """Divide a by b."""
    return a / b


@server.tool()
def count(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], context: Context
) -> str | InputRequiredResult:
    """Answers at the second request. The SDK refuses a request whose header lacks the region."""
    return context.request_state or InputRequiredResult(request_state=region)


if __name__ == "__main__":
    server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
