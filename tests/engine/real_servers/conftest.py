import json
import subprocess
import sys

import pytest

from tests.support.servers.services import program

FILESYSTEM = "@modelcontextprotocol/server-filesystem@2026.8.31"


@pytest.fixture(scope="session")
def filesystem_server(pytestconfig):
    folder = pytestconfig.cache.mkdir(FILESYSTEM.partition("/")[2])
    script = folder / "node_modules" / ".bin" / "mcp-server-filesystem"
    if not script.exists():
        options = ["--prefix", folder, "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run([program("npm"), "install", *options, FILESYSTEM], check=True)
    return str(script)


@pytest.fixture
def third_parties(filesystem_server, tmp_path):
    """The path of a file that sets up the real filesystem server, on `tmp_path / "desk"`, and the real time server."""
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk" / "agenda.txt").write_text("Call Tōkyō at 09:30 UTC.", "utf-8")
    time = {"command": sys.executable, "args": ["-m", "mcp_server_time"], "read_only": ["convert_time"]}
    servers = {"files": {"command": filesystem_server, "args": ["desk"], "read_only": "annotated"}, "time": time}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return str(tmp_path / "mcp.json")
