"""Sessions whose role has tools, on a server with the tests' MCP server."""

import json

from tests.support.flows import start
from tests.support.model_server import Answer
from tests.support.servers.mcp_server import entry

CLERK = [{"name": "a", "prompt": "You are A.", "tools": ["books"]}, {"name": "b", "prompt": "You are B."}]


def mcp_file(folder, **servers):
    """For LOOPWRIGHT_MCP. The server `books` keeps its ledger in the folder."""
    path = folder / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {"books": entry(folder)} | servers}))
    return path


def calling(*calls, **options):
    return Answer(tool_calls=list(calls), **options)


def append(line, **more):
    return "books.append", {"line": line, **more}


def clerk(api, steps=({"speaker": "a"},), *, roles=CLERK, autoplay=True, **fields):
    return start(api, list(steps), roles=roles, autoplay=autoplay, wait=60, **fields)


def tool_calls(api, session):
    return api.all(f"/api/sessions/{session['id']}/tool-calls")


def statuses(api, session):
    return [call["status"] for call in tool_calls(api, session)]
