"""Both HTTP transports, against the official SDK's server."""

import signal
import sys
from pathlib import Path

import pytest

from engine.tools import mcp
from tests.support.servers.services import Redis, Service

pytestmark = pytest.mark.slow


class SdkServer(Service):
    CRASH = signal.SIGKILL
    answers = Redis.answers

    def __init__(self, transport):
        super().__init__()
        self.command = [sys.executable, Path(__file__).with_name("sdk_server.py"), transport, str(self.port)]


@pytest.mark.parametrize(("transport", "path"), [("streamable-http", "mcp"), ("sse", "sse")])
async def test_calls_work_before_and_after_the_server_is_killed(transport, path):
    with SdkServer(transport) as real:
        url = f"http://127.0.0.1:{real.port}/{path}"
        server = mcp.McpServer(name="sums", type=transport, url=url, read_only=("divide", "count"))
        tool, _ = (await mcp.list_tools(server)).tools
        assert await mcp.call_tool(server, "divide", {"a": 7, "b": 2}) == mcp.ToolResult("3.5")
        assert (await mcp.call_tool(server, "divide", {"a": 7, "b": 0})).is_error
        if transport == "streamable-http":
            assert (await mcp.call_tool(server, "count", {"region": "north"})).text == "north"
        real.stop()
        with pytest.raises(mcp.ServerDown, match="nothing answers at its address"):
            await mcp.call_tool(server, "divide", {"a": 1, "b": 1})
        real.start()
        again = await mcp.call_tool(server, "divide", {"a": 1, "b": 4}, fingerprint=tool.fingerprint)
        assert again.text == "0.25"
        mcp.disconnect()
